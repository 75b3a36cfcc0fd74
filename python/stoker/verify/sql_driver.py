"""The application that runs a job of SQL. Its arguments are the job, a file for an error, and KEY=VALUE variables."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from stoker.errors import StokerError
from stoker.script import read_statements
from stoker.session import running

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession

# Like any path, it is redirected to the scratch folder.
RESULTS = "/stoker-results/"


def _save(result: "DataFrame", name: str) -> None:
    numbered = result.toDF(*(f"c{index}" for index in range(len(result.columns))))
    folded = [title.lower() for title in result.columns]
    columns = []
    for index, (title, kind) in enumerate(result.dtypes):
        is_storable = "void" not in kind and "interval" not in kind
        unique = title if title and folded.count(title.lower()) == 1 else f"{title} ({index + 1})"
        columns.append((numbered[index] if is_storable else numbered[index].cast("string")).alias(unique))
    numbered.select(*columns).write.parquet(f"file:{RESULTS}{name}")


def _run(session: "SparkSession", file: Path) -> None:
    jvm: Any = session._jvm
    statements = read_statements(file)
    preflight = jvm.org.apache.spark.sql.execution.stoker.verify.Preflight(session._jsparkSession)
    are_queries = []
    for statement in statements:
        with running(session, statement, warns=False):
            are_queries.append(preflight.check(statement.sql, statement.place))
    for statement, is_query in zip(statements, are_queries, strict=True):
        with running(session, statement):
            result = session.sql(statement.sql)
            if is_query:
                _save(result, f"statement {statement.number}")


def main(file: str, error_file: str, *variables: str) -> None:
    from pyspark.sql import SparkSession

    with SparkSession.Builder().getOrCreate() as session:
        session._jvm.System.setProperty("derby.stream.error.field", "java.lang.System.err")  # type: ignore[union-attr]
        for variable in variables:
            session.conf.set(*variable.split("=", 1))
        try:
            _run(session, Path(file))
        except StokerError as error:
            Path(error_file).write_text(str(error), encoding="utf-8")
            sys.exit(1)


if __name__ == "__main__":
    main(*sys.argv[1:])
