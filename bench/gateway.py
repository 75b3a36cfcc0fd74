"""The gateway beside Spark's own Thrift server: a first row, many sessions, a large result, and many small joins."""

import argparse
import os
import random
import re
import socket
import statistics
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import duckdb
import psutil
from pyhive import hive
from stoker.installation import find_spark

GATEWAY, THRIFT_SERVER = "Stoker", "Spark"
USER = "bench"
MEGABYTE = 1e6
DIMENSIONS = 10


@dataclass(frozen=True)
class Server:
    port: int
    process: psutil.Process
    folder: Path

    def connect(self) -> Any:
        return hive.connect("127.0.0.1", self.port, username=USER)

    @property
    def driver(self) -> psutil.Process:
        return next(each for each in [self.process, *self.process.children()] if each.name() == "java")

    def await_spare_engine(self) -> None:
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        while True:
            metrics = opener.open(f"http://127.0.0.1:{self.port}/metrics").read().decode()
            if 'state="ready"} 1' in metrics and "stoker_sessions 0" in metrics:
                return
            time.sleep(0.5)

    def live_heap_megabytes(self) -> float:
        # Spark's cleaner frees things only after a first collection.
        for _ in range(2):
            histogram = subprocess.check_output(["jcmd", str(self.driver.pid), "GC.class_histogram"], text=True)
            time.sleep(3)
        return int(histogram.split()[-1]) / MEGABYTE


def _is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def _command(side: str, folder: Path, port: int, isolation: str) -> list[str]:
    if side == GATEWAY:
        engines = f'[engines]\nisolation = "{isolation}"\n[[tenants]]\nusers = ["*"]\nmax_engines = 1\n'
        (folder / "gateway.toml").write_text(f'{engines}[[pools]]\nisolation = "{isolation}"\nuser = "{USER}"')
        return [str(Path(sys.executable).with_name("stoker")), "serve", "--port", str(port), "--config", "gateway.toml"]
    main = "org.apache.spark.sql.hive.thriftserver.HiveThriftServer2"
    address = [
        "--hiveconf",
        f"hive.server2.thrift.port={port}",
        "--hiveconf",
        "hive.server2.thrift.bind.host=127.0.0.1",
    ]
    return [str(find_spark().home / "bin" / "spark-submit"), "--class", main, "spark-internal", *address]


@contextmanager
def serving(side: str, isolation: str = "user") -> Iterator[Server]:
    """With a driver of 1 GB, and a metastore of its own."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
        folder = Path(name)
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        jars = str(find_spark().home / "jars" / "*")
        subprocess.run(
            ["javac", "-proc:none", "-cp", jars, "-d", folder, Path(__file__).with_name("Census.java")], check=True
        )
        settings = {
            "spark.driver.memory": "1g",
            "spark.driver.extraClassPath": folder,
            "spark.extraListeners": "Census",
            "spark.census.file": folder / "broadcasts",
            "spark.hadoop.javax.jdo.option.ConnectionURL": "jdbc:derby:memory:bench;create=true",
            "spark.log.level": "WARN",
            "spark.ui.enabled": "false",
        }
        (folder / "spark-defaults.conf").write_text("".join(f"{key} {value}\n" for key, value in settings.items()))
        own = {
            "SPARK_HOME": str(find_spark().home),
            "SPARK_CONF_DIR": name,
            "SPARK_LOCAL_IP": "127.0.0.1",
            "STOKER_HOME": name,
        }
        with (folder / "log").open("w") as log:
            command = _command(side, folder, port, isolation)
            process = psutil.Popen(command, cwd=folder, env=os.environ | own, stdout=log, stderr=log)
        try:
            while not _is_listening(port):
                if process.poll() is not None:
                    raise RuntimeError((folder / "log").read_text()[-3000:])
                time.sleep(0.5)
            server = Server(port, process, folder)
            if side == GATEWAY:
                server.await_spare_engine()
            yield server
        finally:
            for each in [*process.children(), process] if process.poll() is None else []:
                each.kill()
            process.wait()


def rows_of(connection: Any, sql: str) -> Any:
    with closing(connection.cursor()) as cursor:
        cursor.execute(sql)
        return cursor.fetchall() if cursor.description else None


def first_row(sides: Sequence[str]) -> Iterator[str]:
    isolations = {GATEWAY: ["session", "user"], THRIFT_SERVER: ["one driver"]}
    for side, isolation in [(each, level) for each in sides for level in isolations[each]]:
        seconds = []
        with serving(side, isolation) as server:
            for _ in range(7):
                start = time.perf_counter()
                with closing(server.connect()) as connection:
                    assert rows_of(connection, "SELECT sum(id) FROM range(100)") == [(4950,)]
                    seconds.append(time.perf_counter() - start)
                if side == GATEWAY:
                    time.sleep(1)
                    server.await_spare_engine()
        yield f"{side}, {isolation}: median {statistics.median(seconds):.2f} s, slowest {max(seconds):.2f} s"


def sessions(_: Sequence[str]) -> Iterator[str]:
    with serving(GATEWAY) as server:
        before = server.process.memory_info().rss / MEGABYTE
        connections = [server.connect() for _ in range(1000)]
        assert all(rows_of(connection, "SELECT 1") == [(1,)] for connection in connections)
        after = server.process.memory_info().rss / MEGABYTE
        yield f"{GATEWAY}: {before:.0f} MB resident with none, {after:.0f} MB with 1,000 that have run a query"
        yield f"Its engine: {server.live_heap_megabytes():.0f} MB of live heap"


def large_result(sides: Sequence[str]) -> Iterator[str]:
    sql = "SELECT id, repeat(md5(string(id)), 32) FROM range(3000000)"
    for side in sides:
        with serving(side) as server:
            start, count, size = time.perf_counter(), 0, 0
            try:
                cursor = server.connect().cursor(arraysize=10000)
                cursor.execute(sql)
                for number, text in cursor:
                    assert number == count
                    count, size = count + 1, size + 8 + len(text)
            except (hive.OperationalError, OSError) as error:
                cause = re.search(r"OutOfMemoryError|maxResultSize|$", str(error))
                yield f"{side}: failed after {count:,} rows: {(cause and cause[0]) or repr(error)[:200]}"
                continue
            seconds = time.perf_counter() - start
            peak = re.findall(r"VmHWM:\s+(\d+)", Path(f"/proc/{server.process.pid}/status").read_text())[0]
            yield f"{side}: {size / 1e9:.2f} GB in {seconds:.0f} s, with at most {int(peak) / 1e3:.0f} MB in the server"


def _join_often(connection: Any, seed: int) -> None:
    chosen = random.Random(seed)
    for _ in range(50):
        table, least = chosen.randrange(DIMENSIONS), chosen.randrange(100)
        sql = f"SELECT count(*) FROM facts f JOIN dimension{table} d ON f.key = d.key WHERE d.key >= {least}"
        assert rows_of(connection, sql) == [((100 - least) * 100,)]


def small_joins(sides: Sequence[str]) -> Iterator[str]:
    queries = {"facts": "SELECT range % 100 AS key FROM range(10000)"}
    queries |= {
        f"dimension{n}": f"SELECT range AS key, range + {n} AS value FROM range(100)" for n in range(DIMENSIONS)
    }
    for side in sides:
        with serving(side) as server, ThreadPoolExecutor(20) as threads:
            connections = [server.connect() for _ in range(20)]
            for table, query in queries.items():
                duckdb.execute(f"COPY ({query}) TO '{server.folder / table}' (FORMAT parquet)")
                rows_of(connections[0], f"CREATE TABLE {table} USING parquet LOCATION '{server.folder / table}'")
            heaps, seconds = [], 0.0
            for thousand in range(5):
                start = time.perf_counter()
                list(threads.map(_join_often, connections, range(thousand * 20, thousand * 20 + 20)))
                seconds += time.perf_counter() - start
                heaps.append(f"{server.live_heap_megabytes():.0f}")
            peak = (server.folder / "broadcasts").read_text()
            yield f"{side}: {seconds:.0f} s, at most {peak} broadcasts"
            yield f"{side}: live heap after each thousand {', '.join(heaps)} MB"


PARTS: dict[str, Callable[[Sequence[str]], Iterator[str]]] = {
    part.__name__: part for part in (first_row, sessions, large_result, small_joins)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=PARTS)
    parser.add_argument("--no-spark", action="store_true", help="leave out Spark's Thrift server")
    args = parser.parse_args()
    for name in [args.only] if args.only else PARTS:
        for line in PARTS[name]([GATEWAY] if args.no_spark else [GATEWAY, THRIFT_SERVER]):
            print(f"{name}: {line}", flush=True)


if __name__ == "__main__":
    main()
