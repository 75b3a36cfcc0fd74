import pytest

from tests.command.conftest import stoker as stoker
from tests.harness.jvm import Spark
from tests.lake.tables import HAS_ICEBERG, settings_for


@pytest.fixture(autouse=True)
def _needs_iceberg():
    if not HAS_ICEBERG:
        pytest.skip("Iceberg has no runtime for this Spark")


@pytest.fixture(scope="session")
def lake_spark(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lake")
    with Spark(folder, settings_for(folder / "my lake")) as spark:
        spark.lake = folder / "my lake"
        yield spark


@pytest.fixture
def session(lake_spark):
    return lake_spark.session()
