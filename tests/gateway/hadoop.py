"""A YARN of one node with the queues etl and adhoc. With a realm it has Kerberos, and HDFS too."""

import os
import shutil
from contextlib import contextmanager
from pathlib import Path
from xml.sax.saxutils import escape

import psutil

from tests.gateway.clients import JAVA, JAVA_OPTIONS, PEERS, SPARK_JARS
from tests.gateway.servers import REALM, running
from tests.gateway.serving import eventually, free_port

TOKEN_SECONDS = 90


def write_site(file, settings):
    properties = (
        f"<property><name>{name}</name><value>{escape(str(value))}</value></property>"
        for name, value in settings.items()
    )
    file.write_text(f"<configuration>{''.join(properties)}</configuration>")


def _address():
    return f"localhost:{free_port()}"


def _yarn(folder):
    manager = ["", "scheduler.", "resource-tracker.", "admin.", "webapp."]
    return {
        **{f"yarn.resourcemanager.{name}address": _address() for name in manager},
        **{f"yarn.nodemanager.{name}address": _address() for name in ("", "localizer.", "webapp.")},
        "yarn.nodemanager.hostname": "localhost",
        "yarn.nodemanager.local-dirs": folder / "local",
        "yarn.nodemanager.log-dirs": folder / "logs",
        "yarn.nodemanager.resource.memory-mb": 16384,
        "yarn.nodemanager.vmem-check-enabled": "false",
        "yarn.nodemanager.disk-health-checker.enable": "false",
        "yarn.resourcemanager.nodemanagers.heartbeat-interval-ms": 200,
    }


def _queues():
    prefix = "yarn.scheduler.capacity"
    halves = {f"{prefix}.root.{queue}.capacity": 50 for queue in ("etl", "adhoc")}
    return halves | {f"{prefix}.root.queues": "etl,adhoc", f"{prefix}.maximum-am-resource-percent": 1}


def _secure_hdfs(realm):
    keytab, principal = realm.keytab("hadoop", "hadoop/localhost"), f"hadoop/localhost@{REALM}"
    return {
        "fs.defaultFS": f"hdfs://{_address()}",
        "hadoop.security.authentication": "kerberos",
        "hadoop.proxyuser.hive.hosts": "*",
        "hadoop.proxyuser.hive.users": "*",
        "hadoop.http.filter.initializers": "",
        "ipc.client.connection.maxidletime": 1000,
        "ignore.secure.ports.for.testing": "true",
        "dfs.block.access.token.enable": "true",
        "dfs.permissions.enabled": "false",
        "dfs.replication": 1,
        "dfs.namenode.delegation.token.max-lifetime": TOKEN_SECONDS * 1000,
        "dfs.namenode.delegation.token.renew-interval": TOKEN_SECONDS * 1000,
        "dfs.namenode.http-address": _address(),
        **{f"dfs.datanode.{name}address": _address() for name in ("", "http.", "ipc.")},
        "dfs.datanode.hostname": "localhost",
        **{f"dfs.{node}.keytab.file": keytab for node in ("namenode", "datanode")},
        **{f"dfs.{node}.kerberos.principal": principal for node in ("namenode", "datanode")},
        **{f"yarn.{node}.keytab": keytab for node in ("resourcemanager", "nodemanager")},
        **{f"yarn.{node}.principal": principal for node in ("resourcemanager", "nodemanager")},
    }


@contextmanager
def cluster(folder, realm=None):
    """Gives the folder of its configuration."""
    conf = folder / "conf"
    conf.mkdir(parents=True)
    secure = _secure_hdfs(realm) if realm else {}
    yarn = _yarn(folder)
    for name in ("core", "hdfs", "yarn"):
        write_site(conf / f"{name}-site.xml", {"hadoop.tmp.dir": folder} | yarn | secure)
    write_site(conf / "capacity-scheduler.xml", _queues())
    jars = [conf, SPARK_JARS, *(jar for jar in PEERS.glob("*.jar") if not jar.name.startswith("hive-"))]
    options = [*JAVA_OPTIONS, *([f"-Djava.security.krb5.conf={realm.conf}"] if realm else [])]
    command = [JAVA, *options, "-cp", os.pathsep.join(map(str, jars)), Path(__file__).with_name("Cluster.java")]
    java_home = str(Path(shutil.which(JAVA)).resolve().parent.parent)
    port = int(yarn["yarn.resourcemanager.address"].split(":")[1])
    with running(folder, "hadoop", [*command, *(["hdfs"] if realm else [])], port, {"JAVA_HOME": java_home}) as process:
        try:
            eventually(lambda: (folder / "started").exists() or process.poll() is not None)
            assert process.poll() is None, (folder / "hadoop.out").read_text()[-5000:]
            yield conf
        finally:
            for container in psutil.Process(process.pid).children(recursive=True) if process.poll() is None else []:
                container.kill()
