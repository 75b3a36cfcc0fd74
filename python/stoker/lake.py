"""Gives a command Iceberg and the catalog `lake`. The plugin sets them up, as only it knows a job's final settings."""

import re
from collections.abc import Iterable, Mapping
from glob import glob
from pathlib import Path
from urllib.parse import urlparse
from urllib.request import url2pathname
from zipfile import BadZipFile, ZipFile

from stoker.errors import StokerError
from stoker.installation import find_spark, home_folder
from stoker.jar import JARS as BUNDLED
from stoker.plugin import JARS, with_item

LAKE = "spark.stoker.lake"
OFF = "off"
SERVED = re.compile(r"hive|(thrift|https?)://\S+", re.IGNORECASE)
CLASS_PATHS = ("spark.driver.extraClassPath", "spark.executor.extraClassPath")
NAMED_JARS = (JARS, "spark.jars.packages", "spark.yarn.jars", *CLASS_PATHS)
RUNTIME_NAME = re.compile(r"iceberg-(spark|core)")


def lake_settings(settings: Mapping[str, str], application: str = "") -> dict[str, str]:
    """What to set on top of a job's settings. `application` is its own jar, if it has one."""
    place = _place_of(settings.get(LAKE, "").strip() or str(home_folder() / "lake"))
    if place == OFF:
        return {LAKE: OFF}
    spark = find_spark()
    minor = ".".join(spark.version.split(".")[:2])
    wanted = [] if _has_iceberg(settings, application) else [f"iceberg-spark-runtime-{minor}_{spark.scala_version}"]
    if not SERVED.fullmatch(place) and settings.get("spark.submit.deployMode") != "cluster":
        wanted.append("sqlite-jdbc")
    jars = settings.get(JARS, "")
    for jar in filter(Path.exists, (BUNDLED.resolve() / f"{name}.jar" for name in wanted)):
        jars = with_item(jars, jar.as_uri())
    return {LAKE: place} | ({JARS: jars} if jars else {})


def _place_of(text: str) -> str:
    if text.lower() == OFF:
        return OFF
    if SERVED.fullmatch(text):
        return text
    if re.match(r"[\w.-]+:", text):
        raise StokerError(
            f"The lake should be a local folder, hive, thrift://HOST:PORT, a URL of HTTP or off, not {text}"
        )
    return str(Path(text).expanduser().resolve())


def _has_iceberg(settings: Mapping[str, str], application: str) -> bool:
    """Two releases in one JVM would each supply some of the classes."""
    if any(RUNTIME_NAME.search(settings.get(key, "")) for key in NAMED_JARS):
        return True
    if any(RUNTIME_NAME.search(jar.name) for jar in find_spark().home.glob("jars/*")):
        return True
    jars = [name.strip() for name in [*settings.get(JARS, "").split(","), application] if name.strip().endswith("jar")]
    entries = [entry for key in CLASS_PATHS for entry in settings.get(key, "").split(":")]
    if any(map(_holds_iceberg, _local_files([*jars, *entries]))):
        return True
    # A jar that is elsewhere cannot be opened, but a job that names Iceberg's classes has had them from somewhere.
    has_remote = any(re.match(r"(?!file:)\w+:", name) for name in jars)
    return has_remote and any("org.apache.iceberg." in value for value in settings.values())


def _local_files(patterns: Iterable[str]) -> list[str]:
    paths = [url2pathname(urlparse(name).path) if name.startswith("file:") else name for name in patterns]
    return [file for path in paths for file in glob(path) or [path] if file.endswith(".jar")]  # noqa: PTH207


def _holds_iceberg(jar: str) -> bool:
    try:
        with ZipFile(jar) as archive:
            return "org/apache/iceberg/Table.class" in archive.namelist()
    except (OSError, BadZipFile):
        return False
