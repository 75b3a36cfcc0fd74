import pytest

from tests.harness import spilling
from tests.moves.shop import DISABLE, SALES, checked, shuffled_rows

pytestmark = pytest.mark.needs_spark(3, 5)

LIMIT = "StokerPartialGroupLimit"


def ranked(partition, rank="row_number", order="units DESC, id", rows="sales"):
    places = f"SELECT *, {rank}() OVER (PARTITION BY {partition} ORDER BY {order}) AS place FROM {rows}"
    return f"SELECT count(*), sum(hash(*)) FROM ({places}) WHERE place <= 2"


def test_rows_whose_keys_seldom_repeat_are_not_held(shop):
    run = checked(shop, ranked("id DIV 3"), plan_has=[LIMIT])
    assert run.metric("numOutputRows", LIMIT) == SALES


def test_rows_whose_keys_repeat_are_dropped_before_the_shuffle(shop):
    assert shuffled_rows(checked(shop, ranked("item"), plan_has=[LIMIT])) < SALES / 20


@pytest.mark.parametrize("rank", ["row_number", "rank", "dense_rank"])
@pytest.mark.parametrize(
    "partition", ["customer", "email, item % 2", "if(id < 30000, id, item)", "array(customer % 9)"]
)
def test_each_rank_survives_a_switch_to_sorting(shop, rank, partition):
    order = "units DESC, id" if rank == "row_number" else "nullif(units, 3) DESC NULLS FIRST, item % 4"
    run = checked(shop, ranked(partition, rank, order), plan_has=[LIMIT])
    assert run.metric("numOutputRows", LIMIT) < SALES


def test_the_sort_spills(session):
    rows = "(SELECT id, id % 999 AS k, repeat(string(id), 9) AS units FROM range(0, 600000, 1, 2))"
    run = checked(session.set(spilling.SETTINGS), ranked("k", rows=rows), plan_has=[LIMIT])
    assert run.metric("heapSpillSize", LIMIT) + run.metric("spillSize", LIMIT) > 0


def test_the_limit_can_be_left_as_spark_plans_it(shop):
    assert LIMIT not in checked(shop.set({DISABLE: "partialGroupLimits"}), ranked("item")).plan


def test_a_limit_with_no_shuffle_after_it_is_exact(shop):
    assert LIMIT not in checked(shop, ranked("item", rows="(SELECT * FROM sales DISTRIBUTE BY item)")).plan
