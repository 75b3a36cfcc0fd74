"""The catalog in STOKER_HOME, for a Spark that has been given no metastore."""

import fcntl
import os
import re
import socket
from collections.abc import Mapping
from pathlib import Path

from stoker.installation import Installation

METASTORE_URL = "spark.hadoop.javax.jdo.option.ConnectionURL"
HADOOP_FOLDERS = ("HADOOP_CONF_DIR", "YARN_CONF_DIR")
CATALOG_SETTING = re.compile(r"catalogImplementation|hive\.metastore\.uri|javax\.jdo\.")
PORT_FILE = "catalog.port"


def has_catalog(spark: Installation, settings: Mapping[str, str]) -> bool:
    folders = [spark.conf_folder, *(Path(os.environ[name]) for name in HADOOP_FOLDERS if name in os.environ)]
    return any(map(CATALOG_SETTING.search, settings)) or any((path / "hive-site.xml").exists() for path in folders)


def derby_url(home: Path) -> str:
    return f"jdbc:derby:;databaseName={home / 'catalog'};create=true"


def own_catalog(home: Path) -> dict[str, str]:
    """Only one process can open the database, so while a gateway serves it, all go through that."""
    settings = {"spark.sql.warehouse.dir": str(home / "warehouse")}
    if port := _served_port(home):
        # The server may still be starting.
        patience = {"spark.hadoop.hive.metastore.connect.retries": "60"}
        return settings | patience | {"spark.hadoop.hive.metastore.uris": f"thrift://127.0.0.1:{port}"}
    return settings | {METASTORE_URL: derby_url(home)}


def reserve_port(home: Path) -> int:
    """Gateways of one home have the same. Each holds a shared lock on its file until it ends."""
    with (home / f"{PORT_FILE}.lock").open("w") as turn:
        fcntl.flock(turn, fcntl.LOCK_EX)
        port = _served_port(home)
        if port is None:
            with socket.create_server(("127.0.0.1", 0)) as free:
                port = int(free.getsockname()[1])
            (home / PORT_FILE).write_text(str(port))
        held = os.open(home / PORT_FILE, os.O_RDONLY)
        os.set_inheritable(held, True)
        fcntl.flock(held, fcntl.LOCK_SH)
    return port


def _served_port(home: Path) -> int | None:
    try:
        with (home / PORT_FILE).open() as file:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return int((home / PORT_FILE).read_text())
    except FileNotFoundError:
        pass
    return None
