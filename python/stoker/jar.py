"""Finds the plugin's jar for the Spark that is installed."""

from importlib.metadata import version
from pathlib import Path

JARS = Path(__file__).parent / "jars"


class JarNotFoundError(LookupError):
    """Stoker has no jar for this version of Spark."""


def jar_path(spark_version: str | None = None) -> Path:
    """The jar for a Spark version such as "4.1.2". By default, for the installed PySpark."""
    minor = ".".join((spark_version or version("pyspark")).split(".")[:2])
    jars = {jar.stem.removeprefix("stoker-spark-"): jar for jar in JARS.glob("stoker-spark-*.jar")}
    if minor not in jars:
        built = f"it has jars for Spark {' and '.join(sorted(jars))}" if jars else "run `make` to build the jars"
        raise JarNotFoundError(f"Stoker has no jar for Spark {minor}: {built}")
    return jars[minor].resolve()
