"""What Stoker would likely save each job, what stands in its way, and what to sort its tables by."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from stoker.history.application import Application, Node, Stage

# Near the least of the benchmarks' totals in docs/performance.md.
SPEED_UP = 4

OUTSIDE_SQL = "RDD code, outside Spark SQL"
BLOCKERS = {
    r"BatchEvalPython\w*": "Python UDFs that are not Arrow or pandas ones",
    r"(WindowIn|FlatMapCoGroupsIn|ArrowWindow)\w+": "Python functions over windows or cogroups",
    r"Scan ExistingRDD.*": "rows from an RDD or from Python",
    r"Scan (?!parquet|orc|csv|json|text|hive|In-memory|OneRowRelation)(\w+).*": r"scans of \1",
    r"BatchScan (?!parquet|orc|csv|json|text).*": "scans of a connector's tables",
    r"(Des|S)erialize(To|From)Object|Map(Elements|Partitions|Groups)|AppendColumns\w*|CoGroup": "Dataset lambdas",
    r"\w*ScriptTransformation": "TRANSFORM scripts",
    r"Execute InsertIntoHive\w+": "Hive's own writers",
    r"StateStore\w+|Streaming\w+|MicroBatchScan.*|EventTimeWatermark": "streaming",
}

# A sorted file can skip row groups for these, and not for a test of nulls or of a substring.
SKIPPING_FILTER = re.compile(
    r"\b(?:EqualTo|EqualNullSafe|In|(?:Greater|Less)Than(?:OrEqual)?|StringStartsWith)\(([^,]+),"
)
SORTABLE_SCAN = re.compile(r"Scan (?:parquet|orc) ?(.*)")
FIRST_PATH = re.compile(r"\[(?:file:)?([^,\]]+)")


@dataclass
class JobAdvice:
    name: str
    runs: int = 0
    task_seconds: float = 0
    saved_seconds: float = 0
    blocked_seconds: defaultdict[str, float] = field(default_factory=lambda: defaultdict(float))

    def add(self, stage: Stage) -> None:
        """A log has no time for each operator, so a stage with a blocker is taken to gain nothing."""
        self.task_seconds += stage.task_seconds
        blockers = set(filter(None, map(_blocker_of, stage.nodes))) if stage.nodes else {OUTSIDE_SQL}
        for blocker in blockers:
            self.blocked_seconds[blocker] += stage.task_seconds
        if not blockers and not any(node.name.startswith("Stoker") for node in stage.nodes):
            self.saved_seconds += stage.task_seconds * (1 - 1 / SPEED_UP)


@dataclass(frozen=True)
class SortAdvice:
    table: str
    column: str
    task_seconds: float  # Of the stages that filter the table by the column.


def _blocker_of(node: Node) -> str | None:
    for pattern, reason in BLOCKERS.items():
        if match := re.fullmatch(pattern, node.name):
            return match.expand(reason)
    return None


def rank_jobs(applications: Iterable[Application]) -> list[JobAdvice]:
    jobs: dict[str, JobAdvice] = {}
    for application in applications:
        job = jobs.setdefault(application.name, JobAdvice(application.name))
        job.runs += 1
        for stage in application.stages:
            job.add(stage)
    return sorted(jobs.values(), key=lambda job: (-job.saved_seconds, job.name))


def _filtered_columns(node: Node) -> set[tuple[str, str]]:
    scan, path = SORTABLE_SCAN.fullmatch(node.name), FIRST_PATH.search(node.location)
    if scan is None or path is None:
        return set()
    return {(scan[1] or path[1], column) for column in SKIPPING_FILTER.findall(node.pushed_filters)}


def rank_sort_columns(applications: Iterable[Application]) -> list[SortAdvice]:
    seconds: defaultdict[tuple[str, str], float] = defaultdict(float)
    for stage in (stage for application in applications for stage in application.stages):
        for place in set().union(*map(_filtered_columns, stage.nodes)):
            seconds[place] += stage.task_seconds
    return sorted((SortAdvice(*place, time) for place, time in seconds.items()), key=lambda sort: -sort.task_seconds)
