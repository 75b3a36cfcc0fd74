"""Hive's own clients."""

import os
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pyspark
from py4j.java_gateway import JavaGateway

from bench.sides import BUILD

SPARK_HOME = Path(pyspark.__file__).parent
SPARK_JARS = str(SPARK_HOME / "jars" / "*")
PEERS = BUILD / "gateway-peers"
JAVA = str(Path(os.environ["JAVA_HOME"], "bin", "java")) if "JAVA_HOME" in os.environ else "java"
OPENED = (
    "java.lang",
    "java.net",
    "java.nio",
    "java.util",
    "java.util.regex",
    "java.util.concurrent.atomic",
    "sun.nio.ch",
)
JAVA_OPTIONS = [
    "-XX:TieredStopAtLevel=1",
    "-XX:+UseSerialGC",
    "--add-opens=java.security.jgss/sun.security.krb5=ALL-UNNAMED",
    *(f"--add-opens=java.base/{package}=ALL-UNNAMED" for package in OPENED),
]


def beeline(folder, url, script, *options):
    (folder / "script.sql").write_text(script)
    arguments = ["-u", url, "--silent=true", "--outputformat=csv2", *options, "-f", folder / "script.sql"]
    environment = os.environ | {
        "SPARK_HOME": str(SPARK_HOME),
        "JAVA_TOOL_OPTIONS": f"-XX:TieredStopAtLevel=1 -Duser.home={folder} -Djline.terminal=none",
    }
    return subprocess.run(
        [SPARK_HOME / "bin" / "beeline", *arguments],
        env=environment,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=600,
    )


class Jdbc:
    """A JVM with the driver of Hive 2.3, which is Spark's, or of Hive 4."""

    def __init__(self, hive_version, *options):
        jars = SPARK_JARS if hive_version == 2 else str(next(PEERS.glob("hive-jdbc-*.jar")))
        logging = [] if hive_version == 2 else [str(jar) for jar in SPARK_HOME.glob("jars/slf4j-api-*.jar")]
        self.gateway = JavaGateway.launch_gateway(
            jarpath=str(next(SPARK_HOME.glob("jars/py4j-*.jar"))),
            classpath=os.pathsep.join([jars, *logging]),
            javaopts=[*JAVA_OPTIONS, *options],
            java_path=JAVA,
            die_on_exit=True,
        )
        self.jvm = self.gateway.jvm

    def close(self):
        self.gateway.shutdown()
        self.gateway.java_process.stdin.close()

    @contextmanager
    def connect(self, url, user=None, password=None):
        properties = self.jvm.java.util.Properties()
        for key, value in {"user": user, "password": password}.items():
            if value is not None:
                properties.setProperty(key, value)
        connection = self.jvm.org.apache.hive.jdbc.HiveDriver().connect(url, properties)
        try:
            yield connection
        finally:
            connection.close()


def table_of(result, *columns):
    """The text of a ResultSet's rows."""
    columns = columns or range(1, result.getMetaData().getColumnCount() + 1)
    rows = []
    while result.next():
        rows.append([result.getString(column) for column in columns])
    return rows


def query(connection, sql):
    return table_of(connection.createStatement().executeQuery(sql))
