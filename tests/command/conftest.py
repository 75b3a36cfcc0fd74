import os
import subprocess
import sys
from pathlib import Path

import pytest

DEFAULTS = """
spark.master local[2]
spark.driver.extraJavaOptions -XX:TieredStopAtLevel=1 -XX:+UseSerialGC
spark.sql.shuffle.partitions 2
spark.ui.enabled false
"""


class Command:
    """Runs in a folder of its own, which has its home and Spark's settings."""

    def __init__(self, folder):
        self.folder = folder
        self.program = Path(sys.executable).with_name("stoker")
        self.defaults = folder / "conf" / "spark-defaults.conf"
        self.defaults.parent.mkdir()
        self.defaults.write_text(DEFAULTS)
        self.environment = {name: value for name, value in os.environ.items() if name != "SPARK_HOME"} | {
            "SPARK_CONF_DIR": str(self.defaults.parent),
            "SPARK_LOCAL_IP": "127.0.0.1",
            "STOKER_HOME": str(folder / "home"),
        }

    def __call__(self, *arguments, program=None, piped="", **variables):
        return subprocess.run(
            [program or self.program, *arguments],
            cwd=self.folder,
            env=self.environment | variables,
            input=piped,
            capture_output=True,
            encoding="utf-8",
            timeout=1800,
        )

    def write(self, name, text):
        (self.folder / name).write_bytes(text.encode())
        return name


@pytest.fixture
def stoker(tmp_path):
    folder = tmp_path / "my work"
    folder.mkdir()
    return Command(folder)
