"""Prints the path of the plugin's jar."""

import argparse

from stoker.jar import jar_path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--spark", metavar="VERSION", help="default: that of the Spark in SPARK_HOME, or of PySpark")


def run(args: argparse.Namespace) -> None:
    print(jar_path(args.spark))
