import pytest

from bench.workload import queries_of, tables_of
from tests.harness.checks import assert_same


@pytest.fixture(scope="module")
def sessions():
    return {}


@pytest.fixture
def tpch(spark, sessions):
    if spark not in sessions:
        # The threshold is scaled with the data, so that large tables are still shuffled.
        sessions[spark] = spark.session({"spark.sql.autoBroadcastJoinThreshold": "200k"}).add_views(
            tables_of("tpch", 0.02)
        )
    return sessions[spark]


@pytest.mark.parametrize("name", [f"q{number}" for number in range(1, 23)])
def test_query_is_right_and_native(tpch, name):
    run = assert_same(tpch, queries_of("tpch")[name], never_raises=True, no_host_rows=True)
    assert any(value is not None for row in run.rows for value in row)
