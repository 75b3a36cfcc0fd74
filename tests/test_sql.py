from pathlib import Path

import pyspark
import pytest

from tests.harness.sql_file import run_file

FILES = sorted(Path(__file__).with_name("sql").glob("*.sql"))


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_file(spark, path):
    if path.stem.endswith("_spark4") and pyspark.__version__.startswith("3."):
        pytest.skip("needs Spark 4")
    if reports := run_file(spark, path):
        pytest.fail("\n\n".join([f"{len(reports)} statements of {path.name} fail", *reports]), pytrace=False)
