"""Files from another writer, files that are damaged, and files that need not be read."""

import random
from datetime import date, datetime, timedelta
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.harness.checks import SPARK_RELEASE, assert_agree, assert_same
from tests.harness.spilling import assert_all_released

ROWS = 1500
INTEGERS = ["tiny", "int", "long", "day", "moment"]


def sample_table():
    generator = random.Random(1)

    def column(kind, make):
        return pa.array([None if generator.random() < 0.1 else make() for _ in range(ROWS)], kind)

    def signed(bits):
        return generator.getrandbits(generator.randint(1, bits - 1)) * generator.choice([-1, 1])

    return pa.table(
        {
            "id": pa.array(range(ROWS), pa.int64()),
            "flag": column(pa.bool_(), lambda: generator.random() < 0.5),
            "tiny": column(pa.int8(), lambda: signed(8)),
            "int": column(pa.int32(), lambda: signed(32)),
            "long": column(pa.int64(), lambda: signed(64)),
            "float": column(pa.float32(), generator.random),
            "double": column(pa.float64(), lambda: generator.choice([-0.0, float("nan"), generator.random()])),
            "narrow": column(pa.decimal128(9, 2), lambda: Decimal(signed(29)).scaleb(-2)),
            "wide": column(pa.decimal128(30, 4), lambda: Decimal(signed(90)).scaleb(-4)),
            "text": column(pa.string(), lambda: "é" * generator.randrange(12) + str(signed(6))),
            "bytes": column(pa.binary(), lambda: generator.randbytes(generator.randrange(20))),
            "day": column(pa.date32(), lambda: date(2000, 1, 1) + timedelta(days=signed(14))),
            "moment": column(pa.timestamp("us", "UTC"), lambda: datetime(2000, 1, 1) + timedelta(seconds=signed(31))),
        }
    )


LAYOUTS = {
    **{codec: {"compression": codec} for codec in ["none", "snappy", "gzip", "zstd", "lz4"]},
    "pages_v2": {"data_page_version": "2.0", "compression": "zstd"},
    "plain": {"use_dictionary": False, "write_statistics": False},
    "format_1": {"version": "1.0", "use_deprecated_int96_timestamps": True},
    "dictionary_overflow": {"dictionary_pagesize_limit": 200, "write_page_checksum": True, "write_page_index": True},
    "integer_decimals": {"store_decimal_as_integer": True, "coerce_timestamps": "ms"},
    "delta": {
        "use_dictionary": False,
        "data_page_version": "2.0",
        "column_encoding": dict.fromkeys(INTEGERS, "DELTA_BINARY_PACKED")
        | {"text": "DELTA_BYTE_ARRAY", "bytes": "DELTA_LENGTH_BYTE_ARRAY", "flag": "RLE"},
    },
    "byte_stream_split": {"use_dictionary": False, "use_byte_stream_split": ["float", "double"]},
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_file_written_by_pyarrow(session, tmp_path, layout):
    table, plain, path = sample_table(), tmp_path / "plain.parquet", tmp_path / "t.parquet"
    pq.write_table(table, path, row_group_size=600, data_page_size=500, write_batch_size=100, **LAYOUTS[layout])
    pq.write_table(table, plain)
    # Spark 4's default. With that of 3.5, Spark reads the dates that no statistics show to be modern.
    session.set({f"spark.sql.parquet.{kind}RebaseModeInRead": "CORRECTED" for kind in ["datetime", "int96"]})
    # Spark itself cannot read every layout, so it gets the same values in the usual one.
    stock = session.stock.add_views({"t": plain})
    session.add_views({"t": path})
    for sql in ["SELECT * FROM t", "SELECT * FROM t WHERE flag AND text > 'é' AND id % 700 < 90"]:
        run = session.run(sql)
        assert_agree(stock.run(sql), run)
        assert run.metric("hostRows") == 0


def test_row_groups_are_skipped_by_their_statistics(session, tmp_path):
    pq.write_table(sample_table(), tmp_path / "t.parquet", row_group_size=100)
    run = assert_same(session.add_views({"t": tmp_path}), "SELECT * FROM t WHERE id BETWEEN 299 AND 400")
    assert run.metric("skippedRowGroups") == 12


def test_each_row_group_is_read_by_one_split(session, tmp_path):
    pq.write_table(sample_table(), tmp_path / "t.parquet", row_group_size=100)
    session.set({"spark.sql.files.maxPartitionBytes": "7k"}).add_views({"t": tmp_path})
    assert len(assert_same(session, "SELECT id FROM t").rows) == ROWS


@pytest.mark.parametrize("adaptive", [True, False])
def test_dynamic_partition_pruning_reads_only_matching_files(session, tmp_path, adaptive):
    facts = pa.table({"amount": range(1000), "shop": pa.array([row % 10 for row in range(1000)], pa.int32())})
    pq.write_to_dataset(facts, tmp_path / "facts", partition_cols=["shop"])
    shops = pa.table({"shop": pa.array(range(10), pa.int32()), "city": ["Oslo"] * 2 + ["Lima"] * 8})
    pq.write_table(shops, tmp_path / "shops.parquet")
    session.set({"spark.sql.adaptive.enabled": adaptive})
    session.add_views({"facts": tmp_path / "facts", "shops": tmp_path / "shops.parquet"})
    sql = "SELECT sum(amount) FROM facts JOIN shops USING (shop) WHERE city = 'Oslo'"
    run = session.run(sql)
    # Without adaptive execution, Spark makes the filter's broadcast after all rules have run.
    assert_agree(session.stock.run(sql), run, native=adaptive)
    [scan] = [node for node in run.nodes if node.name == "StokerScan" and "amount" in node.text]
    assert scan.metrics["numFiles"] == 2


ALL_OF_IT = "SELECT max(hash(*)) FROM t"
DAMAGE = {
    "cut in half": lambda data: data[: len(data) // 2],
    "last byte lost": lambda data: data[:-1],
    "first half lost": lambda data: data[len(data) // 2 :],
    "not parquet": lambda data: b"id,text\n1,a\n",
    "footer length": lambda data: data[:-8] + b"\xff\xff\xff\x7f" + data[-4:],
    "footer zeroed": lambda data: data[:-2000] + bytes(1992) + data[-8:],
    "pages overwritten": lambda data: data[:4] + b"\xff" * 3000 + data[3004:],
}


@pytest.fixture
def read_damaged(session, tmp_path):
    """Reads the sample file after a function has changed its bytes."""
    path = tmp_path / "damaged.parquet"
    pq.write_table(
        sample_table(), path, compression="none", data_page_size=500, write_batch_size=100, store_schema=False
    )
    intact, schema = path.read_bytes(), session.java.read().parquet(str(path)).schema()

    def read(damage):
        path.write_bytes(damage(intact))
        session.java.read().schema(schema).parquet(str(path)).createOrReplaceTempView("t")
        return session.run(ALL_OF_IT)

    return read


def is_explained(session, failure):
    """Spark's reader gets the footers that the engine cannot read, and in Spark 3 it does not name the file."""
    if "damaged.parquet" in failure.message:
        return True
    return SPARK_RELEASE < (4,) and session.set({}).stock.run(ALL_OF_IT).failure.error_class == failure.error_class


@pytest.mark.parametrize("damage", DAMAGE)
def test_error_names_the_damaged_file(spark, session, read_damaged, damage):
    failure = read_damaged(DAMAGE[damage]).failure
    assert is_explained(session, failure), failure
    assert_all_released(spark)


def test_random_damage_never_crashes_the_jvm(session, read_damaged):
    generator = random.Random(2)

    def scribble(data):
        changed = bytearray(data)
        region = generator.choice([len(data), 3000])
        for _ in range(6):
            changed[-1 - generator.randrange(region)] = generator.randrange(256)
        return changed

    failures = [
        (failure, is_explained(session, failure)) for _ in range(40) if (failure := read_damaged(scribble).failure)
    ]
    assert failures
    assert [failure for failure, explained in failures if not explained] == []
    assert "StokerScan" in read_damaged(bytes).node_names


def test_checksum_file_beside_the_data_is_verified(session, tmp_path):
    session.execute(
        f"INSERT OVERWRITE DIRECTORY '{tmp_path}' USING parquet SELECT xxhash64(id) FROM range(0, 999, 1, 1)"
    )
    [path] = tmp_path.glob("part-*.parquet")
    session.add_views({"t": tmp_path})
    data = bytearray(path.read_bytes())
    data[4000] ^= 1
    path.write_bytes(data)
    message = session.run("SELECT * FROM t").failure.message
    assert "Checksum error" in message
    assert path.name in message
