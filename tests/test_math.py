"""Functions that only Spark 4 has, or that SQL alone cannot reach."""

import pytest

from tests.harness.checks import assert_same

ROWS = "(SELECT nullif(id, 5) AS id FROM range(0, 3000, 1, 2))"


@pytest.fixture
def spark_4(session):
    if session.java.version().startswith("3."):
        pytest.skip("needs Spark 4")


def scala_object(package, name):
    return getattr(getattr(package, f"{name}$"), "MODULE$")


def expression_class(spark, name):
    return spark.gateway.jvm.java.lang.Class.forName(f"org.apache.spark.sql.catalyst.expressions.{name}")


def register_might_contain(session):
    """Only Spark's optimizer makes this expression."""
    jvm = session.spark.gateway.jvm
    tag = scala_object(jvm.scala.reflect, "ClassTag").apply(expression_class(session.spark, "BloomFilterMightContain"))
    catalyst = jvm.org.apache.spark.sql.catalyst
    function = scala_object(catalyst.analysis, "FunctionRegistryBase").build(
        "might_contain", jvm.scala.Option.empty(), tag
    )
    registry = session.java.sessionState().functionRegistry()
    registry.registerFunction(catalyst.FunctionIdentifier("might_contain"), function._1(), function._2())


def serialized_filter(jvm, version):
    """So small that many of its answers are false positives."""
    sketch = jvm.org.apache.spark.util.sketch
    bloom = sketch.BloomFilter.create(
        getattr(sketch.BloomFilter.Version, version), 60, 320, 0 if version == "V1" else 17
    )
    for value in range(0, 3000, 50):
        bloom.putLong(value)
    output = jvm.java.io.ByteArrayOutputStream()
    bloom.writeTo(output)
    return f"X'{output.toByteArray().hex()}'"


@pytest.mark.usefixtures("spark_4")
def test_might_contain_reads_both_formats(session):
    register_might_contain(session)
    first, second = (serialized_filter(session.spark.gateway.jvm, version) for version in ("V1", "V2"))
    calls = [
        f"might_contain({first}, id)",
        f"might_contain({second}, id)",
        f"might_contain((SELECT IF(max(id) = 1, {second}, NULL) FROM range(2)), -id)",
        f"might_contain((SELECT IF(max(id) = 0, {second}, NULL) FROM range(3)), id)",
    ]
    assert_same(session, f"SELECT id, {', '.join(calls)} FROM {ROWS}", never_raises=True, no_host_rows=True)


@pytest.mark.usefixtures("spark_4")
def test_functions_of_spark_4(session):
    calls = """uuid(7), uuid(-5000000000L), randstr(5, 1), randstr(40, 2L), randstr(0, 3), uniform(3, 90, 4),
        uniform(-1.5D, 2, 5), nullifzero(id), zeroifnull(id), try_mod(id, id % 3), try_mod(id * 0.7, id % 3), id << 3"""
    assert_same(session, f"SELECT id, {calls} FROM {ROWS}", never_raises=True, no_host_rows=True)


@pytest.mark.parametrize("least", [1, 2, 3])
def test_dropping_rows_with_nulls(session, least):
    rows = session.java.sql(
        """SELECT nullif(id % 2, 0), IF(id % 3 = 0, double('NaN'), nullif(id % 4, 1)), IF(id % 5 = 0, NULL, 'text')
        FROM range(60)"""
    )
    rows.na().drop(least).createOrReplaceTempView("kept")
    assert_same(session, "SELECT * FROM kept", never_raises=True, plan_has=["atleastnnonnulls"])
