"""Runs a task again that spark.stoker.replay.dir has saved, in this process and with no JVM."""

import argparse
import ctypes
import os
import platform
import tempfile
from pathlib import Path
from zipfile import ZipFile

from stoker.errors import StokerError
from stoker.jar import JARS

LONGEST_MESSAGE = 4096
NO_LIMIT_MEGABYTES = 1 << 30


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, help="a .replay file")
    parser.add_argument(
        "--memory", type=int, default=NO_LIMIT_MEGABYTES, metavar="MB", help="spill beyond this (default: never)"
    )


def run(args: argparse.Namespace) -> None:
    if not 0 < args.memory <= NO_LIMIT_MEGABYTES:
        raise StokerError(f"--memory should be from 1 to {NO_LIMIT_MEGABYTES}")
    jar = next(JARS.glob("stoker-spark-*.jar"), None)
    if jar is None:
        raise StokerError("Stoker has no jars. Run `make` to build them")
    message = ctypes.create_string_buffer(LONGEST_MESSAGE)
    # The file stays while the task runs, so that a debugger finds its symbols.
    with tempfile.TemporaryDirectory() as folder, ZipFile(jar) as archive:
        libraries = f"org/stoker/linux-{platform.machine()}/"
        archive.extractall(folder, [name for name in archive.namelist() if name.startswith(libraries)])
        replay = ctypes.CDLL(f"{folder}/{libraries}libstoker.so").StokerReplay
        replay.argtypes = [ctypes.c_char_p, ctypes.c_int64, ctypes.c_char_p, ctypes.c_size_t]
        replay.restype = ctypes.c_int64
        rows = replay(os.fsencode(args.file), args.memory << 20, message, len(message))
    if rows < 0:
        raise StokerError(f"{args.file}: {message.value.decode(errors='replace').removeprefix(f'{args.file}: ')}")
    print(f"The task ended with no error, after {rows:,} rows")
