"""Runs SQL statements from -e, from -f, from a pipe or from a prompt."""

import argparse
import sys
import time
from typing import TYPE_CHECKING

from stoker import results
from stoker.commands.options import add_sql_options, statements_of
from stoker.errors import StokerError
from stoker.progress import progress_bar
from stoker.script import STANDARD_INPUT, Statement
from stoker.session import open_session, running

if TYPE_CHECKING:
    from pyspark.sql import SparkSession


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_sql_options(parser)
    parser.add_argument("--format", choices=results.FORMATS, default="table", help="of the rows (default: table)")


def run(args: argparse.Namespace) -> None:
    is_typed = args.sql is None and args.file is None and sys.stdin.isatty()
    statements = [] if is_typed else statements_of(args)
    is_job = args.file is not None and args.file != STANDARD_INPUT
    # By these a policy knows the job.
    names = {"spark.app.name": args.file.stem, "spark.stoker.policy.job": str(args.file.absolute())} if is_job else {}
    with open_session(names | dict(args.conf), dict(args.define)) as session:
        for statement in statements:
            execute(session, statement, args.format)
        if is_typed:
            converse(session, args.format)


def execute(session: "SparkSession", statement: Statement, form: str) -> None:
    started = time.perf_counter()
    with running(session, statement), progress_bar(session):
        frame = session.sql(statement.sql)
        rows = results.fetch(frame, form) if frame.columns and not statement.is_assignment else None
    if rows is not None:
        results.show(frame, rows, form)
    if sys.stderr.isatty():
        count = "Done" if rows is None else f"{len(rows):,} {'row' if len(rows) == 1 else 'rows'}"
        print(f"{count} in {time.perf_counter() - started:.2f} s", file=sys.stderr)


def converse(session: "SparkSession", form: str) -> None:
    from stoker.prompt import typed_statements

    for statements in typed_statements(session):
        try:
            for statement in statements:
                execute(session, statement, form)
        except StokerError as error:
            print(error, file=sys.stderr)
        except KeyboardInterrupt:
            print("Cancelled", file=sys.stderr)
