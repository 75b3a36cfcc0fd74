"""The expressions that Spark adds to a write: the length checks of CHAR and VARCHAR, and empty partition values."""

import pytest

from tests.harness.checks import BRIDGE


@pytest.fixture
def source(session):
    values = "(''), ('ab'), ('北京🐱'), ('abcd   '), (NULL)"
    session.execute(f"CREATE TABLE source USING parquet AS SELECT * FROM VALUES {values} AS t(s)")
    for table in ("stock", "native"):
        session.execute(f"CREATE TABLE {table} (c CHAR(4), v VARCHAR(4), p STRING) USING parquet PARTITIONED BY (p)")
    yield session
    for table in ("source", "stock", "native"):
        session.execute(f"DROP TABLE {table}")


def test_values_are_fitted_as_spark_fits_them(source):
    insert = "INSERT INTO {} SELECT s, s, left(regexp_replace(s, '[^a-z]', ''), 2) FROM source"
    plan = source.explain(insert.format("native"))
    assert any("StokerProject" in line and "varcharTypeWriteSideCheck" in line for line in plan.splitlines()), plan
    assert BRIDGE not in plan
    source.stock.execute(insert.format("stock"))
    source.execute(insert.format("native"))
    reader = source.stock.variant({"spark.sql.readSideCharPadding": False})
    stock, native = (reader.run(f"SELECT * FROM {table} ORDER BY ALL").rows for table in ("stock", "native"))
    assert len(stock) == 5
    assert native == stock


@pytest.mark.parametrize("values", ["concat(s, 'xyz'), s", "s, concat(s, 'xyz')"])
def test_a_long_value_raises(source, values):
    failure = source.run(f"INSERT INTO native SELECT {values}, 'p' FROM source").failure
    assert "EXCEED_LIMIT_LENGTH" in str(failure)
