"""The harness fails what it should."""

import pytest

from tests.harness.differences import differences
from tests.harness.runs import Failure, Run
from tests.harness.sql_file import parse, run_file


def result(*rows, is_sorted=False):
    return Run(columns=["key", "value"], rows=list(rows), is_sorted=is_sorted)


def error(error_class):
    return Run(failure=Failure(error_class, "", is_rejection=False))


def test_a_difference_names_its_column_and_row():
    [found] = differences(result([1, 5.0], [2, 0.0]), result([2, -0.0], [1, 5.0]))
    assert "column 2 `value`, row 2: Spark gives 0.0, Stoker -0.0" in found


@pytest.mark.parametrize(
    ("expected", "actual"),
    [
        (result([1, 1], [1, 1], [2, 2]), result([1, 1], [2, 2], [2, 2])),
        (result([1, 1], [2, 2], is_sorted=True), result([2, 2], [1, 1])),
        (result([1, 1]), result([1, 1], [1, 1])),
        (result([1, 0.3]), result([1, 0.1 + 0.2])),
        (result(), error("DIVIDE_BY_ZERO")),
        (error("CAST_OVERFLOW"), error("DIVIDE_BY_ZERO")),
    ],
)
def test_results_differ(expected, actual):
    assert differences(expected, actual)


def test_approximate_allows_only_rounding():
    assert not differences(result([1, 0.3], [2, 1.0]), result([2, 1.0], [1, 0.1 + 0.2]), approximate=True)
    assert differences(result([1, 0.3]), result([1, 0.300001]), approximate=True)


@pytest.mark.parametrize("text", ["-- aproximate\nSELECT 1;", "-- raises\nSET a = b;", "SELECT 1"])
def test_a_malformed_file_is_refused(text):
    with pytest.raises(ValueError, match=r"directive|semicolon"):
        parse(text)


def test_values_arrive_without_loss(session):
    run = session.run("""
        SELECT DATE'0000-01-01', -0.0D, float('NaN'), string(X'FF'), 'é', 1.50, INTERVAL 2 MONTHS,
               make_interval(0, 1, 0, 2), map(1, array(2, NULL)), struct(NULL, true) ORDER BY 1""")
    expected = [-719528, -0.0, "NaN", {"bytes": "ff"}, "é", "1.50", 2, "1 months 2 days", [[1], [[2, None]]]]
    assert repr(run.rows) == repr([[*expected, [None, True]]])
    assert run.is_sorted


def test_every_failing_query_of_a_file_is_reported(spark, tmp_path):
    reasons = {
        "SELECT missing FROM range(3)": "Spark rejects",
        "SELECT 1 FROM VALUES (1)": "not wholly native",
        "SELECT raise_error(string(id)) IS NULL FROM range(3)": "no error is expected",
        "SELECT reflect('java.lang.Math', 'abs', id) FROM range(3)": "Spark evaluated jvm(",
        "SELECT java_method('java.util.UUID', 'randomUUID') FROM range(3)": "column 1",
        "-- raises\nSELECT id FROM range(3)": "an error is expected",
        "-- never raises\nSELECT 1 / id FROM range(3)": "no error is expected",
        "-- bridged\nSELECT id FROM range(3)": "no expression is bridged",
        "-- left to Spark: a whim\nSELECT id FROM range(3)": "does not give the reason",
        "-- plan has: StokerSort\nSELECT id FROM range(3)": "the plan lacks",
        "-- bridged\n-- no host rows\nSELECT reflect('java.lang.Math', 'abs', id) FROM range(3)": "handed 3 rows",
        "SET spark.stoker.disable = range;\nSELECT id FROM range(3)": "Spark ran Range",
    }
    path = tmp_path / "mistakes.sql"
    path.write_text("".join(f"{sql};\n" for sql in reasons))
    for report, reason in zip(run_file(spark, path), reasons.values(), strict=True):
        assert reason in report
