import pytest

from tests.harness import spilling
from tests.moves.shop import DISABLE, SALES, checked

BY_ITEM = "SELECT item, sum(units) FROM sales GROUP BY item ORDER BY item DESC"


def test_a_small_sort_is_not_sampled(shop):
    run = checked(shop, BY_ITEM)
    assert "range" not in run.plan
    assert run.metric("numOutputRows", "StokerHashAggregate") <= 3 * 500


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT id, count(*) FROM sales GROUP BY id ORDER BY id",
        "SELECT item, repeat('x', sum(units)) AS bar FROM sales GROUP BY item ORDER BY bar, item",
        "SELECT item, explode(sequence(1, count(*))) AS n FROM sales WHERE item < 9 GROUP BY item ORDER BY n, item",
        "SELECT * FROM towns ORDER BY name",
    ],
)
def test_a_sort_that_may_be_large_is_shuffled(shop, sql):
    checked(shop, sql, plan_has=["StokerExchange range"])


@pytest.mark.parametrize(
    "settings", [{DISABLE: "smallSorts"}, {"spark.sql.adaptive.coalescePartitions.enabled": False}]
)
def test_small_sorts_follow_the_settings(shop, settings):
    checked(shop.set(settings), BY_ITEM, plan_has=["StokerExchange range"])


MERGED = "grouped already"


def test_adjacent_aggregates_hash_once(shop):
    rows = "(SELECT * FROM sales DISTRIBUTE BY customer)"
    sql = f"SELECT customer, avg(units), percentile(item, 0.5), max(email) FROM {rows} GROUP BY 1"
    checked(shop, sql, plan_has=[MERGED])
    assert MERGED not in checked(shop.set({DISABLE: "mergedAggregates"}), sql).plan


def test_merged_aggregates_spill(session):
    keys = "(SELECT id % 700000 AS k, id FROM range(1000000) DISTRIBUTE BY k)"
    sql = f"SELECT count(*), sum(hash(*)) FROM (SELECT k, sum(id), max(string(id)) FROM {keys} GROUP BY k)"
    run = checked(session.set(spilling.SETTINGS), sql, plan_has=[MERGED])
    assert run.metric("heapSpillSize", "StokerHashAggregate") + run.metric("spillSize", "StokerHashAggregate") > 0


def test_aggregates_of_other_keys_are_not_merged(shop):
    sql = "SELECT item, count(DISTINCT units) FROM sales GROUP BY item"
    assert MERGED not in checked(shop, sql).plan


def cube(functions):
    return f"SELECT item % 3, units, grouping_id(), {functions} FROM sales GROUP BY CUBE (item % 3, units)"


def expanded_rows(run):
    return run.metric("numOutputRows", "StokerExpand")


def test_groups_are_expanded_in_place_of_rows(shop):
    sql = cube("count(*), sum(units), avg(decimal(id)), min(email), max(customer) FILTER (WHERE id < 9)")
    assert expanded_rows(checked(shop, sql)) < 1000
    assert expanded_rows(checked(shop.set({DISABLE: "aggregateBeforeExpand"}), sql)) == 4 * SALES


@pytest.mark.parametrize(
    "functions", ["percentile(id, 0.5)", "count(DISTINCT item), count(DISTINCT customer), sum(id)"]
)
def test_rows_are_expanded_for_other_functions(shop, functions):
    assert expanded_rows(checked(shop, cube(functions))) >= 4 * SALES
