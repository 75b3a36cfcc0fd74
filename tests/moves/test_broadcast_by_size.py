"""A side above Spark's threshold is broadcast once its real size is known."""

import pytest

from tests.harness.checks import assert_native
from tests.moves.shop import DISABLE, NO_BROADCASTS, checked, shuffled_rows

LARGE_ROWS = 2_000_000
# About 24 MB, which Spark takes for too many to broadcast.
WIDE = "(SELECT id + 2 AS k, repeat(string(id), 16) AS name FROM range(1000000) WHERE id % 5 = 0) wide"
LARGE = f"(SELECT id, id % 1250000 AS k FROM range({LARGE_ROWS})) large"
SPARKS_THRESHOLD = 10 << 20


def largest_broadcast(run):
    return max((node.metrics["dataSize"] for node in run.nodes if node.name == "StokerBroadcastExchange"), default=0)


def totals(joined, hint=""):
    return f"SELECT {hint} count(*), sum(length(name)), max(id) FROM {joined}"


@pytest.mark.parametrize("kind", ["", "LEFT"])
@pytest.mark.needs_spark(3, 5)
def test_the_large_side_is_not_shuffled(shop, kind):
    run = checked(shop, totals(f"{LARGE} {kind} JOIN {WIDE} USING (k)"))
    assert largest_broadcast(run) > SPARKS_THRESHOLD
    assert shuffled_rows(run) < LARGE_ROWS / 8


def test_a_row_with_no_match_still_raises(shop):
    failing = f"(SELECT k, 1 DIV (id - 1100001) AS id FROM {LARGE})"
    checked(shop, totals(f"{failing} JOIN {WIDE} USING (k)"), raises="DIVIDE_BY_ZERO")


@pytest.mark.parametrize(
    ("sql", "settings"),
    [
        (totals(f"{LARGE} JOIN {WIDE} USING (k)"), NO_BROADCASTS),
        (totals(f"{LARGE} JOIN {WIDE} USING (k)"), {DISABLE: "broadcastBySize"}),
        (totals(f"{LARGE} JOIN {WIDE} USING (k)"), {"spark.stoker.memory.limit": "64m"}),
        (totals(f"{LARGE} JOIN {WIDE} USING (k)", "/*+ MERGE(wide) */"), {}),
        (totals(f"{LARGE} RIGHT JOIN {WIDE} USING (k)"), {}),
        (totals(f"{LARGE} JOIN {WIDE.replace('16', '160')} USING (k)"), {}),
    ],
    ids=["threshold", "disabled", "memory", "hint", "join type", "larger than estimated"],
)
def test_declines(shop, sql, settings):
    run = shop.set(settings).run(sql)
    assert_native(run)
    assert largest_broadcast(run) < SPARKS_THRESHOLD
