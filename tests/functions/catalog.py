"""Runs Spark's examples of each function from tables, and writes docs/functions.md from how they ran.

`.venv/bin/python -m tests.functions.catalog` writes the page.
"""

import re
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from tests.functions import examples
from tests.functions.fuzzer import start_spark
from tests.harness.checks import BRIDGE, PLUMBING
from tests.harness.differences import differences

PAGE = Path(__file__).resolve().parents[2] / "docs" / "functions.md"
PAGE_HEAD = Path(__file__).with_name("page_head.md")
NATIVE, BRIDGED, OPERATOR, CONSTANT, UNTRIED = "native", "bridged", "Spark operator", "constant", "no example"
INLINE_TABLE = re.compile(r"(?is)\bFROM\s+(VALUES\b.*?\s\w+\s*\([\w\s,]+\))(?=\s*(?:$|GROUP|WHERE|ORDER))")
NOT_IN_PARQUET = re.compile(r"void|interval(?! [ymdhs])|struct<>")


@dataclass
class Finding:
    statuses: list = field(default_factory=list)
    problems: list = field(default_factory=list)

    @property
    def status(self):
        counts = Counter(status for status in self.statuses if status != CONSTANT)
        if not counts:
            return CONSTANT if self.statuses else UNTRIED
        return NATIVE if 2 * counts[NATIVE] >= counts.total() else counts.most_common(1)[0][0]


class Survey:
    def __init__(self, spark, folder):
        self.spark = spark
        self.folder = folder
        self.analyzer = spark.gateway.jvm.org.stoker.tests.Analysis(spark.session().java)
        self.type_of = cache(self.analyzer.typeOf)

    def examine(self, number, function):
        session = self.spark.session({"spark.sql.adaptive.enabled": False, "spark.sql.shuffle.partitions": 1})
        finding = Finding()
        for index, statement in enumerate(examples.statements_of(session, function)):
            if statement.upper().startswith("SET"):
                session.execute(statement)
                continue
            queries = self._from_table(session, function, statement, self.folder / f"{number}-{index}")
            for query in queries:
                self._compare(session, query, finding, is_ordinary=query == queries[0])
        return finding

    def _from_table(self, session, function, statement, path):
        """The query with its first constant from a table, and with all of them that can be."""
        table = f"parquet.`{path}`"

        def stored(select):
            return not session.stock.run(f"INSERT OVERWRITE DIRECTORY '{path}' USING parquet {select}").failure

        if inline := INLINE_TABLE.search(statement):
            name = re.findall(r"(\w+)\s*\(", inline[1])[-1]
            is_stored = stored(f"SELECT /*+ COALESCE(1) */ * FROM {inline[1]}")
            return [statement.replace(inline[1], f"{table} AS {name}") if is_stored else statement]
        expression = examples.lone_expression(statement)
        if expression is None:
            return [statement]
        constants = examples.constants_in(expression, self.type_of, function)
        columns = {c: f"c{index}" for index, c in enumerate(constants) if not NOT_IN_PARQUET.search(c.type)}
        if not stored("SELECT " + ", ".join(["1 AS one", *(f"{c.text} AS {name}" for c, name in columns.items())])):
            return [statement]
        queries, fed = [], {}
        for constant, name in columns.items():
            query = f"SELECT {examples.replaced(expression, fed | {constant: name})} FROM {table}"
            if self.analyzer.accepts(session.java, query):
                fed[constant] = name
                queries.append(query)
        return list(dict.fromkeys([queries[0], queries[-1]])) if queries else [f"SELECT {expression} FROM {table}"]

    def _compare(self, session, query, finding, is_ordinary):
        stock = session.stock.run(query)
        if stock.failure and stock.failure.is_rejection:
            return
        run = session.run(query)
        found = differences(stock, run, approximate=bool(re.search(r"(?i)\bVALUES\b", query)))
        # Some examples give a random number, the time or an object's address.
        if found and not differences(stock, session.stock.run(query)):
            finding.problems.append(f"{query}: {found[0]}")
        if is_ordinary and not run.failure:
            finding.statuses.append(self._status(session, query, run))

    def _status(self, session, query, run):
        if self.analyzer.isFolded(session.java, query):
            return CONSTANT
        if any(not name.startswith("Stoker") and not PLUMBING.fullmatch(name) for name in run.node_names):
            return OPERATOR
        is_handed_back = any(node.metrics.get("hostRows") for node in run.nodes if node.name != "StokerScan")
        return BRIDGED if BRIDGE in run.plan or is_handed_back else NATIVE


def survey(spark, folder):
    """What was found, by function."""
    names = examples.function_names(spark.session())
    examiner = Survey(spark, folder)
    with ThreadPoolExecutor(3) as threads:
        return dict(zip(names, threads.map(examiner.examine, range(len(names)), names), strict=True))


def page(findings):
    counts = dict.fromkeys((NATIVE, BRIDGED, OPERATOR, CONSTANT, UNTRIED), 0)
    counts |= Counter(finding.status for finding in findings.values())
    escaped = {name: name.replace("|", r"\|") for name in findings}
    rows = [f"| `{escaped[name]}` | {finding.status} |\n" for name, finding in findings.items()]
    return PAGE_HEAD.read_text(encoding="utf-8").format_map(counts) + "".join(rows)


def main():
    with tempfile.TemporaryDirectory() as scratch, start_spark(Path(scratch)) as spark:
        findings = survey(spark, Path(scratch))
    PAGE.write_text(page(findings), encoding="utf-8")
    print(*(problem for finding in findings.values() for problem in finding.problems), sep="\n")


if __name__ == "__main__":
    main()
