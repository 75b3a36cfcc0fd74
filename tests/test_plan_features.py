"""What Spark's planner does to save work still does so in native plans."""

import pytest

from tests.harness.checks import assert_same
from tests.harness.session import ANSI

ADAPTIVE = "spark.sql.adaptive.enabled"
NO_BROADCAST = {"spark.sql.autoBroadcastJoinThreshold": -1}


@pytest.fixture
def session(session):
    session.execute("CREATE DATABASE IF NOT EXISTS features")
    session.execute("USE features")
    session.execute(
        """CREATE TABLE IF NOT EXISTS facts USING parquet PARTITIONED BY (day) AS
        SELECT id, IF(id % 2 = 0, 0, id) AS k, md5(string(id)) AS text, id % 10 AS day FROM range(0, 20000, 1, 2)"""
    )
    session.execute("CREATE TABLE IF NOT EXISTS days USING parquet AS SELECT id AS day, id % 5 AS kind FROM range(10)")
    return session


@pytest.mark.parametrize("adaptive", [True, False])
def test_join_prunes_partitions_with_its_own_broadcast(session, adaptive):
    sql = "SELECT count(*), sum(id) FROM facts JOIN days USING (day) WHERE kind = 3"
    run = assert_same(session.set({ADAPTIVE: adaptive}), sql, plan_has=["dynamicpruning", "ReusedExchange"])
    assert run.metric("numOutputRows", "StokerScan") == 2 * 2000 + 2


@pytest.mark.needs_spark(3, 4)
def test_bloom_filter_thins_a_scan(session):
    session.set(NO_BROADCAST | {"spark.sql.optimizer.runtime.bloomFilter.applicationSideScanSizeThreshold": 0})
    sql = "SELECT count(*) FROM facts JOIN days ON id = days.day WHERE kind = 3"
    assert assert_same(session, sql, plan_has=["might_contain"]).metric("numOutputRows", "StokerProject") < 1000


@pytest.mark.parametrize("adaptive", [True, False])
def test_exchanges_and_subqueries_are_reused(session, adaptive):
    sql = "WITH totals AS (SELECT day, sum(id) FROM facts GROUP BY 1) SELECT * FROM totals a JOIN totals b USING (day)"
    session.set(NO_BROADCAST | {ADAPTIVE: adaptive})
    assert_same(session, sql, plan_has=["ReusedExchange"])
    twice = "SELECT id + (SELECT max(kind) FROM days) FROM facts WHERE id < (SELECT max(kind) FROM days)"
    assert_same(session, twice, plan_has=["ReusedSubquery"])


def test_skewed_partition_is_split_and_small_ones_are_coalesced(session):
    skew = "spark.sql.adaptive.skewJoin."
    session.set(NO_BROADCAST | {"spark.sql.shuffle.partitions": 20, f"{skew}skewedPartitionThresholdInBytes": "10k"})
    session.set({"spark.sql.adaptive.advisoryPartitionSizeInBytes": "60k", "spark.sql.files.maxPartitionBytes": "4m"})
    sql = (
        "SELECT count(*), max(text) FROM facts f LEFT JOIN range(9000) r ON k = r.id WHERE r.id IS NULL OR r.id < f.id"
    )
    assert_same(session, sql, plan_has=["(skew=true)", "coalesced and skewed"])


def test_sample_with_replacement_draws_sparks_rows(session):
    session.java.table("facts").sample(True, 1.7, 42).createOrReplaceTempView("drawn")
    assert_same(session, "SELECT count(*), sum(hash(*)) FROM drawn", bridged=True, plan_has=["StokerSample"])


@pytest.mark.parametrize(
    ("query", "node", "pays"),
    [
        ("SELECT id + 1, text FROM facts", "Project", False),
        ("SELECT get_json_object(text, '$.a'), regexp_extract(text, '[a-f]+', 0) FROM facts", "Project", True),
        ("SELECT max(id) FROM facts JOIN days USING (day)", "BroadcastHashJoin", True),
        ("SELECT /*+ BROADCAST(b) */ * FROM facts a JOIN facts b USING (id)", "BroadcastHashJoin", False),
    ],
)
def test_node_over_rows_is_native_only_if_that_pays(session, query, node, pays):
    session.set({"spark.stoker.disable": "parquet"})
    reasons = ["names parquet"] if pays else ["names parquet", f"{node}: its input is rows"]
    run = assert_same(session, query, left_to_spark=reasons, ansi_modes=[False])
    assert (f"Stoker{node}" in run.node_names) == pays


@pytest.mark.needs_spark(3, 5)
def test_error_points_at_the_call_that_failed(session):
    sql = "SELECT a / (b + 1), a / b FROM (SELECT double(id + 1) a, double(id) b FROM range(3))"
    run = assert_same(session, sql, raises_with_ansi="DIVIDE_BY_ZERO")
    assert run.failure.message == session.stock.variant({ANSI: True}).run(sql).failure.message
