"""Parquet files with seeded random nested schemas, as PyArrow and Spark write them."""

import random
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.harness.checks import assert_same

ROWS = 6000
LEAVES = {
    pa.bool_(): lambda rng: rng.random() < 0.5,
    pa.int16(): lambda rng: rng.randrange(-9, 9),
    pa.int64(): lambda rng: rng.getrandbits(63),
    pa.float64(): lambda rng: rng.random(),
    pa.string(): lambda rng: "é" * rng.randrange(12),
    pa.decimal128(30, 2): lambda rng: Decimal(rng.randrange(-(10 ** rng.randrange(28)), 99)) / 100,
}


def random_field(rng, name, depth):
    kind = rng.choice(["list", "map", "struct"]) if depth else "leaf"

    def member(member_name):
        return random_field(rng, member_name, rng.randrange(depth))

    if kind == "list":
        data_type = pa.list_(member("element"))
    elif kind == "map":
        data_type = pa.map_(rng.choice([pa.string(), pa.int64()]), member("value"))
    elif kind == "struct":
        data_type = pa.struct([member(f"f{index}") for index in range(rng.randint(1, 3))])
    else:
        data_type = rng.choice(list(LEAVES))
    return pa.field(name, data_type, nullable=rng.random() < 0.8)


def random_value(rng, field):
    data_type = field.type
    if field.nullable and rng.random() < 0.2:
        return None
    if pa.types.is_map(data_type):
        keys = dict.fromkeys(LEAVES[data_type.key_type](rng) for _ in range(rng.randrange(3)))
        return [(key, random_value(rng, data_type.item_field)) for key in keys]
    if pa.types.is_list(data_type):
        return [random_value(rng, data_type.value_field) for _ in range(rng.randrange(4))]
    if pa.types.is_struct(data_type):
        return {member.name: random_value(rng, member) for member in data_type}
    return LEAVES[data_type](rng)


@pytest.mark.parametrize(("seed", "page_version", "dictionary"), [(1, "1.0", True), (2, "2.0", False)])
def test_random_schemas(session, tmp_path, seed, page_version, dictionary):
    rng = random.Random(seed)
    fields = [random_field(rng, f"c{index}", 1 + index % 3) for index in range(9)]
    columns = [pa.array([random_value(rng, field) for _ in range(ROWS)], field.type) for field in fields]
    table = pa.table([pa.array(range(ROWS)), *columns], pa.schema([pa.field("id", pa.int64()), *fields]))
    path = tmp_path / "nested.parquet"
    pq.write_table(table, path, data_page_version=page_version, use_dictionary=dictionary, data_page_size=2000)
    session.add_views({"t": path})
    for condition in ("true", "hash(id) > 2000000000", "id + 0.5D > 5900"):
        sql = f"SELECT id, {', '.join(f'xxhash64({field.name})' for field in fields)} FROM t WHERE {condition}"
        session.set({"spark.sql.legacy.allowHashOnMapType": True})
        assert_same(session, sql, no_host_rows=True, ansi_modes=(False,))
    assert_same(session, "SELECT * FROM t WHERE hash(id) > 1900000000", no_host_rows=True, ansi_modes=(False,))


@pytest.mark.parametrize("is_legacy", [False, True])
def test_fields_are_found_by_name(session, tmp_path, is_legacy):
    session.set({"spark.sql.parquet.writeLegacyFormat": is_legacy})
    session.execute(
        f"INSERT OVERWRITE DIRECTORY '{tmp_path}' USING parquet "
        "SELECT array(id, 1) AS plain, map(id, array('v')) AS m, "
        "array(named_struct('a', id, 'B', IF(id % 2 = 0, 'even', NULL), 'c', array(id))) AS records FROM range(50)"
    )
    session.execute(
        "CREATE TEMP VIEW t (gone STRUCT<x: INT>, "
        "records ARRAY<STRUCT<b: STRING, added: STRUCT<y: INT>, c: ARRAY<LONG>>>, "
        f"m MAP<LONG, ARRAY<STRING>>, plain ARRAY<LONG>) USING parquet OPTIONS (path '{tmp_path}')"
    )
    assert_same(session, "SELECT * FROM t", no_host_rows=True)
