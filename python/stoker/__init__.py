"""Stoker runs Spark SQL in a vectorized C++ engine."""

from stoker.errors import StokerError
from stoker.jar import JarNotFoundError, jar_path
from stoker.plugin import enable

__all__ = ["JarNotFoundError", "StokerError", "enable", "jar_path"]
