import pytest

from tests.harness import spilling
from tests.harness.checks import assert_agree
from tests.harness.spilling import assert_all_released, run_cramped

PAIRS = "count(*), sum(hash(a.id, a.text, b.id, b.text))"
LEFT_ROWS = "count(*), sum(hash(a.id, a.text))"
MATCH = "a.k = b.k + 9000 AND a.text < b.text"
GROUPED = "SELECT count(*), sum(hash(*)) FROM (SELECT text, count(*), sum(id) FROM t GROUP BY text)"

QUERIES = {
    "aggregate": ("StokerHashAggregate", GROUPED),
    "aggregate of strings": (
        "StokerHashAggregate",
        "SELECT count(*), sum(hash(*)) FROM (SELECT k, min(text), max(text), avg(id * 1.5) FROM t GROUP BY k)",
    ),
    "distinct": ("StokerHashAggregate", "SELECT id % 5, count(DISTINCT text), sum(k) FROM t GROUP BY 1"),
    "sort": ("StokerSort", "SELECT id FROM t ORDER BY text"),
    "window": (
        "StokerWindow",
        """SELECT sum(hash(*)) FROM (
          SELECT text, lag(text, 30000) OVER w, sum(k) OVER w, last(k, true) OVER w, percent_rank() OVER w,
            max(text) OVER (ORDER BY id ROWS BETWEEN 40 PRECEDING AND 9 FOLLOWING),
            count(*) OVER (ORDER BY id RANGE 70 PRECEDING)
          FROM t WINDOW w AS (ORDER BY id))""",
    ),
    "cartesian product": (
        "StokerCartesianProduct",
        f"""SELECT {PAIRS} FROM (SELECT * FROM t WHERE id % 9000 = 1) a
        JOIN (SELECT * FROM t DISTRIBUTE BY 1) b ON b.id BETWEEN a.id AND a.k * 3""",
    ),
    "shuffle write": (
        "StokerExchange",
        "SELECT count(*), sum(hash(*)) FROM (SELECT /*+ REPARTITION(9, k) */ * FROM t)",
    ),
    **{
        f"{kind} join": ("StokerShuffledHashJoin", f"SELECT {PAIRS} FROM t a {kind} JOIN t b ON {MATCH}")
        for kind in ["inner", "left", "right", "full"]
    },
    **{
        f"{kind} join": ("StokerShuffledHashJoin", f"SELECT {LEFT_ROWS} FROM t a {kind} JOIN t b ON {MATCH}")
        for kind in ["semi", "anti"]
    },
    "existence join": (
        "StokerShuffledHashJoin",
        f"SELECT {LEFT_ROWS} FROM t a WHERE id % 9 = 0 OR EXISTS (SELECT 1 FROM t b WHERE {MATCH})",
    ),
    "broadcast": ("StokerBroadcastHashJoin", f"SELECT /*+ BROADCAST(b) */ {PAIRS} FROM t a LEFT JOIN t b ON {MATCH}"),
    "null-aware broadcast": (
        "StokerBroadcastHashJoin",
        f"SELECT {LEFT_ROWS} FROM t a WHERE IF(k IS NULL, NULL, text) NOT IN (SELECT text FROM t WHERE id % 9 > 0)",
    ),
}


@pytest.fixture
def limited(spark, large_table):
    yield spark.session(spilling.SETTINGS).add_views({"t": large_table})
    assert_all_released(spark)


@pytest.mark.parametrize("name", QUERIES)
def test_operator_spills_to_heap_and_disk(limited, name):
    node, sql = QUERIES[name]
    run = run_cramped(limited, sql)
    assert_agree(limited.stock.run(sql), run)
    assert run.metric("heapSpillSize", node) > 0
    assert run.metric("spillSize", node) > 0


def test_disk_is_spared_while_the_heap_has_room(limited):
    run = limited.run(GROUPED)
    assert_agree(limited.stock.run(GROUPED), run)
    assert run.metric("heapSpillSize") > 0
    assert run.metric("spillSize") == 0


@pytest.mark.parametrize(
    ("disabled", "sql"),
    [
        ("sort", "SELECT hash(text, n) FROM (SELECT text, sum(id) AS n FROM t GROUP BY text) SORT BY text DESC"),
        (
            "aggregate",
            f"SELECT sum(hash(*)) FROM (SELECT a.k, a.text, sum(b.id) FROM t a JOIN t b ON {MATCH} GROUP BY 1, 2)",
        ),
        ("join", f"SELECT {PAIRS} FROM t a JOIN t b ON {MATCH}"),
        ("shuffle", GROUPED),
    ],
    ids=["sort", "aggregate", "join", "shuffle"],
)
def test_memory_is_shared_with_sparks_operators_in_one_task(limited, disabled, sql):
    # With no limit of its own, Stoker takes the whole pool until Spark asks for some.
    limited.set({"spark.stoker.disable": disabled, "spark.stoker.memory.limit": ""})
    run = run_cramped(limited, sql)
    assert_agree(limited.stock.run(sql), run, native=False)
    assert "Left to Spark" in limited.explain(sql)
    assert run.metric("spillSize") > 0


def test_task_that_fails_after_spilling_leaves_nothing(limited):
    sql = "SELECT 1 / (total - 70000) FROM (SELECT text, sum(id) AS total FROM t GROUP BY text)"
    assert run_cramped(limited.set({"spark.sql.ansi.enabled": True}), sql).failure.error_class == "DIVIDE_BY_ZERO"


def test_megabyte_strings_stream_through(limited):
    sql = """
        SELECT sum(hash(text))
        FROM (SELECT /*+ REPARTITION(2, id) */ repeat('x', 1000000) || id AS text, id FROM range(200))"""
    run = run_cramped(limited, sql)
    assert_agree(limited.stock.run(sql), run)
    assert run.metric("peakMemory") < 100 << 20
