import pytest

from tests.harness import spilling
from tests.harness.checks import SPARK_RELEASE
from tests.harness.jvm import Spark


def pytest_runtest_setup(item):
    for marker in item.iter_markers("needs_spark"):
        if marker.args > SPARK_RELEASE:
            pytest.skip(f"needs Spark {'.'.join(map(str, marker.args))}")


@pytest.fixture(scope="session")
def started_jvms():
    jvms = []
    yield jvms
    for jvm in jvms:
        jvm.stop()


@pytest.fixture
def spark(started_jvms, tmp_path_factory):
    """The shared JVM. If one test crashes it, the next gets a new one."""
    if not started_jvms or started_jvms[-1].process.poll() is not None:
        started_jvms.append(Spark(tmp_path_factory.mktemp("spark")))
    return started_jvms[-1]


@pytest.fixture
def session(spark):
    return spark.session()


@pytest.fixture(scope="session")
def large_table(tmp_path_factory):
    return spilling.write_table(tmp_path_factory.mktemp("large") / "large.parquet")
