"""Writes the table of docs/settings.md from the plugin's own definitions: python -m tests.settings_page."""

import re
import tempfile
from pathlib import Path

from bench.sides import BUILD
from tests.harness.jvm import Spark

PAGE = BUILD.parent / "docs" / "settings.md"
HEADER = "| Setting | Default | `SET` changes it | Meaning |\n|---|---|---|---|\n"


def updated_page(spark):
    rows = [
        f"| `{each.key()}` | {each.default()} | {'no' if each.isFixedAtStart() else 'yes'} | {each.meaning()} |\n"
        for each in spark.packages.sql.execution.stoker.Settings.all()
    ]
    before, after = re.split(r"\| Setting \|.*\n(?:\|.*\n)*", PAGE.read_text(encoding="utf-8"))
    return before + HEADER + "".join(rows) + after


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, Spark(Path(folder)) as started:
        PAGE.write_text(updated_page(started), encoding="utf-8")
