"""Reads Spark's event logs, and ranks the jobs by what Stoker would likely save."""

import argparse
import json
import sys
from dataclasses import asdict

from tabulate import tabulate

from stoker.commands.options import add_conf_option
from stoker.errors import StokerError
from stoker.history.advice import JobAdvice, SortAdvice, rank_jobs, rank_sort_columns
from stoker.history.application import Application, read_application
from stoker.history.logs import find_logs
from stoker.results import printable
from stoker.session import ALONE, open_session


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("logs", nargs="+", metavar="LOG", help="a log or a folder of logs, as a path or a Hadoop URL")
    parser.add_argument("--format", choices=("table", "json"), default="table", help="default: table")
    add_conf_option(parser)


def run(args: argparse.Namespace) -> None:
    applications = _read_all(args.logs, dict(args.conf))
    if not applications:
        raise StokerError("There is no event log there. Spark writes them with spark.eventLog.enabled=true")
    jobs, sorts = rank_jobs(applications), rank_sort_columns(applications)
    if args.format == "json":
        print(json.dumps({"jobs": list(map(vars, jobs)), "sort_columns": list(map(asdict, sorts))}, indent=2))
    else:
        _print_tables(jobs, sorts)


def _read_all(locations: list[str], settings: dict[str, str]) -> list[Application]:
    applications = []
    with open_session(ALONE | settings, {}) as session:
        logs = {log.path: log for location in locations for log in find_logs(session, location)}
        for path, log in logs.items():
            try:
                applications.append(read_application(log.lines()))
            except StokerError as error:
                print(f"{printable(path)} is left out: {error}", file=sys.stderr)
    return applications


def _blockers_of(job: JobAdvice) -> str:
    costliest_first = sorted(job.blocked_seconds.items(), key=lambda blocker: -blocker[1])
    return "; ".join(f"{reason} ({seconds:,.0f} s)" for reason, seconds in costliest_first)


def _print_tables(jobs: list[JobAdvice], sorts: list[SortAdvice]) -> None:
    rows = [[printable(job.name), job.runs, job.task_seconds, job.saved_seconds, _blockers_of(job)] for job in jobs]
    headers = ["Job", "Runs", "Task s", "Likely saving s", "Blockers, and the time of their stages"]
    print(tabulate(rows, headers, floatfmt=",.1f", disable_numparse=[0]))
    if sorts:
        rows = [[printable(sort.table), printable(sort.column), sort.task_seconds] for sort in sorts]
        headers = ["Table", "Worth sorting by", "Task s of the stages that filter by it"]
        print("\n" + tabulate(rows, headers, floatfmt=",.1f", disable_numparse=[0, 1]))
