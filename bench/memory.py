"""Measures what spilling costs, and how closely the process's resident size follows Stoker's memory limit."""

import argparse
import re
import statistics
import sys
from collections.abc import Callable
from pathlib import Path

from bench.sides import LIMIT_SETTING, STOKER, Run, Setup, open_side

Query = Callable[[str], Run]

LIMIT_MB = 128
# One partition a core, so that each holds far more than the limit.
CONF = {
    "spark.driver.extraJavaOptions": "-Xms6g -XX:+AlwaysPreTouch",
    "spark.sql.adaptive.enabled": "false",
    "spark.sql.autoBroadcastJoinThreshold": "-1",
    "spark.sql.shuffle.partitions": "2",
    "spark.sql.ui.retainedExecutions": "10",
}


def table(rows: int) -> str:
    return f"(SELECT xxhash64(id) AS key, id % 1000 AS a, id * 7 AS b, id % 97 AS c FROM range({rows}))"


def join(rows: int) -> str:
    return (
        f"SELECT count(*), sum(l.a + r.a), max(l.b + r.b + r.c) FROM {table(rows)} l JOIN {table(rows)} r USING (key)"
    )


def aggregate(rows: int) -> str:
    groups = f"SELECT key, sum(a) AS a, max(b) AS b, count(*) AS n FROM {table(rows)} GROUP BY key"
    return f"SELECT count(*), sum(a), max(b), sum(n) FROM ({groups})"


def sort(rows: int) -> str:
    return f"SELECT last(b) FROM (SELECT * FROM {table(rows)} SORT BY key)"


class ResidentSize:
    """Of the JVM that runs the queries, in megabytes."""

    def __init__(self, run: Query) -> None:
        self._process = Path("/proc", run("SELECT reflect('java.lang.ProcessHandle', 'current')").rows[0][0])

    def now(self) -> float:
        return self._status("VmRSS")

    def take_peak(self) -> float:
        """The highest since the last call."""
        peak = self._status("VmHWM")
        (self._process / "clear_refs").write_text("5")
        return peak

    def _status(self, field: str) -> float:
        return int(re.findall(rf"{field}:\s*(\d+)", (self._process / "status").read_text())[0]) / 1024


def measure_spilling(run: Query, resident: ResidentSize, rows: int, runs: int) -> None:
    print(f"{'':<10}{'free s':>10}{'limited s':>11}{'ratio':>7}{'free MB':>10}{'limited MB':>12}")
    for query in (join, aggregate, sort):
        results: dict[str, list[Run]] = {"1t": [], f"{LIMIT_MB}m": []}
        peaks = dict.fromkeys(results, 0.0)
        for _ in range(runs):
            for limit in results:
                run(f"SET {LIMIT_SETTING}={limit}")
                resident.take_peak()
                idle = resident.now()
                results[limit].append(run(query(rows)))
                peaks[limit] = max(peaks[limit], resident.take_peak() - idle)
        if len({repr(result.rows) for side in results.values() for result in side}) != 1:
            sys.exit(f"The {query.__name__} gives another answer when it spills.")
        free, limited = (statistics.median(result.seconds for result in side) for side in results.values())
        free_peak, limited_peak = peaks.values()
        times = f"{free:10.2f}{limited:11.2f}{limited / free:7.2f}"
        print(f"{query.__name__:<10}{times}{free_peak:10.0f}{limited_peak:12.0f}", flush=True)


def run_many(run: Query, count: int) -> None:
    run(f"SET {LIMIT_SETTING}={LIMIT_MB}m")
    for number in range(count):
        run((join, aggregate, sort)[number % 3](3_000_000 if number % 25 == 0 else 200_000))


def measure_drift(run: Query, resident: ResidentSize, queries: int) -> None:
    idle = resident.now()
    resident.take_peak()
    print(f"\n{'queries':<10}{'peak MB':>10}{'after MB':>10}   over the idle {idle:.0f} MB")
    for done in range(100, queries + 1, 100):
        run_many(run, 100)
        print(f"{done:<10}{resident.take_peak() - idle:10.0f}{resident.now() - idle:10.0f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("--rows", type=int, default=24_000_000, help="in each input of the large queries")
    parser.add_argument("--runs", type=int, default=3, help="of each large query, of which the median counts")
    parser.add_argument("--queries", type=int, default=500, help="small ones, over which the size should stay flat")
    args = parser.parse_args()
    with open_side(STOKER, Setup({}, cores=2, memory_gb=6, spark_conf=CONF)) as run:
        resident = ResidentSize(run)
        run_many(run, 100)
        measure_spilling(run, resident, args.rows, args.runs)
        measure_drift(run, resident, args.queries)


if __name__ == "__main__":
    main()
