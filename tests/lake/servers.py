"""A Hive metastore and a REST catalog, on loopback."""

import os
import socket
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pyspark
from stoker import jar_path
from stoker.commands.submit import spark_submit
from stoker.gateway.launch import CATALOG_SERVER

from tests.harness.jvm import compiled
from tests.harness.waiting import wait_until

QUICK_START = "-XX:TieredStopAtLevel=1"


@contextmanager
def _running(command, log, **options):
    with log.open("w") as errors, subprocess.Popen(command, stderr=errors, text=True, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def metastore(folder):
    """Gives its URL."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    settings = [
        "javax.jdo.option.ConnectionURL=jdbc:derby:memory:hive;create=true",
        f"hive.metastore.warehouse.dir={folder / 'warehouse'}",
        "hive.metastore.schema.verification=false",
        "datanucleus.schema.autoCreateAll=true",
        # It then makes the tables for the locks that Iceberg takes.
        "hive.in.test=true",
        "datanucleus.connectionPoolingType=HikariCP",
    ]
    program, environment = spark_submit()
    start = [program, "--master", "local", "--driver-java-options", QUICK_START, "--class", CATALOG_SERVER]
    command = [*start, jar_path(), str(port), folder / "lock", *settings]
    with _running(command, folder / "metastore.log", env=environment, cwd=folder, stdin=subprocess.PIPE):
        wait_until(lambda: _listens(port))
        yield f"thrift://127.0.0.1:{port}"


@contextmanager
def rest_catalog(folder):
    """Gives its URL."""
    [runtime] = jar_path().parent.glob(f"iceberg-spark-runtime-{pyspark.__version__[:3]}_*.jar")
    classes = compiled(Path(__file__).with_name("RestServer.java"), libraries=[runtime])
    path = os.pathsep.join(map(str, [classes, runtime, Path(pyspark.__file__).parent / "jars" / "*"]))
    command = ["java", QUICK_START, "-cp", path, "org.stoker.tests.RestServer", folder / "warehouse"]
    with _running(command, folder / "rest.log", stdout=subprocess.PIPE) as server:
        yield f"http://127.0.0.1:{int(server.stdout.readline())}"
