"""Reads and runs the files of tests/sql. docs/testing.md gives their format."""

import re
import textwrap
from dataclasses import dataclass, replace

from py4j.protocol import Py4JError

from tests.harness.checks import SPARK_RELEASE, Expectation, check
from tests.harness.session import ANSI, ENABLED

QUERY = re.compile(r"\(|(SELECT|WITH|VALUES|FROM|TABLE)\b", re.IGNORECASE)
FLAGS = {"approximate", "bridged", "in order", "never raises", "no host rows"}
ERRORS = {"raises", "raises with ANSI"}
LISTS = {"left to Spark", "plan has"}
ANSI_MODES = {"only with ANSI on": (True,), "only with ANSI off": (False,)}


@dataclass(frozen=True)
class Statement:
    line: int
    sql: str
    expectation: Expectation | None  # None for set-up.
    needs: tuple = ()


def parse(text):
    statements, lines, expectation, in_sentence = [], [], Expectation(), False
    for number, line in enumerate(text.split("\n"), 1):
        line = line.rstrip()
        if lines or (line and not line.lstrip().startswith("--")):
            lines.append(line)
            if line.endswith(";") and not line.lstrip().startswith("--"):
                statements.append(_statement(number - len(lines) + 1, "\n".join(lines)[:-1].strip(), expectation))
                lines, expectation, in_sentence = [], Expectation(), False
            continue
        comment = line.strip().removeprefix("--").strip()
        if directed := _with_directive(expectation, comment):
            expectation, in_sentence = directed, False
        elif comment[:1].islower() and not in_sentence:
            raise ValueError(f"line {number}: '{comment}' is not a directive; a comment starts with a capital")
        else:
            in_sentence = bool(comment) and not comment.endswith(".")
    if lines:
        raise ValueError("the last statement does not end in a semicolon")
    return statements


def _statement(line, sql, expectation):
    if QUERY.match(sql):
        return Statement(line, sql, expectation, expectation.needs)
    if expectation != Expectation(needs=expectation.needs):
        raise ValueError(f"line {line}: only a query takes directives")
    return Statement(line, sql, None, expectation.needs)


def _with_directive(expectation, comment):
    name, _, argument = (part.strip() for part in comment.partition(":"))
    key = name.lower().replace(" ", "_")
    if comment in FLAGS:
        return replace(expectation, **{key: True})
    if comment in ANSI_MODES:
        return replace(expectation, ansi_modes=ANSI_MODES[comment])
    if release := re.fullmatch(r"(needs|changes in|differs before) Spark ([\d.]+)", comment):
        return replace(expectation, **{release[1].replace(" ", "_"): tuple(map(int, release[2].split(".")))})
    if name in ERRORS:
        return replace(expectation, **{key: argument})
    if name in LISTS and argument:
        return replace(expectation, **{key: (*getattr(expectation, key), argument)})
    return None


def for_this_release(text):
    """Spark 3.3 has only timestamps with a zone."""
    return text if SPARK_RELEASE >= (3, 4) else re.sub(r"(?i)(?<=timestamp)_[ln]tz", "", text)


def run_file(spark, path):
    """A report on each query that fails. Stock Spark runs the set-up, in a database of the file's own."""
    statements = parse(for_this_release(path.read_text(encoding="utf-8")))
    assert any(statement.expectation for statement in statements), f"{path.name} has no query"
    session = spark.session({ENABLED: False, ANSI: False})
    session.execute(f"CREATE DATABASE `{path.stem}`")
    session.execute(f"USE `{path.stem}`")
    reports = []
    for statement in statements:
        try:
            problems, can_go_on = _run_statement(session, statement)
        except (Py4JError, ConnectionError) as error:
            problems, can_go_on = [f"the JVM failed: {error}\n{spark.log()[-3000:]}"], False
        if problems:
            details = textwrap.indent("\n".join(problems), "  ")
            reports.append(f"{path.name}:{statement.line}: {textwrap.shorten(statement.sql, 200)}\n{details}")
        if not can_go_on:
            break
    return reports


def _run_statement(session, statement):
    if statement.needs > SPARK_RELEASE:
        return [], True
    if statement.expectation:
        return check(session, statement.sql, statement.expectation)[0], True
    try:
        session.execute(statement.sql)
    except AssertionError as failure:
        return [str(failure)], False
    return [], True
