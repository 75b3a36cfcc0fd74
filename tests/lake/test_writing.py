"""Native writes, held against Iceberg's own writers on a twin table."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pyarrow.parquet as pq
import pytest

from tests.formats.tables import data_files, is_stokers, random_table
from tests.harness.checks import SPARK_RELEASE, assert_agree, assert_native
from tests.harness.jvm import Spark
from tests.lake.tables import MERGE_ON_READ, SALES, create, new_name, python_table, settings_for

pytestmark = pytest.mark.needs_spark(3, 5)

FORMATS = pytest.mark.parametrize("form", ["parquet", "orc"])
MODES = pytest.mark.parametrize("mode", [{}, MERGE_ON_READ], ids=["copy-on-write", "merge-on-read"])
METRICS = ["value_counts", "null_value_counts", "nan_value_counts", "lower_bounds", "upper_bounds"]

CHANGES = "(SELECT id * 3 AS id, 'new ' || id AS item FROM range(0, 400, 1, 2))"
MERGE = f"""
MERGE INTO {{table}} t USING {CHANGES} s ON t.id = s.id
WHEN MATCHED AND t.shop = 1 THEN DELETE
WHEN MATCHED AND t.item > 'item 2' THEN UPDATE SET item = s.item, shop = t.shop + 1
WHEN NOT MATCHED AND s.id % 2 = 0 THEN INSERT (id, shop, item, price, sold) VALUES (s.id, 0, s.item, 1, NULL)
WHEN NOT MATCHED BY SOURCE AND t.id % 10 = 0 THEN UPDATE SET price = price * 2"""


class Twins:
    """Stock Spark writes the first, and Stoker the second."""

    def __init__(self, session, query, clauses="", **properties):
        self.session = session
        self.names = [create(session.stock, f"SELECT * FROM ({query}) LIMIT 0", clauses, **properties) for _ in "ab"]
        self.change(f"INSERT INTO {{table}} {query}")

    def change(self, statement):
        self.session.stock.execute(statement.format(table=self.names[0]))
        run = self.session.run(statement.format(table=self.names[1]))
        assert_native(run)
        return run

    def agree(self, query="SELECT * FROM {table}"):
        """As stock Spark reads both."""
        expected, actual = (self.session.stock.run(query.format(table=name)) for name in self.names)
        assert_agree(expected, actual, native=False)
        return actual.rows

    def files(self):
        return data_files(self.session.spark.lake / "db" / self.names[1].split(".")[-1] / "data")


def metrics_of(table):
    maps = [f"sort_array(map_entries({name}))" for name in METRICS]
    return f"SELECT record_count, sort_order_id, {', '.join(maps)} FROM {table}.files"


@FORMATS
@pytest.mark.parametrize("depth", [0, 3])
def test_files_and_their_metrics_are_icebergs(session, tmp_path, form, depth):
    pq.write_table(random_table(5, 900, depth), tmp_path / "random.parquet")
    session.add_views({"source": tmp_path / "random.parquet"})
    twins = Twins(session, "SELECT * FROM source", **{"write.format.default": form})
    assert len(twins.agree()) == 900
    assert [is_stokers(path) for path in twins.files()] == [True]
    if depth == 0:
        twins.agree(metrics_of("{table}"))
    theirs, ours = (python_table(session.spark.lake, name).scan().to_arrow() for name in twins.names)
    assert ours.equals(theirs)


@FORMATS
def test_odd_values_have_exact_metrics(session, form):
    rows = """VALUES
      (double('nan'), float('nan'), 0d, timestamp'1969-07-20 20:17:40.000007', date'1200-01-01', 'b'),
      (-2.5d, NULL, 1d, timestamp'1500-01-01 01:02:03.456789', date'2020-01-01', repeat('é', 40)),
      (-0d, NULL, NULL, NULL, NULL, '')
      t(d, f, zero, at, day, `odd name`)"""
    query = f"SELECT /*+ REPARTITION(1) */ *, CAST(at AS timestamp_ntz) wall FROM {rows}"
    twins = Twins(session, query, **{"write.format.default": form, "write.metadata.metrics.column.f": "counts"})
    twins.agree()
    twins.agree(metrics_of("{table}"))
    twins.agree("SELECT min(zero), min(at), max(at), max(wall), min(day) FROM {table}")


def test_row_group_without_bounds_hides_no_row(session):
    query = "SELECT id, if(id = 19999, repeat('z', 5000), 'a' || id) AS text FROM range(0, 20000, 1, 1)"
    twins = Twins(session, query, **{"write.parquet.row-group-size-bytes": 1000})
    assert pq.ParquetFile(twins.files()[0]).num_row_groups > 1
    assert twins.agree("SELECT id FROM {table} WHERE text > 'y'") == [[19999]]


@pytest.mark.parametrize(
    "fields",
    [
        "shop, months(sold)",
        "bucket(3, item), truncate(700, id), days(sold)",
        "truncate(6, item), bucket(2, price), years(sold)",
        "truncate(90000000, price), hours(s.at), s.flag",
    ],
)
def test_rows_go_to_icebergs_partitions(session, fields):
    query = f"""SELECT id - 600 AS id, shop, item, price - 50 AS price, sold,
      named_struct('flag', id > 5, 'at', timestamp_micros(id % 3 * 3600000000 - 1)) s
      FROM ({SALES.format(rows=1200)})"""
    twins = Twins(session, query, f"PARTITIONED BY ({fields})")
    twins.agree("SELECT *, _partition, regexp_extract(_file, '/data/(.*)/', 1) FROM {table}")
    twins.agree("SELECT partition, record_count FROM {table}.files")


def test_sorted_table_keeps_its_order(session):
    twins = Twins(session, SALES.format(rows=10), "PARTITIONED BY (shop)")
    for name in twins.names:
        session.execute(f"ALTER TABLE {name} WRITE DISTRIBUTED BY PARTITION LOCALLY ORDERED BY id DESC")
    twins.change(f"INSERT OVERWRITE {{table}} {SALES.format(rows=2000)}")
    twins.agree("SELECT id, _pos FROM {table}")
    assert {order for (order,) in twins.agree("SELECT sort_order_id FROM {table}.files")} == {1}


@FORMATS
def test_files_have_about_the_target_size(session, form):
    query = "SELECT id, sha1(string(id)) AS text FROM range(0, 200000, 1, 1)"
    table = create(session, query, **{"write.format.default": form, "write.target-file-size-bytes": 1000000})
    sizes = sorted(size for (size,) in session.run(f"SELECT file_size_in_bytes FROM {table}.files").rows)
    assert 900000 < sizes[1] <= sizes[-1] < 1200000
    assert session.stock.run(f"SELECT count(DISTINCT text) FROM {table}").rows == [[200000]]


@MODES
@pytest.mark.parametrize(("version", "clauses"), [(2, ""), (2, "PARTITIONED BY (shop)"), (3, "PARTITIONED BY (shop)")])
def test_merge_update_and_delete(session, mode, version, clauses):
    twins = Twins(session, SALES.format(rows=1000), clauses, **mode, **{"format-version": version})
    assert "StokerMergeRows" in twins.change(MERGE).node_names
    twins.agree()
    twins.change("UPDATE {table} SET item = upper(item), shop = 3 WHERE id % 9 = 0")
    if not mode:
        twins.change("DELETE FROM {table} WHERE id IN (SELECT id * 7 FROM range(40))")
    twins.agree()
    counts = "filter(map_entries(summary), e -> e.key LIKE 'spark.merge-into%' OR e.key LIKE 'total-records')"
    summaries = twins.agree(f"SELECT operation, sort_array({counts}) FROM {{table}}.snapshots")
    assert SPARK_RELEASE < (4, 1) or "num-target-rows-matched-updated" in str(summaries)
    if version == 3:
        twins.agree("SELECT id, _last_updated_sequence_number, _row_id < 1000 FROM {table}")
    theirs, ours = (python_table(session.spark.lake, name).scan().to_arrow().sort_by("id") for name in twins.names)
    assert ours.equals(theirs)


@MODES
def test_failed_merge_raises_sparks_error_and_leaves_nothing(session, mode):
    table = create(session, SALES.format(rows=300), **mode)
    folder = session.spark.lake / "db" / table.split(".")[-1]
    before = data_files(folder)
    session.set({"spark.sql.ansi.enabled": True})
    for source, value, error in [
        ("id div 2", "1", "MERGE_CARDINALITY_VIOLATION"),
        ("id", "1 / (t.id - 7)", "CAST_OVERFLOW_IN_TABLE_INSERT"),
        ("id", "if(t.id = 7, raise_error('refused'), price)", "refused"),
    ]:
        merge = f"""MERGE INTO {table} t USING (SELECT {source} AS id FROM range(99)) s ON t.id = s.id
          WHEN MATCHED THEN UPDATE SET price = {value}"""
        failures = [side.run(merge).failure for side in (session, session.stock)]
        assert [error in failure.message for failure in failures] == [True, True]
    assert session.run(f"SELECT count(*), count(DISTINCT _file) FROM {table} WHERE price = id % 1000 / 8").rows == [
        [300, 2]
    ]
    assert [path for path in data_files(folder) if "metadata" in path.parts] == [
        path for path in before if "metadata" in path.parts
    ]


def test_failed_task_deletes_its_files(session):
    table = create(session, "SELECT 1L AS id LIMIT 0", **{"write.target-file-size-bytes": 1000})
    run = session.run(f"INSERT INTO {table} SELECT if(id < 50000, id, raise_error('no')) FROM range(0, 60000, 1, 1)")
    assert "no" in run.failure.message
    folder = session.spark.lake / "db" / table.split(".")[-1] / "data"
    assert (folder.exists(), data_files(folder)) == (True, [])


def test_null_in_a_required_column_is_refused(session):
    table = new_name()
    session.execute(f"CREATE TABLE {table} (id long NOT NULL) USING iceberg")
    assert_native(session.run(f"INSERT INTO {table} SELECT nullif(id, 9) FROM range(5)"))
    stock, native = (
        side.run(f"INSERT INTO {table} SELECT nullif(id, 3) FROM range(5)") for side in (session.stock, session)
    )
    assert native.failure.error_class == stock.failure.error_class
    assert session.run(f"SELECT count(*) FROM {table}").rows == [[5]]


@pytest.mark.parametrize("is_adaptive", [True, False])
def test_overwrites_and_empty_writes(session, is_adaptive):
    session.set({"spark.sql.adaptive.enabled": is_adaptive, "spark.sql.sources.partitionOverwriteMode": "dynamic"})
    twins = Twins(session, SALES.format(rows=100), "PARTITIONED BY (shop)", **MERGE_ON_READ)
    twins.change(f"INSERT OVERWRITE {{table}} {SALES.format(rows=3)}")
    twins.change("INSERT INTO {table} SELECT * FROM {table} WHERE id < 0")
    twins.change("UPDATE {table} SET id = 0 WHERE id < 0")
    assert len(twins.agree()) == 59


def test_compaction_is_native(session):
    table = create(session.stock, SALES.format(rows=500), **MERGE_ON_READ)
    session.execute(f"DELETE FROM {table} WHERE id % 5 = 0")
    before = session.stock.run(f"SELECT * FROM {table}")
    options = "strategy => 'sort', sort_order => 'item', options => map('rewrite-all', 'true')"
    session.execute(f"CALL lake.system.rewrite_data_files(table => '{table}', {options})")
    assert_agree(before, session.stock.run(f"SELECT * FROM {table}"), native=False)
    files = session.run(f"SELECT file_path FROM {table}.data_files").rows
    assert [pq.ParquetFile(path.removeprefix("file:")).metadata.created_by.count("Stoker") for (path,) in files] == [1]


@pytest.mark.parametrize(
    ("properties", "reason"),
    [
        ({"write.format.default": "avro"}, "Stoker does not write avro files"),
        ({"write.parquet.bloom-filter-enabled.column.id": "true"}, "bloom-filter-enabled.column.id is set"),
    ],
)
def test_write_that_the_engine_cannot_do_is_icebergs(session, properties, reason):
    table = create(session, "SELECT id FROM range(10)", **properties)
    assert reason in session.explain(f"INSERT INTO {table} SELECT id FROM range(10)")
    assert session.run(f"SELECT sum(id) FROM {table}").rows == [[45]]


@MODES
def test_of_conflicting_writers_some_fail_and_no_update_is_lost(session, mode):
    table = create(session, "SELECT id, 0 AS hits FROM range(0, 50, 1, 1)", **mode)
    together = threading.Barrier(3)

    def count_hit(_):
        own = session.spark.session()
        together.wait()
        return own.run(f"UPDATE {table} SET hits = hits + 1 WHERE id < 10").failure

    with ThreadPoolExecutor(3) as threads:
        failures = [failure for failure in threads.map(count_hit, range(6)) if failure]
    assert 0 < len(failures) < 6
    assert {failure.error_class for failure in failures} == {"org.apache.iceberg.exceptions.ValidationException"}
    assert session.run(f"SELECT count(*), sum(hits) FROM {table}").rows == [[50, 10 * (6 - len(failures))]]


@pytest.mark.long
def test_executors_of_their_own_with_little_memory(tmp_path):
    cluster = {
        "spark.master": "local-cluster[2,1,1024]",
        "spark.executor.memory": "600m",
        "spark.stoker.memory.limit": "48m",
    }
    with Spark(tmp_path, settings_for(tmp_path / "lake") | cluster) as spark:
        session = spark.session({"spark.sql.autoBroadcastJoinThreshold": -1})
        query = "SELECT id, int(id % 300) AS shop, sha1(string(id)) AS item FROM range(0, 4000000, 1, 2)"
        table = create(session, query, "PARTITIONED BY (bucket(40, shop))", **MERGE_ON_READ, **{"format-version": 3})
        for mode in ["merge-on-read", "copy-on-write"]:
            session.execute(f"ALTER TABLE {table} SET TBLPROPERTIES ('write.merge.mode' = '{mode}')")
            run = session.run(f"""MERGE INTO {table} t USING (SELECT id * 3 AS id FROM range(2000000)) s ON t.id = s.id
              WHEN MATCHED THEN UPDATE SET shop = shop + 1000
              WHEN NOT MATCHED THEN INSERT (id, shop) VALUES (s.id, 1000)""")
            assert_native(run)
        assert run.metric("heapSpillSize") + run.metric("spillSize") > 0
        counts = session.stock.run(f"SELECT count(*), count(DISTINCT id), count_if(shop >= 2000) FROM {table}")
        assert counts.rows == [[4666666, 4666666, 2000000]]
