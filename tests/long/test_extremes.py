"""Skew, width and partition counts far beyond the memory that there is."""

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.harness.checks import assert_agree
from tests.harness.jvm import MEGABYTE
from tests.harness.spilling import assert_all_released

pytestmark = pytest.mark.long

MATCH = "probe.k = build.k AND endswith(build.text, probe.suffix)"
BOTH_SIDES = "SELECT /*+ SHUFFLE_HASH(build) */ suffix, count(*), sum(id) FROM probe {} JOIN build ON {} GROUP BY 1"
HOT_KEY_JOINS = {
    **{kind: BOTH_SIDES.format(kind, MATCH) for kind in ["inner", "left", "right", "full"]},
    **{
        kind: f"SELECT /*+ SHUFFLE_HASH(build) */ * FROM probe {kind} JOIN build ON {MATCH}"
        for kind in ["semi", "anti"]
    },
    "existence": f"""
        SELECT * FROM probe WHERE k = 5 OR EXISTS (SELECT /*+ SHUFFLE_HASH(build) */ 1 FROM build WHERE {MATCH})""",
}


def with_hot_key(session, padding):
    session.execute(f"""
        CREATE TEMP VIEW build AS
        SELECT id, id DIV 1100000 AS k, repeat('x', {padding}) || ':' || id AS text FROM range(0, 1100010, 1, 2)""")
    # The first row of the key, the last, a tenth of them, none, and other keys.
    session.execute("""
        CREATE TEMP VIEW probe AS SELECT * FROM VALUES
        (0L, ':0'), (0L, ':1099999'), (0L, '7'), (0L, '?'), (1L, '3'), (5L, '5'), (NULL, '1') AS probe(k, suffix)""")
    return session


@pytest.mark.parametrize("kind", HOT_KEY_JOINS)
def test_join_with_a_key_of_one_gigabyte(spark, kind):
    settings = {
        "spark.stoker.memory.limit": "128m",
        "spark.sql.autoBroadcastJoinThreshold": -1,
        "spark.sql.adaptive.skewJoin.enabled": False,
    }
    # The padding does not change the answer, so stock Spark is spared it.
    expected = with_hot_key(spark.session(settings), 0).stock.run(HOT_KEY_JOINS[kind])
    run = with_hot_key(spark.session(settings), 1000).run(HOT_KEY_JOINS[kind])
    assert_agree(expected, run)
    [join] = [node for node in run.nodes if node.name == "StokerShuffledHashJoin"]
    assert "BuildRight" in join.text
    assert run.metric("dataSize", "StokerExchange") > 1 << 30
    assert join.metrics["heapSpillSize"] + join.metrics["spillSize"] > 0
    assert join.metrics["peakMemory"] < 1.15 * 128 * MEGABYTE
    assert_all_released(spark)


def test_shuffle_to_20_000_partitions_of_200_columns(spark):
    columns = ", ".join(f"xxhash64(id, {number}) AS c{number}" for number in range(200))
    table = f"SELECT {columns} FROM range(0, 300000, 1, 1)"
    session = spark.session({"spark.stoker.memory.limit": "256m", "spark.sql.shuffle.partitions": 20_000})
    run = session.run(f"SELECT count(*), sum(hash(*)) FROM ({table} DISTRIBUTE BY c0)")
    assert_agree(session.stock.run(f"SELECT count(*), sum(hash(*)) FROM ({table})"), run)
    [shuffle] = [node for node in run.nodes if node.name == "StokerExchange" and "20000" in node.text]
    assert shuffle.metrics["dataSize"] > 400 * MEGABYTE
    assert shuffle.metrics["peakMemory"] < 1.15 * 256 * MEGABYTE
    assert_all_released(spark)


def test_scan_of_130_000_partitions_plans_in_a_2_gb_driver(spark, tmp_path):
    path = tmp_path / "t.parquet"
    pq.write_table(pa.table({"id": range(400_000)}), path, row_group_size=100)
    split_bytes = path.stat().st_size // 130_000
    session = spark.session({"spark.sql.files.maxPartitionBytes": split_bytes}).add_views({"t": path})
    # With a copy for each partition, a plan of this size would fill the heap many times.
    sql = "SELECT " + ", ".join(f"hash(id, '{number:0500}')" for number in range(200)) + " FROM t"
    assert spark.gateway.jvm.Runtime.getRuntime().maxMemory() <= 2048 * MEGABYTE
    assert session.java.sql(sql).queryExecution().toRdd().getNumPartitions() >= 130_000
    run = session.run(f"{sql} LIMIT 3")
    assert_agree(session.variant({"spark.sql.files.maxPartitionBytes": "1g"}).stock.run(f"{sql} LIMIT 3"), run)
