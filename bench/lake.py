"""Times TPC-H on Iceberg tables against plain Parquet, and MERGE against stock Spark."""

import argparse
import os
import statistics
import sys
import tempfile
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from stoker import jar_path
from stoker.lake import LAKE, lake_settings
from tabulate import tabulate

from bench.comparison import same_answer
from bench.sides import STOCK, STOKER, Run, Setup, open_side
from bench.workload import queries_of, tables_of

Side = Callable[[str], Run]

ORDERS = """SELECT id, pmod(xxhash64(id), 1000000) AS customer, date'2020-01-01' + int(id % 2000) AS day,
  CAST(pmod(xxhash64(id, {seed}), 10000000) / 100 AS decimal(12, 2)) AS total, int(id % 50) AS quantity,
  elt(int(pmod(id + {seed}, 3)) + 1, 'open', 'paid', 'shipped') AS state, 'order ' || hex(hash(id, {seed})) AS note
FROM range({range})"""
# Of the rows that change, nine in ten are updated, evenly over all files, and the others are new.
MERGE = """MERGE INTO {table} t USING lake.merge.changes s ON t.id = s.id
WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *"""


def open_lake(stack: ExitStack, side: str, args: argparse.Namespace, folder: str) -> Side:
    """Stock Spark has the plugin too, which gives it the same catalog, but with the engine off."""
    conf = lake_settings({LAKE: folder, "spark.jars": str(jar_path())})
    conf["spark.stoker.enabled"] = str(side == STOKER).lower()
    return stack.enter_context(open_side(STOKER, Setup({}, args.cores, args.memory, conf)))


def time_tpch(args: argparse.Namespace, folder: str) -> bool:
    with ExitStack() as stack:
        plain, iceberg = (open_lake(stack, STOKER, args, folder) for _ in range(2))
        for name, path in tables_of("tpch", args.scale).items():
            iceberg(f"CREATE TABLE lake.tpch.{name} USING iceberg AS SELECT * FROM parquet.`{path}`")
            files = path if args.generated_files else Path(folder, "tpch", name, "data")
            plain(f"CREATE TEMP VIEW {name} USING parquet OPTIONS (path '{files}')")
        iceberg("USE lake.tpch")
        rows, is_right = [], True
        for name, sql in queries_of("tpch").items():
            turns = [(plain(sql), iceberg(sql)) for _ in range(args.runs + 1)]
            is_right &= same_answer(turns[0][0].rows, turns[0][1].rows, is_exact=True)
            is_right &= "No operator is left to Spark" in iceberg(f"EXPLAIN {sql}").rows[0][0]
            as_parquet, as_iceberg = (statistics.median(turn[side].seconds for turn in turns[1:]) for side in (0, 1))
            rows.append((name, as_parquet, as_iceberg))
    rows.append(("total", sum(row[1] for row in rows), sum(row[2] for row in rows)))
    print(tabulate([(*row, row[2] / row[1]) for row in rows], ["", "Parquet", "Iceberg", "Ratio"], floatfmt=".2f"))
    return is_right


def time_merge(args: argparse.Namespace, folder: str) -> bool:
    lines, is_right = [], True
    with ExitStack() as stack:
        sides = {side: open_lake(stack, side, args, folder) for side in (STOCK, STOKER)}
        changes = ORDERS.format(seed=2, range=f"{args.rows // 10}, {args.rows * 11 // 10}, 10")
        sides[STOKER](f"CREATE TABLE lake.merge.changes USING iceberg AS {changes}")
        for mode in ("copy-on-write", "merge-on-read"):
            table, orders = f"lake.merge.{mode.replace('-', '_')}", ORDERS.format(seed=1, range=f"0, {args.rows}, 1, 8")
            sides[STOKER](
                f"CREATE TABLE {table} USING iceberg TBLPROPERTIES ('write.merge.mode' = '{mode}') AS {orders}"
            )
            [(first,)] = sides[STOKER](f"SELECT snapshot_id FROM {table}.snapshots").rows
            seconds: dict[str, list[float]] = {side: [] for side in sides}
            checksums = set()
            for _ in range(args.runs + 1):
                for side, run in sides.items():
                    seconds[side].append(run(MERGE.format(table=table)).seconds)
                    checksums.update(sides[STOCK](f"SELECT count(*), bit_xor(xxhash64(*)) FROM {table}").rows)
                    run(f"CALL lake.system.set_current_snapshot('{table}', {first})")
            is_right &= len(checksums) == 1
            stock, stoker = (statistics.median(times[1:]) for times in seconds.values())
            lines.append((mode, stock, stoker, stock / stoker))
    print(tabulate(lines, ["MERGE", STOCK, STOKER, "Times faster"], floatfmt=".2f"))
    return is_right


def main() -> None:
    parts = {"tpch": time_tpch, "merge": time_merge}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("--only", choices=parts, help="one of the two")
    parser.add_argument("--scale", type=float, default=5, help="of TPC-H")
    parser.add_argument("--generated-files", action="store_true", help="as plain Parquet, not the tables' own files")
    parser.add_argument("--rows", type=int, default=20_000_000, help="of the table that is merged into")
    parser.add_argument("--runs", type=int, default=3, help="timed runs, of which the median counts")
    parser.add_argument("--cores", type=int, default=len(os.sched_getaffinity(0)), help="for each side")
    parser.add_argument("--memory", type=int, default=6, help="gigabytes for each side")
    args = parser.parse_args()
    for name in [args.only] if args.only else parts:
        with tempfile.TemporaryDirectory() as folder:
            if not parts[name](args, folder):
                sys.exit("Some answers differ, or a query was not wholly native.")


if __name__ == "__main__":
    main()
