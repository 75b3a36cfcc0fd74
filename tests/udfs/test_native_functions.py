"""Functions of a user's shared library."""

import pytest
from py4j.protocol import Py4JJavaError

from tests.harness import spilling
from tests.harness.checks import assert_agree, assert_same
from tests.harness.differences import differences
from tests.udfs.libraries import EXAMPLE, PROBES, build_library

HIVE_SETTING = "spark.stoker.udf.hive"
WORD_COUNT = "org.stoker.tests.Functions$WordCount"
RECORD = """IF(id % 13 = 0, NULL, named_struct(
  'a', n > 4, 'b', tinyint(n), 'c', float(n / 3), 'd', CAST(n / 7 AS DECIMAL(9, 2)),
  'e', CAST(n * 123456789012345678901.5 AS DECIMAL(30, 4)), 'f', date_add('2020-01-01', n),
  'g', timestamp_seconds(n), 'h', binary(s), 'i', array(split(s, ' '), NULL, array()),
  'j', IF(n = 2, NULL, map('k' || id, n, 'l', 1)), 'k', make_dt_interval(n)))"""


@pytest.mark.parametrize(
    ("call", "builtin"),
    [
        ("id, word_count(s), WORD_COUNT(n)", "id, bigint(IF(s IS NULL, NULL, size(split(s, ' ')))), bigint(n * 0 + 1)"),
        (f"echo(1, {RECORD})", RECORD),
        ("round(geometric_mean(n + 1), 6), kept_bytes(s)", "round(exp(avg(ln(n + 1))), 6), sum(length(s))"),
        ("geometric_mean(n) FILTER (WHERE id < 0)", "avg(n) FILTER (WHERE id < 0)"),
        ("kept_bytes(DISTINCT string(n))", "count(DISTINCT n) + 1"),
        (
            "id, kept_bytes(string(id)) OVER (ORDER BY id ROWS 2 PRECEDING)",
            "id, sum(length(id)) OVER (ORDER BY id ROWS 2 PRECEDING)",
        ),
    ],
)
def test_function_gives_what_builtins_give_in_the_engine_and_in_spark(session, call, builtin):
    run = assert_same(session, f"SELECT {call} FROM t", never_raises=True, no_host_rows=True, ansi_modes=[False])
    assert_agree(session.stock.run(f"SELECT {builtin} FROM t"), run)


def test_either_half_of_an_aggregate_may_run_in_spark(session):
    sql = "SELECT g, kept_bytes(s) FROM {} GROUP BY g"
    expected = session.stock.run("SELECT g, sum(length(s)) FROM t GROUP BY g")
    rows = "(SELECT * FROM t WHERE input_file_name() <> '')"
    for run in [
        session.run(sql.format(rows)),
        session.variant({"spark.stoker.disable": "kept_bytes"}).run(sql.format("t")),
    ]:
        assert differences(expected, run) == []


def test_states_spill(session, large_table):
    session.set(spilling.SETTINGS).add_views({"large": large_table})
    sql = "SELECT sum(hash(*)) FROM (SELECT id % 999, {} FROM large GROUP BY 1)"
    run = spilling.run_cramped(session, sql.format("kept_bytes(text)"))
    assert_agree(session.stock.run(sql.format("sum(length(text))")), run)
    assert run.metric("spillSize", "StokerHashAggregate") > 0
    spilling.assert_all_released(session.spark)


@pytest.mark.parametrize(
    ("call", "name", "cause"),
    [
        ("only_even(id)", "only_even", "a number is odd"),
        ("geometric_mean(n - 5)", "geometric_mean", "a number is negative"),
        ("too_short(id)", "too_short", "its result has too few values"),
        ("mistyped(id)", "mistyped", "its result is not laid out as its type demands"),
    ],
)
def test_failure_names_the_function_and_the_cause(session, call, name, cause):
    message = assert_same(session, f"SELECT {call} FROM t", raises="FAILED_EXECUTE_UDF").failure.message
    assert name in message
    assert cause in message


def test_row_that_is_never_asked_for_does_not_fail(session):
    assert_same(session, "SELECT only_even(IF(id < 7, 0, 1)) FROM range(0, 10, 1, 1) LIMIT 7", never_raises=True)


@pytest.mark.needs_spark(3, 4)
def test_wrong_arguments_are_rejected(session):
    assert session.run("SELECT word_count(s, s) FROM t").failure.error_class.startswith("WRONG_NUM_ARGS")
    assert session.run("SELECT word_count(array(s)) FROM t").failure.error_class.startswith("DATATYPE_MISMATCH")


def test_hive_class_is_mapped_to_a_native_function(session):
    session.execute(f"CREATE TEMPORARY FUNCTION words AS '{WORD_COUNT}'")
    session.set({HIVE_SETTING: f" {WORD_COUNT} = word_count ,"})
    assert_same(session, "SELECT id, words(s) FROM t", no_host_rows=True, plan_has=["word_count("])
    assert_same(session, "SELECT id, words(double(n)) FROM t", bridged=True)
    assert (
        "which no library"
        in session.set({HIVE_SETTING: f"{WORD_COUNT}=typo"}).run("SELECT words(s) FROM t").failure.message
    )
    assert HIVE_SETTING in session.set({HIVE_SETTING: "word_count"}).run("SELECT words(s) FROM t").failure.message


def test_libraries_cannot_be_set_in_a_session(session):
    assert "spark.stoker.udf.libraries" in session.run("SET spark.stoker.udf.libraries=late.so").failure.message


def test_faulty_library_is_refused_by_name(spark, tmp_path):
    (tmp_path / "text.so").write_text("This is no library. " * 9)
    example = build_library(EXAMPLE, tmp_path / "first.so")
    faults = {
        (tmp_path / "missing.so",): "there is no such file",
        (tmp_path / "text.so",): "it does not load: invalid ELF header",
        (build_library(PROBES, tmp_path / "newer.so", "-DVERSION=7"),): "it was built for version 7",
        (build_library(PROBES, tmp_path / "other.so", "-Dstoker_udf_library=other"),): "it does not export",
        (build_library(PROBES, tmp_path / "typo.so", '-DODD_TYPE="bigit"'),): "only_even has 'bigit'",
        (
            example,
            build_library(EXAMPLE, tmp_path / "second.so", "-O0"),
        ): "there is a native function word_count already",
    }
    libraries = spark.packages.sql.execution.stoker.udf.UdfLibraries
    for paths, problem in faults.items():
        listed = spark.packages.api.python.PythonUtils.toSeq([str(path) for path in paths])
        with pytest.raises(Py4JJavaError) as refusal:
            libraries.register(listed, spark.context.hadoopConfiguration())
        assert f"names {paths[-1]}, but {problem}" in refusal.value.java_exception.getMessage()
