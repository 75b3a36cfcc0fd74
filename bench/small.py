"""Times queries that take stock Spark about 100 ms, in which planning and starting tasks are nearly all the work."""

import argparse
import os
import sys

from bench import report
from bench.comparison import compare, total
from bench.sides import STOCK, STOKER, WRITE, Setup, open_side
from bench.workload import queries_of, tables_of

SCALE = 0.01
WARMING_ROUNDS = 5
QUERIES = {
    "constant": "SELECT 1",
    "range": "SELECT sum(id) FROM range(1000)",
    "first rows": "SELECT * FROM orders LIMIT 10",
    "look-up": "SELECT * FROM orders WHERE o_orderkey = 7",
    "count": "SELECT count(*) FROM lineitem",
    "top": "SELECT * FROM customer ORDER BY c_acctbal DESC, c_custkey LIMIT 10",
    "sort": "SELECT n_name FROM nation ORDER BY n_comment",
    "group": "SELECT c_mktsegment, avg(c_acctbal) FROM customer GROUP BY 1",
    "distinct": "SELECT count(DISTINCT o_custkey) FROM orders",
    "join": "SELECT n_name, r_name FROM nation JOIN region ON n_regionkey = r_regionkey",
    "three joins": "SELECT r_name, count(*) FROM orders, customer, nation, region "
    "WHERE o_custkey = c_custkey AND c_nationkey = n_nationkey AND n_regionkey = r_regionkey GROUP BY 1",
    "subquery": "SELECT s_name FROM supplier WHERE s_acctbal > (SELECT avg(s_acctbal) FROM supplier)",
    "window": "SELECT s_name, rank() OVER (PARTITION BY s_nationkey ORDER BY s_acctbal) FROM supplier",
    "functions": "SELECT upper(s_name), regexp_extract(s_phone, '^([0-9]+)'), round(s_acctbal) FROM supplier",
    "write": WRITE + "SELECT * FROM supplier",
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("--runs", type=int, default=21, help="timed runs of each query, of which the median counts")
    args = parser.parse_args()
    queries = QUERIES | {f"TPC-H {name}": queries_of("tpch")[name] for name in ("q6", "q11", "q14")}
    setup = Setup(tables_of("tpch", SCALE), len(os.sched_getaffinity(0)), 2)
    with open_side(STOCK, setup) as stock, open_side(STOKER, setup) as stoker:
        for sql in [*queries.values()] * WARMING_ROUNDS:
            stock(sql)
            stoker(sql)
        results = [compare(name, sql, {STOCK: stock, STOKER: stoker}, args.runs) for name, sql in queries.items()]
    print(report.header([STOCK, STOKER], unit="ms"))
    print("\n".join(report.line(result, unit="ms") for result in [*results, total(results)]))
    if total(results).wrong_sides:
        sys.exit("Some answers differ from stock Spark's.")


if __name__ == "__main__":
    main()
