"""The verdict on one output."""

from collections.abc import Callable

from pyspark.sql import DataFrame

from stoker.verify.checksums import Rows, differing_columns, unmatched_rows
from stoker.verify.verdicts import DIFFERENT, INCONCLUSIVE, Comparison

# Two outputs of stock Spark, under different partitioning. It takes a run, so it is asked for only on a difference.
StockPair = Callable[[], tuple[DataFrame, DataFrame] | None]


def compare(result: Comparison, expected: DataFrame | None, actual: DataFrame | None, stock_pair: StockPair) -> None:
    if expected is None or actual is None:
        result.verdict, result.reason = DIFFERENT, f"only {'Stoker' if expected is None else result.expected} wrote it"
    elif expected.dtypes != actual.dtypes:
        schemas = f"{expected.schema.simpleString()} and {actual.schema.simpleString()}"
        result.verdict, result.reason = DIFFERENT, f"the columns are {schemas}"
    else:
        result.columns = actual.columns
        expected_rows, actual_rows = Rows(expected), Rows(actual)
        result.expected_rows, result.stoker_rows = expected_rows.count, actual_rows.count
        if expected_rows.totals != actual_rows.totals:
            _explain(result, expected_rows, actual_rows, _unstable_columns(actual, stock_pair()))


def _unstable_columns(like: DataFrame, stock: tuple[DataFrame, DataFrame] | None) -> list[int]:
    if stock is None or any(frame.dtypes != like.dtypes for frame in stock):
        return []
    first, second = map(Rows, stock)
    return differing_columns(first, second, first.columns)


def _explain(result: Comparison, expected: Rows, actual: Rows, unstable: list[int]) -> None:
    stable = [index for index in expected.columns if index not in unstable]
    wrong = differing_columns(expected, actual, stable)
    compared = stable if wrong else expected.columns
    differing = wrong or differing_columns(expected, actual, compared)
    result.verdict = DIFFERENT if wrong else INCONCLUSIVE
    result.differing_columns = [result.columns[index] for index in differing]
    result.unstable_columns = [result.columns[index] for index in unstable]
    result.only_expected_rows, result.only_stoker_rows, result.examples = unmatched_rows(
        expected, actual, compared, differing
    )
    if expected.count != actual.count:
        result.reason = f"{result.expected} has {expected.count:,} rows, and Stoker {actual.count:,}"
    else:
        result.reason = (
            f"{result.only_stoker_rows:,} of {actual.count:,} rows differ in {', '.join(result.differing_columns)}"
        )
    if unstable:
        result.reason += f". Spark differs from itself in {', '.join(result.unstable_columns)}"
