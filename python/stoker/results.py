"""Prints a query's rows. Spark turns the values into text, so that they read as in its own output."""

import csv
import sys
from typing import TYPE_CHECKING

from tabulate import tabulate

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

FORMATS = ("table", "csv", "json")

# A terminal would obey these.
CONTROL_CHARACTERS = {code: repr(chr(code))[1:-1] for code in (*range(0x20), *range(0x7F, 0xA0))}

Rows = list[tuple[str | None, ...]]


def fetch(frame: "DataFrame", form: str) -> Rows:
    from pyspark.sql import functions

    # Names may repeat, or have dots in them.
    numbered = frame.toDF(*(f"c{index}" for index in range(len(frame.columns))))
    if form == "json":
        named = (numbered[index].alias(name) for index, name in enumerate(frame.columns))
        texts = [functions.to_json(functions.struct(*named), {"ignoreNullFields": "false"})]
    else:
        texts = [
            functions.hex(name) if kind == "binary" else numbered[name].cast("string") for name, kind in numbered.dtypes
        ]
    return [tuple(row) for row in numbered.select(*texts).collect()]


def show(frame: "DataFrame", rows: Rows, form: str) -> None:
    if form == "json":
        sys.stdout.writelines(f"{document}\n" for (document,) in rows)
    elif form == "csv":
        csv.writer(sys.stdout, lineterminator="\n").writerows([frame.columns, *rows])
    else:
        print(_table(frame, rows))
    sys.stdout.flush()


def _table(frame: "DataFrame", rows: Rows) -> str:
    from pyspark.sql.types import NumericType

    # That of EXPLAIN or SHOW CREATE TABLE is a page of text.
    if frame.columns in (["plan"], ["createtab_stmt"]) and len(rows) == 1:
        return "\n".join(map(printable, str(rows[0][0]).splitlines()))
    sides = ["right" if isinstance(field.dataType, NumericType) else "left" for field in frame.schema]
    return tabulate(
        [[printable(value) for value in row] for row in rows],
        [printable(name) for name in frame.columns],
        tablefmt="psql",
        colalign=sides if rows else None,
        disable_numparse=True,
        preserve_whitespace=True,
    )


def printable(value: str | None) -> str:
    return "NULL" if value is None else value.translate(CONTROL_CHARACTERS)
