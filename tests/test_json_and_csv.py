"""Random documents and lines, some of them damaged, give Spark's answers."""

import random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.harness.checks import assert_same

ROWS = 1500
KEYS = ['"a"', '"b"', '"a"', '"🚀"', r'"\u0062"']
SCALARS = ["null", "true", "1", "-20", "300", "2.50", "1e21", '"x"', '""', '"[🚀"', r'"\"\n"', "[]", "{}"]
DAMAGE = [*"\"'\\,:[]{} \t\x00\x0c0-.eNt/", "", "", "null"]
PATHS = ["$", "$.a", "$.a.b", "$.b[1]", "$[0].a", "$[*]", "$.a[*]", "$[*].a", "$[*][*]", "$.a[*][*]", "$[*].a[*]"]
PATHS += ["$[0][*]", "$[*][0]", "$[*][0][*]", "$[*][*].a", "$[*][*][*]", "$[*].a[*][*]", "$[*][*].a[*]"]
SCHEMAS = [
    "a STRING, b INT",
    "a STRUCT<a: DOUBLE, b: STRING>, b ARRAY<STRING>",
    "ARRAY<STRUCT<a: DECIMAL(4, 1), b: STRUCT<a: TINYINT>>>",
    "MAP<STRING, STRUCT<a: BOOLEAN, b: FLOAT>>",
    "a ARRAY<STRUCT<a: INT>>, b MAP<STRING, STRING>",
]
CSV_PIECES = [*',,,,""\\ \t#a1-.ü\n', "12", "true", '"x"', r"\"", r"\\", '""']
CSV_OPTIONS = [
    "'sep', ','",
    "'escape', '\"', 'nullValue', 'a'",
    r"'sep', '\t', 'ignoreLeadingWhiteSpace', 'true', 'ignoreTrailingWhiteSpace', 'true'",
    "'sep', '.', 'ignoreLeadingWhiteSpace', 'false', 'ignoreTrailingWhiteSpace', 'false'",
]


def json_value(rng, depth):
    if rng.random() < depth * 0.25:
        return rng.choice(SCALARS)
    members = [json_value(rng, depth + 1) for _ in range(rng.randint(1, 3))]
    if rng.random() < 0.5:
        return "[" + ", ".join(members) + "]"
    return "{" + ",".join(f"{rng.choice(KEYS)}: {member}" for member in members) + "}"


def document(rng):
    text = json_value(rng, 0)
    if rng.random() < 0.1:
        text = text.replace('"', "'")
    if rng.random() < 0.3:
        position = rng.randrange(len(text))
        text = text[:position] + rng.choice(DAMAGE) + text[position + rng.randint(0, 1) :]
    return text


def csv_text(rng):
    return "".join(rng.choices(CSV_PIECES, k=rng.randint(0, 6)))


@pytest.fixture
def texts(session, tmp_path):
    rng = random.Random(20)
    rows = [{"id": row, "doc": document(rng), "line": csv_text(rng), "other": csv_text(rng)} for row in range(ROWS)]
    for row in rows:
        row["pair"] = {"line": row["line"], "other": row["other"] or None}
    pq.write_table(pa.Table.from_pylist(rows), tmp_path / "texts.parquet")
    return session.add_views({"texts": tmp_path / "texts.parquet"})


def check(session, expressions, most_host_rows):
    run = assert_same(session, f"SELECT id, doc, line, {', '.join(expressions)} FROM texts", ansi_modes=(True,))
    assert run.metric("hostRows") <= most_host_rows * ROWS * len(expressions)


def test_paths(texts):
    paths = [f"get_json_object(doc, '{path}')" for path in PATHS]
    check(texts, [*paths, "json_array_length(doc)", "json_object_keys(doc)", "json_tuple(doc, 'a', '🚀')"], 0.1)


@pytest.mark.needs_spark(3, 5)
def test_from_json(texts):
    check(texts, [f"from_json(doc, '{schema}')" for schema in SCHEMAS], 0.9)


def test_from_csv(texts):
    check(texts, [f"from_csv(line, 'a STRING, b STRING, c INT', map({options}))" for options in CSV_OPTIONS], 0.7)


def test_to_csv(texts):
    check(texts, [f"to_csv(pair, map({options}))" for options in [*CSV_OPTIONS, "'quoteAll', 'true'"]], 0.1)


def test_json_tuple_that_spark_runs_stays_a_generator(session, tmp_path):
    path = tmp_path / "documents.txt"
    path.write_text('{"a": 1}\n[]\n')
    sql = f"SELECT json_tuple(value, 'a', 'b'), input_file_name() FROM text.`{path}`"
    assert "Generate" in assert_same(session, sql, left_to_spark=("input_file_name needs",)).node_names
