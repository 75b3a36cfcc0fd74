"""The keys of a join's small side go to the scans of its large side."""

import random

import pytest

from tests.moves.shop import CUSTOMERS, DISABLE, NO_BROADCASTS, SALES, checked, shuffled_rows

FILTER = "StokerJoinFilter"
FEW = "(SELECT * FROM customers WHERE town = 7) c"
TOTALS = "SELECT count(*), sum(hash(*)) FROM"


@pytest.fixture
def shuffling(shop):
    return shop.set(NO_BROADCASTS)


@pytest.mark.parametrize(
    "joined",
    [
        f"sales JOIN {FEW} USING (customer)",
        f"sales JOIN {FEW} USING (email)",
        f"sales JOIN {FEW} USING (customer, email)",
        f"sales s JOIN {FEW} ON s.customer <=> c.customer",
        f"{FEW} LEFT JOIN sales USING (customer)",
        f"sales RIGHT JOIN {FEW} USING (customer)",
        f"{FEW} ANTI JOIN sales USING (customer)",
        f"sales SEMI JOIN {FEW} USING (customer)",
        f"{FEW} JOIN (SELECT customer AS buyer, item, sum(units) FROM sales GROUP BY 1, 2) ON buyer = customer",
        f"{FEW} JOIN (SELECT *, rank() OVER (PARTITION BY customer ORDER BY id) FROM sales) USING (customer)",
        f"{FEW} JOIN (SELECT customer, id FROM sales UNION ALL SELECT id, item FROM sales) USING (customer)",
        f"{FEW} JOIN (SELECT customer, 10 DIV (units + 1) AS can_fail FROM sales) USING (customer)",
    ],
)
def test_rows_with_no_match_are_not_shuffled(shuffling, joined):
    assert shuffled_rows(checked(shuffling, f"{TOTALS} {joined}", plan_has=[FILTER])) < SALES / 10


def test_a_broadcast_filters_an_earlier_stage(shop):
    groups = "(SELECT customer, item, count(*) FROM sales GROUP BY 1, 2)"
    run = checked(shop, f"{TOTALS} {groups} JOIN {FEW} USING (customer)", plan_has=[FILTER, "StokerBroadcastHashJoin"])
    assert run.metric("numOutputRows", "StokerScan") < SALES / 10
    assert sum(node.name == "StokerBroadcastExchange" for node in run.nodes) == 1


@pytest.mark.parametrize(
    "joined",
    [
        "sales JOIN customers USING (customer)",
        f"sales LEFT JOIN {FEW} USING (customer)",
        f"sales FULL JOIN {FEW} USING (customer)",
        f"sales ANTI JOIN {FEW} USING (customer)",
        f"{FEW} JOIN (SELECT *, rank() OVER (PARTITION BY item ORDER BY id) FROM sales) USING (customer)",
        f"{FEW} JOIN (SELECT item, max(customer) AS customer FROM sales GROUP BY item) USING (customer)",
        f"{FEW} JOIN (SELECT customer, item, sum(id) FROM sales GROUP BY 1, 2) USING (customer)",
    ],
)
def test_declines_where_rows_matter_or_few_would_go(shuffling, joined):
    run = checked(shuffling, f"{TOTALS} {joined}")
    assert run.metric("numOutputRows", "StokerScan") > 0.98 * SALES
    assert FILTER not in run.node_names


def test_a_shuffle_that_is_used_twice_still_runs_once(shuffling):
    groups = "WITH g AS (SELECT customer, count(*) AS n FROM sales WHERE customer IS NOT NULL GROUP BY customer)"
    run = checked(shuffling, f"{groups} {TOTALS} g JOIN {FEW} USING (customer) UNION ALL {TOTALS} g")
    assert FILTER not in run.node_names
    assert "ReusedExchange" in run.node_names


def test_no_row_is_dropped_beneath_a_limit(shuffling):
    run = checked(shuffling, f"{TOTALS} {FEW} JOIN (SELECT * FROM sales ORDER BY id LIMIT 90000) USING (customer)")
    assert run.metric("numOutputRows", "StokerScan") > SALES


@pytest.mark.parametrize(
    "large",
    [
        "SELECT customer, 1 DIV (customer - 8) FROM sales",
        "SELECT customer, item, max(1 DIV (customer - 8)) FROM sales GROUP BY 1, 2",
    ],
)
def test_a_row_with_no_match_still_raises(shuffling, large):
    checked(shuffling, f"{TOTALS} ({large}) JOIN {FEW} USING (customer)", raises="DIVIDE_BY_ZERO")


def test_what_the_small_side_observes_is_reported(spark, shuffling):
    functions = spark.packages.sql.functions
    no_more = spark.gateway.new_array(spark.packages.sql.Column, 0)
    few = shuffling.java.sql(f"SELECT * FROM {FEW}").observe("seen", functions.expr("count(*)"), no_more)
    joined = shuffling.java.table("sales").join(few, "customer")
    spark.probe.collect(joined)
    assert joined.queryExecution().observedMetrics().apply("seen").getLong(0) == CUSTOMERS / 50


def test_a_side_that_is_larger_than_estimated_sends_no_keys(shuffling):
    nearly_all = "(SELECT * FROM customers WHERE email LIKE '%example%')"
    assert FILTER not in checked(shuffling, f"{TOTALS} sales JOIN {nearly_all} USING (customer)").node_names


@pytest.mark.parametrize(
    "settings",
    [
        {DISABLE: "joinFilters"},
        {"spark.sql.exchange.reuse": False},
        {"spark.sql.adaptive.advisoryPartitionSizeInBytes": "64m"},
        {"spark.stoker.memory.limit": "16k"},
    ],
)
def test_declines_by_the_settings(shuffling, settings):
    run = checked(shuffling.set(settings), f"{TOTALS} sales JOIN {FEW} USING (customer)")
    assert FILTER not in run.node_names


@pytest.mark.parametrize("seed", range(12))
def test_random_joins_give_sparks_answer(shop, seed):
    draw = random.Random(seed)
    inputs = [
        "SELECT customer AS k, id AS v FROM sales WHERE item < 300",
        "SELECT customer AS k, count(DISTINCT item) AS v FROM sales GROUP BY customer",
        "SELECT customer AS k, town AS v FROM customers WHERE town = 3",
        "SELECT customer AS k, town AS v FROM customers WHERE customer < 2000",
        "SELECT max(customer) AS k, town AS v FROM customers GROUP BY town",
        "SELECT id AS k, units AS v FROM sales",
    ]

    def tree(leaves):
        if leaves == 1:
            return draw.choice(inputs)
        left = draw.randrange(1, leaves)
        kind = draw.choice(["", "", "", "LEFT", "RIGHT", "FULL", "SEMI", "ANTI"])
        sides = "a" if kind in ("SEMI", "ANTI") else "ab"
        columns = f"{draw.choice(sides)}.k, {draw.choice(sides)}.v"
        return f"SELECT {columns} FROM ({tree(left)}) a {kind} JOIN ({tree(leaves - left)}) b ON a.k = b.k"

    checked(shop.set(NO_BROADCASTS if seed % 3 else {}), f"{TOTALS} ({tree(4)})")
