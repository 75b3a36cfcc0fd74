"""Spark evaluates what has no kernel, and the operator stays native."""

import pytest

from tests.harness.checks import assert_same


@pytest.fixture
def with_udf(spark, session):
    session.java.udf().registerJava(
        "halve", "org.stoker.tests.Probe$Halve", spark.packages.sql.types.DataTypes.LongType
    )
    return session


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT id FROM range(0, 20000, 2) WHERE halve(id) % 1000 = 1",
        "SELECT halve(id * 2) % 3, sum(halve(id * 4)) FROM range(100) GROUP BY 1",
        "SELECT * FROM range(20) a JOIN range(30) b ON halve(a.id * 2) = b.id AND halve(a.id + b.id) > 4",
        "SELECT IF(id % 2 = 0, halve(id), -1) FROM range(10)",
        "SELECT halve(IF(id = 7, 1, id * 2)) FROM range(0, 10, 1, 1) LIMIT 7",
        "SELECT aggregate(sequence(0, id), 0L, (total, x) -> total + halve(2 * x)) FROM range(10)",
        "SELECT reflect('java.lang.Long', 'toHexString', id) || '!' FROM range(300)",
    ],
)
def test_operator_stays_native(with_udf, sql):
    assert assert_same(with_udf, sql, bridged=True, never_raises=True).metric("hostRows") > 0


def test_error_of_a_udf_is_sparks(with_udf):
    run = assert_same(with_udf, "SELECT halve(id) FROM range(0, 9, 1, 1)", bridged=True, raises="FAILED_EXECUTE_UDF")
    assert "1 is odd" in run.failure.message


def test_random_numbers_are_drawn_once_a_row(session):
    session.set({"spark.stoker.disable": "rand"})
    assert_same(
        session, "SELECT id, r, r + 1 FROM (SELECT id, rand(7) AS r FROM range(9000)) WHERE r < 0.1", bridged=True
    )


@pytest.mark.needs_spark(3, 4)
def test_ansi_error_has_sparks_text_and_context(session):
    sql = "SELECT id, 10 DIV (id - 3) FROM range(0, 9, 1, 1)"
    session.set({"spark.sql.ansi.enabled": True})
    native = assert_same(session, sql, raises_with_ansi="DIVIDE_BY_ZERO")
    sparks = session.stock.run(sql).failure.message
    assert "^^^" in sparks
    assert sparks[sparks.rindex("[DIVIDE_BY_ZERO]") :] in native.failure.message
