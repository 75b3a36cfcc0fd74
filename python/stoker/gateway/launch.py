"""Works out, from the configuration and the installation, all that the gateway's program needs to know."""

import socket
import ssl
import sys
from pathlib import Path
from typing import Any

import msgspec

from stoker.catalog import derby_url, has_catalog, reserve_port
from stoker.errors import StokerError
from stoker.gateway.config import Config
from stoker.gateway.registration import registration_of
from stoker.installation import find_spark
from stoker.jar import jar_path
from stoker.plugin import JARS, plugin_settings
from stoker.session import command_settings, stoker_home

CATALOG_SERVER = "org.apache.spark.sql.execution.stoker.gateway.CatalogServer"
EVERY_ADDRESS = ("0.0.0.0", "::")

# For a driver that lives long and has many users.
ENGINE_DEFAULTS = {
    "spark.cleaner.periodicGC.interval": "5min",
    "spark.log.level": "WARN",
    # A larger part of a result goes through the driver's disk.
    "spark.network.maxRemoteBlockSizeFetchToMem": "32m",
    "spark.scheduler.mode": "FAIR",
    # These pools start a thread for each task until they have that many, 1,024 by default.
    "spark.sql.resultQueryStage.maxThreadThreshold": "128",
    "spark.sql.shuffleExchange.maxThreadThreshold": "128",
    "spark.sql.ui.retainedExecutions": "100",
    "spark.stoker.dialect": "mixed",
    # It would show everyone's statements to anyone.
    "spark.ui.enabled": "false",
    "spark.ui.retainedJobs": "100",
    "spark.ui.retainedStages": "100",
    "spark.ui.retainedTasks": "10000",
    # The gateway starts another, and would not take a second attempt's call.
    "spark.yarn.maxAppAttempts": "1",
}
LOCAL_DEFAULTS = {
    "spark.authenticate": "true",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.driver.host": "127.0.0.1",
}


def is_in_cluster(settings: dict[str, str]) -> bool:
    return settings.get("spark.submit.deployMode") == "cluster"


def _engine_settings(given: dict[str, str]) -> dict[str, str]:
    settings = ENGINE_DEFAULTS | command_settings(given)
    if settings.get("spark.master", "local").startswith("local"):
        settings = LOCAL_DEFAULTS | settings
    if "spark.app.name" not in given:
        del settings["spark.app.name"]
    # The jar is the application's own.
    return settings | {key: value for key, value in plugin_settings(settings).items() if key != JARS}


def _catalog_command(spark_submit: str, home: Path) -> list[str]:
    port, lock = reserve_port(home), home / "catalog.lock"
    submission = [spark_submit, "--master", "local", "--deploy-mode", "client", "--driver-memory", "512m"]
    settings = {
        "javax.jdo.option.ConnectionURL": derby_url(home),
        "hive.metastore.warehouse.dir": home / "warehouse",
        "hive.metastore.schema.verification": "false",
        "datanucleus.schema.autoCreateAll": "true",
    }
    quick_start = ["--driver-java-options", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"]
    arguments = [str(port), str(lock), *(f"{key}={value}" for key, value in settings.items())]
    return [*submission, *quick_start, "--class", CATALOG_SERVER, str(jar_path()), *arguments]


def _fill_in(config: Config, folder: Path) -> None:
    host = config.server.host
    own_name = socket.getfqdn() if host in EVERY_ADDRESS else host
    config.server.audit_log = config.server.audit_log or str(folder / "audit.log")
    config.zookeeper.advertised_host = config.zookeeper.advertised_host or own_name
    if "_HOST" in config.kerberos.principal:
        name = socket.getfqdn(config.zookeeper.advertised_host).lower()
        config.kerberos.principal = config.kerberos.principal.replace("_HOST", name)
    if not config.engines.callback_host:
        config.engines.callback_host = socket.getfqdn() if is_in_cluster(config.spark) else "127.0.0.1"
    if config.ldap.start_tls or "ldaps:" in config.ldap.url:
        config.ldap.ca_file = config.ldap.ca_file or ssl.get_default_verify_paths().cafile or ""


def _registration(config: Config) -> dict[str, Any]:
    if not config.zookeeper.servers:
        return {"registration_command": [], "registration": ""}
    command = [sys.executable, "-m", "stoker.gateway.registration"]
    return {"registration_command": command, "registration": msgspec.json.encode(registration_of(config)).decode()}


def plan_launch(config: Config, spark_submit: str) -> dict[str, Any]:
    """What gateway/base/config.h reads."""
    spark, home = find_spark(), stoker_home()
    folder = home / "gateway"
    (folder / "engines").mkdir(parents=True, exist_ok=True)
    (folder / "engines").chmod(0o700)
    given = spark.default_settings() | config.spark
    if is_in_cluster(given) and not has_catalog(spark, given):
        raise StokerError(
            "Drivers in the cluster need a metastore. Set spark.hadoop.hive.metastore.uris, or add hive-site.xml"
        )
    launch = {
        "spark_submit": spark_submit,
        "jar": str(jar_path()),
        "folder": str(folder / "engines"),
        "rules_file": config.server.rules,
        "rules_command": [sys.executable, "-m", "stoker.gateway.rules", config.server.rules],
        "catalog_command": [] if has_catalog(spark, given) else _catalog_command(spark_submit, home),
    }
    config.spark = _engine_settings(given)
    _fill_in(config, folder)
    return dict(msgspec.to_builtins(config), launch=launch | _registration(config))
