"""Runs a few TPC-H queries without and with Stoker, and shows a native plan. `make demo` runs this."""

import os
import sys

from bench import report
from bench.comparison import compare, total
from bench.sides import STOCK, STOKER, Setup, open_side
from bench.workload import queries_of, tables_of

SCALE = 1
QUERIES = ("q1", "q3", "q9", "q18")


def main() -> None:
    print(f"Generating TPC-H at scale {SCALE}, and starting Spark twice: as it is, and with Stoker.", flush=True)
    setup = Setup(tables_of("tpch", SCALE), cores=len(os.sched_getaffinity(0)), memory_gb=2)
    queries = queries_of("tpch")
    results = []
    with open_side(STOCK, setup) as stock, open_side(STOKER, setup) as stoker:
        print(f"\n{report.header([STOCK, STOKER])}")
        for query in QUERIES:
            results.append(compare(query, queries[query], {STOCK: stock, STOKER: stoker}, runs=1))
            print(report.line(results[-1]), flush=True)
        print(report.line(total(results)))
        explained: str = stoker(f"EXPLAIN {queries['q3']}").rows[0][0]
    print("\nThe native plan of q3:", explained.partition("(Stoker) ==")[2])
    if total(results).wrong_sides:
        sys.exit("The answers differ.")
    print("The answers match.")


if __name__ == "__main__":
    main()
