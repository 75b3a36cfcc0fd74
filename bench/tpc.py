"""Times a TPC suite on stock Spark, Stoker and DuckDB: the same files, cores and memory, in turns, query by query."""

import argparse
import os
import sys
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from bench import report
from bench.comparison import compare, total
from bench.sides import DUCKDB, LIMIT_SETTING, LIMITED, STOCK, STOKER, Setup, open_side
from bench.workload import BUILD, queries_of, tables_of


def setting(text: str) -> tuple[str, str]:
    key, separator, value = text.partition("=")
    if not separator:
        raise argparse.ArgumentTypeError(f"'{text}' is not KEY=VALUE")
    return key, value


def parse_arguments(suite: str, queries: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("--scale", type=float, default=1, help="about the gigabytes of raw data")
    parser.add_argument("--runs", type=int, default=3, help="timed runs of each query, of which the median counts")
    parser.add_argument("--cores", type=int, default=len(os.sched_getaffinity(0)), help="for each side")
    parser.add_argument("--memory", type=int, default=6, help="gigabytes for each side")
    parser.add_argument("--queries", nargs="+", choices=queries, default=queries, metavar="qN", help="which to run")
    parser.add_argument("--conf", type=setting, action="append", default=[], help="KEY=VALUE, for both Spark sides")
    parser.add_argument("--limit", metavar="SIZE", help=f"also time Stoker with this {LIMIT_SETTING}")
    parser.add_argument("--no-duckdb", action="store_true", help="leave DuckDB out")
    parser.add_argument("--chart", type=Path, default=BUILD / f"{suite}.png", help="where the chart goes")
    args = parser.parse_args()
    if min(args.scale, args.runs, args.cores, args.memory) <= 0:
        parser.error("--scale, --runs, --cores and --memory must be above 0")
    return args


def main(suite: str, title: str) -> None:
    queries = queries_of(suite)
    args = parse_arguments(suite, list(queries))
    setup = Setup(tables_of(suite, args.scale), args.cores, args.memory, dict(args.conf))
    names = [STOCK, STOKER] if args.no_duckdb else [STOCK, STOKER, DUCKDB]
    results = []
    with ExitStack() as stack:
        sides = {side: stack.enter_context(open_side(side, setup)) for side in names}
        if args.limit:
            limited = replace(setup, spark_conf=setup.spark_conf | {LIMIT_SETTING: args.limit})
            sides[LIMITED] = stack.enter_context(open_side(LIMITED, limited))
        print(report.header(list(sides)))
        for query in args.queries:
            results.append(compare(query, queries[query], sides, args.runs))
            print(report.line(results[-1]), flush=True)
    print(report.line(total(results)))
    report.draw(results, f"{title} at scale {args.scale:g} on {args.cores} cores", args.chart)
    print(f"The chart is in {args.chart}")
    if total(results).wrong_sides:
        sys.exit("Some answers differ from stock Spark's.")
