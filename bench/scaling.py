"""Times TPC-H on Stoker at two scales under one memory limit. DuckDB checks the answers."""

import argparse
import os
import sys
from contextlib import ExitStack
from dataclasses import dataclass

from bench.comparison import same_answer
from bench.memory import Query, ResidentSize
from bench.sides import DUCKDB, LIMIT_SETTING, STOKER, Setup, open_side
from bench.workload import queries_of, tables_of

HEAP_GB = 2
# So that all growth of the process is outside the heap.
TOUCHED_HEAP = {"spark.driver.extraJavaOptions": f"-Xms{HEAP_GB}g -XX:+AlwaysPreTouch"}


@dataclass(frozen=True)
class Cost:
    seconds: float
    peak_megabytes: float  # Over the resident size before the query.


def cost_of(sql: str, stoker: Query, duckdb: Query) -> Cost:
    if not same_answer(duckdb(sql).rows, stoker(sql).rows, is_exact=False):
        sys.exit(f"Stoker's answer differs from DuckDB's for:\n{sql}")
    resident = ResidentSize(stoker)
    resident.take_peak()
    idle = resident.now()
    return Cost(stoker(sql).seconds, resident.take_peak() - idle)


def print_line(name: str, small: Cost, large: Cost) -> None:
    times = f"{small.seconds:10.2f}{large.seconds:10.2f}{large.seconds / small.seconds:10.1f}"
    print(f"{name:<8}{times}{small.peak_megabytes:10.0f}{large.peak_megabytes:10.0f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("--scales", type=float, nargs=2, default=[1, 10], help="the small one and the large one")
    parser.add_argument("--limit", default="256m", help=LIMIT_SETTING)
    args = parser.parse_args()
    conf = TOUCHED_HEAP | {LIMIT_SETTING: args.limit}
    setups = [Setup(tables_of("tpch", scale), len(os.sched_getaffinity(0)), HEAP_GB, conf) for scale in args.scales]
    costs = []
    with ExitStack() as stack:
        pairs = [[stack.enter_context(open_side(side, setup)) for side in (STOKER, DUCKDB)] for setup in setups]
        print(f"{'query':<8}{'small s':>10}{'large s':>10}{'growth':>10}{'small MB':>10}{'large MB':>10}")
        for name, sql in queries_of("tpch").items():
            costs.append([cost_of(sql, stoker, duckdb) for stoker, duckdb in pairs])
            print_line(name, *costs[-1])
    totals = [
        Cost(sum(cost.seconds for cost in scale), max(cost.peak_megabytes for cost in scale))
        for scale in zip(*costs, strict=True)
    ]
    print_line("total", *totals)


if __name__ == "__main__":
    main()
