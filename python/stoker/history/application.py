"""One run of a job as its events tell it: the stages, their time, and the plan nodes that ran in each."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from stoker.errors import StokerError

EVENT_NAME = re.compile(rb'\{"Event":"(?:[\w.]+\.)?SparkListener(\w+)"')
# Nearly all of a log is about tasks, and is not parsed.
WANTED = (b"ApplicationStart", b"StageCompleted", b"SQLExecutionStart", b"SQLAdaptiveExecutionUpdate")
RUN_TIME = "internal.metrics.executorRunTime"


@dataclass(frozen=True)
class Node:
    name: str
    location: str = ""
    pushed_filters: str = ""


@dataclass(frozen=True)
class Stage:
    task_seconds: float
    nodes: frozenset[Node]


@dataclass(frozen=True)
class Application:
    name: str
    stages: list[Stage]


def _metric_owners(plan: dict[str, Any], above: tuple[Node, ...] = ()) -> Iterator[tuple[int, tuple[Node, ...]]]:
    """A stage names only the metrics that it counted. A node that has none goes with the next below it that has."""
    metadata = plan.get("metadata", {})
    node = Node(plan["nodeName"].strip(), metadata.get("Location", ""), metadata.get("PushedFilters", ""))
    nodes = (*above, node)
    passed_on = () if plan["metrics"] else nodes
    for metric in plan["metrics"]:
        yield metric["accumulatorId"], nodes
    for child in plan["children"]:
        yield from _metric_owners(child, passed_on)


def _stage(info: dict[str, Any], owners: dict[int, tuple[Node, ...]]) -> Stage:
    counted = info["Accumulables"]
    milliseconds = sum(int(metric["Value"]) for metric in counted if metric.get("Name") == RUN_TIME)
    return Stage(milliseconds / 1000, frozenset(node for metric in counted for node in owners.get(metric["ID"], ())))


def _events(lines: Iterable[bytes]) -> Iterator[tuple[bytes, dict[str, Any]]]:
    for number, line in enumerate(lines, 1):
        kind = EVENT_NAME.match(line)
        if kind is None and number == 1:
            raise StokerError("it is not an event log")
        if kind is not None and kind[1] in WANTED:
            try:
                yield kind[1], json.loads(line)
            except ValueError:
                # The log of a job that is running, or was killed, may end inside a line.
                if line.endswith(b"\n"):
                    raise StokerError(f"line {number} is damaged") from None


def read_application(lines: Iterable[bytes]) -> Application:
    name = None
    owners: dict[int, tuple[Node, ...]] = {}
    stages = []
    for kind, event in _events(lines):
        if kind == b"ApplicationStart":
            name = event["App Name"]
        elif kind == b"StageCompleted":
            stages.append(event["Stage Info"])
        else:
            owners.update(_metric_owners(event["sparkPlanInfo"]))
    if name is None:
        raise StokerError("it has no start of an application")
    return Application(name, [_stage(info, owners) for info in stages])
