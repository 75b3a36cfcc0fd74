"""The TPC-H data and query texts."""

import shutil
import subprocess
import sys
from pathlib import Path

BUILD = Path(__file__).resolve().parent.parent / "build"


def tpch_tables(scale: float) -> dict[str, Path]:
    """The Parquet file of each table, generated on first use."""
    folder = BUILD / "data" / f"tpch-{scale:g}"
    if not folder.exists():
        unfinished = folder.with_name(folder.name + "-unfinished")
        shutil.rmtree(unfinished, ignore_errors=True)
        generator = Path(sys.executable).with_name("tpcgen-cli")
        command = [str(generator), "tpch", "parquet", f"--scale-factor={scale}", f"--output-dir={unfinished}"]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        unfinished.rename(folder)
    return {file.stem: file for file in sorted(folder.glob("*.parquet"))}


def tpch_queries() -> dict[str, str]:
    """The texts that Spark's own tests use, which `make` unpacks."""
    folder = BUILD / "queries" / "tpch"
    if not folder.exists():
        sys.exit(f"{folder} is missing: run `make` first")
    return {f"q{number}": (folder / f"q{number}.sql").read_text(encoding="utf-8") for number in range(1, 23)}
