import pytest

from bench.workload import queries_of, tables_of
from tests.harness.checks import assert_same


@pytest.fixture(scope="module")
def sessions():
    return {}


@pytest.fixture(params=[0.02, pytest.param(0.1, marks=pytest.mark.long)])
def tpch(spark, sessions, request):
    scale = request.param
    if (spark, scale) not in sessions:
        # The threshold is scaled with the data, so that large tables are still shuffled.
        session = spark.session({"spark.sql.autoBroadcastJoinThreshold": f"{scale * 10_000:.0f}k"})
        sessions[spark, scale] = session.add_views(tables_of("tpch", scale))
    return sessions[spark, scale]


@pytest.mark.parametrize("name", [f"q{number}" for number in range(1, 23)])
def test_query_is_right_and_native(tpch, name):
    run = assert_same(tpch, queries_of("tpch")[name], never_raises=True, no_host_rows=True)
    assert any(value is not None for row in run.rows for value in row)
