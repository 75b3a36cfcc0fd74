"""Stoker runs Spark SQL in a vectorized C++ engine."""

from stoker.jar import JarNotFoundError, jar_path

__all__ = ["JarNotFoundError", "jar_path"]
