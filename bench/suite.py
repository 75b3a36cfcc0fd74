"""Times a suite on stock Spark, Stoker and its peers: the same files, cores and memory, in turns, query by query."""

import argparse
import os
import shelve
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

from stoker.commands.options import setting

from bench import report
from bench.comparison import PEERS, compare, total
from bench.sides import BUILD, COMET, DUCKDB, LIMIT_SETTING, LIMITED, STOCK, STOKER, Run, Setup, open_side
from bench.workload import ETL, queries_of, tables_of


def parse_arguments(suite: str, queries: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("--scale", type=float, default=1, help="about the gigabytes of raw data")
    parser.add_argument("--runs", type=int, default=3, help="timed runs of each query, of which the median counts")
    parser.add_argument("--cores", type=int, default=len(os.sched_getaffinity(0)), help="for each side")
    parser.add_argument("--memory", type=int, default=6, help="gigabytes for each side")
    parser.add_argument("--queries", nargs="+", choices=queries, default=queries, metavar="NAME", help="which to run")
    parser.add_argument("--conf", type=setting, action="append", default=[], help="KEY=VALUE, for all Spark sides")
    parser.add_argument("--limit", metavar="SIZE", help=f"also time Stoker with this {LIMIT_SETTING}")
    parser.add_argument("--no-duckdb", action="store_true", help="leave DuckDB out")
    parser.add_argument("--no-comet", action="store_true", help="leave Comet out")
    parser.add_argument("--baseline", action="store_true", help="run only Stoker, against the others' latest runs")
    parser.add_argument("--chart", type=Path, default=BUILD / f"{suite}.png", help="where the chart goes")
    args = parser.parse_args()
    if min(args.scale, args.runs, args.cores, args.memory) <= 0:
        parser.error("--scale, --runs, --cores and --memory must be above 0")
    return args


@contextmanager
def open_recorded(side: str, setup: Setup, record: Path, replays: bool) -> Iterator[Callable[[str], Run]]:
    """Keeps the latest run of each query. If it `replays`, it starts the side only for a query that has none."""
    record.parent.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        latest: shelve.Shelf[Run] = stack.enter_context(shelve.open(str(record)))
        started: list[Callable[[str], Run]] = []
        repeated = set(latest) if replays else set()

        def run(sql: str) -> Run:
            if sql not in repeated:
                if not started:
                    started.append(stack.enter_context(open_side(side, setup)))
                latest[sql] = started[0](sql)
            return latest[sql]

        yield run


def main(suite: str, title: str) -> None:
    queries = queries_of(suite)
    args = parse_arguments(suite, list(queries))
    setup = Setup(tables_of(suite, args.scale), args.cores, args.memory, dict(args.conf))
    setups = {STOCK: setup, STOKER: setup}
    if args.limit:
        setups[LIMITED] = replace(setup, spark_conf=setup.spark_conf | {LIMIT_SETTING: args.limit})
    if not args.no_comet:
        setups[COMET] = setup
    # The jobs are in Spark's dialect.
    if not args.no_duckdb and suite != ETL:
        setups[DUCKDB] = setup
    results = []
    with ExitStack() as stack:
        sides = {}
        for side in setups:
            record = BUILD / "baselines" / f"{suite}-{args.scale:g}-{side}"
            replays = args.baseline and side not in (STOKER, LIMITED)
            sides[side] = stack.enter_context(open_recorded(side, setups[side], record, replays))
        print(report.header(list(sides)))
        for query in args.queries:
            results.append(compare(query, queries[query], sides, args.runs))
            print(report.line(results[-1]), flush=True)
    print(report.line(total(results)), report.costs(total(results)), sep="\n\n")
    report.draw(results, f"{title} at scale {args.scale:g} on {args.cores} cores", args.chart)
    print(f"The chart is in {args.chart}")
    if set(total(results).wrong_sides) - set(PEERS):
        sys.exit("Some of Stoker's answers differ from stock Spark's.")
