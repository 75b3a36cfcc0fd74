import pytest

from tests.gateway import servers


@pytest.fixture(scope="session")
def certificate(tmp_path_factory):
    return servers.make_certificate(tmp_path_factory.mktemp("tls"))


@pytest.fixture(scope="module")
def ldap(tmp_path_factory, certificate):
    with servers.directory(tmp_path_factory.mktemp("ldap"), *certificate[:2]) as config:
        yield config


@pytest.fixture(scope="module")
def realm(tmp_path_factory):
    with servers.kdc(tmp_path_factory.mktemp("kdc")) as realm:
        yield realm
