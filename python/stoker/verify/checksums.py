"""Compares two sets of rows on the cluster, in any order."""

import re
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from pyspark.sql import Column, DataFrame, functions

from stoker.verify.verdicts import Example

MOST_EXAMPLES = 10
LONGEST_VALUE = 300

# Spark's hash tells all values of these types apart. It takes -0.0 for 0.0, and skips the nulls in an array.
WHOLLY_HASHED = re.compile(r"(tiny|small|big)?int|boolean|string|binary|date|timestamp\w*|decimal\(.*")
NOT_HASHED = re.compile(r"variant|geometry|geography")


def _hash_of(value: Column, kind: str) -> Column:
    parts = [value.isNull()]
    if not NOT_HASHED.search(kind):
        parts.append(value)
    if not WHOLLY_HASHED.fullmatch(kind):
        parts.append(value.cast("string"))
    return functions.xxhash64(*parts)


def _row_hash(columns: Sequence[int]) -> Column:
    return functions.xxhash64(functions.lit(0), *(f"hash{index}" for index in columns))


class Rows:
    """Columns go by their numbers, since any text can be a name."""

    def __init__(self, frame: DataFrame) -> None:
        self.columns = list(range(len(frame.columns)))
        numbered = frame.toDF(*(f"c{index}" for index in self.columns))
        hashes, texts = [], []
        for index, (name, kind) in enumerate(numbered.dtypes):
            text = functions.hex(name) if kind == "binary" else numbered[name].cast("string")
            hashes.append(_hash_of(numbered[name], kind).alias(f"hash{index}"))
            texts.append(text.substr(1, LONGEST_VALUE))
        self.hashed = numbered.select(*hashes, functions.array(*texts).alias("texts"))

    def checksums(self, groups: Sequence[Sequence[int]]) -> list[Any]:
        """The count, and then a sum over all rows for each group of columns."""
        sums = [functions.sum(_row_hash(group).cast("decimal(38,0)")) for group in groups]
        return list(self.hashed.agg(functions.count("*"), *sums).collect()[0])

    @cached_property
    def totals(self) -> list[Any]:
        return self.checksums([self.columns, *([index] for index in self.columns)])

    @property
    def count(self) -> int:
        return int(self.totals[0])


def differing_columns(left: Rows, right: Rows, among: Sequence[int]) -> list[int]:
    """Those without which the rows are equal."""
    if left.totals == right.totals:
        return []
    agreeing = [index for index in among if left.totals[2 + index] == right.totals[2 + index]]
    # A column may have the same values in other rows, as a rank has among ties.
    while left.checksums([agreeing]) != right.checksums([agreeing]) and agreeing:
        prefixes = [agreeing[: length + 1] for length in range(len(agreeing))]
        pairs = zip(left.checksums(prefixes)[1:], right.checksums(prefixes)[1:], strict=True)
        del agreeing[next(position for position, (one, other) in enumerate(pairs) if one != other)]
    return [index for index in among if index not in agreeing]


def unmatched_rows(
    expected: Rows, actual: Rows, compared: Sequence[int], differing: Sequence[int]
) -> tuple[int, int, list[Example]]:
    """How many rows only each side has, and some of them. Rows that agree in the other columns come together."""
    key = [index for index in compared if index not in differing]
    expected_rows, actual_rows = (
        rows.hashed.select(
            _row_hash(compared).alias("row"), _row_hash(key).alias("key"), "texts", functions.lit(sign).alias("sign")
        )
        for rows, sign in ((expected, -1), (actual, 1))
    )
    surplus = functions.col("surplus")
    unmatched = (
        expected_rows.union(actual_rows)
        .groupBy("key", "row")
        .agg(functions.sum("sign").alias("surplus"), functions.first("texts").alias("texts"))
        .where(surplus != 0)
    )
    sides = unmatched.groupBy(surplus > 0).agg(functions.sum(functions.abs(surplus))).collect()
    counts = {side[0]: side[1] for side in sides}
    firsts = [
        unmatched.where(side).orderBy("key", "texts").limit(MOST_EXAMPLES).collect()
        for side in (surplus < 0, surplus > 0)
    ]
    rows = sorted([*firsts[0], *firsts[1]], key=lambda row: row.key)
    return counts.get(False, 0), counts.get(True, 0), [Example(row.surplus > 0, row.texts) for row in rows]
