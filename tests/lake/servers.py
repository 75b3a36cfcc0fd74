"""A Hive metastore and a REST catalog, on loopback."""

import os
import shlex
import socket
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pyspark
from stoker import jar_path
from stoker.commands.submit import spark_submit

from tests.harness.jvm import compiled, jar_of
from tests.harness.waiting import wait_until

HERE = Path(__file__).parent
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
        "datanucleus.connectionPoolingType=HikariCP",
    ]
    program, environment = spark_submit()
    options = shlex.join([QUICK_START, *(f"-D{setting}" for setting in settings)])
    start = [program, "--master", "local", "--driver-java-options", options, "--jars", jar_path()]
    command = [
        *start,
        "--class",
        "org.stoker.tests.Metastore",
        jar_of(HERE / "Metastore.java", folder),
        str(port),
        "lock",
    ]
    with _running(command, folder / "metastore.log", env=environment, cwd=folder):
        wait_until(lambda: _listens(port))
        yield f"thrift://127.0.0.1:{port}"


@contextmanager
def rest_catalog(folder):
    """Gives its URL."""
    [runtime] = jar_path().parent.glob(f"iceberg-spark-runtime-{pyspark.__version__[:3]}_*.jar")
    classes = compiled(HERE / "RestServer.java", libraries=[runtime])
    path = os.pathsep.join(map(str, [classes, runtime, Path(pyspark.__file__).parent / "jars" / "*"]))
    command = ["java", QUICK_START, "-cp", path, "org.stoker.tests.RestServer", folder / "warehouse"]
    with _running(command, folder / "rest.log", stdout=subprocess.PIPE) as server:
        yield f"http://127.0.0.1:{int(server.stdout.readline())}"
