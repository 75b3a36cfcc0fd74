import re
import subprocess
import sys
from pathlib import Path

import pytest
from py4j.protocol import Py4JError

from tests.harness.checks import assert_same
from tests.harness.jvm import Spark
from tests.udfs.libraries import PROBES, SETTING, build_library

FOLDER = "spark.stoker.replay.dir"

# A task with a file, a broadcast, a time zone and an expression of Spark's, in which one row has a large value.
QUERY = """
SELECT /*+ BROADCAST(b) */ sum(if(hour(t) = {hour} AND soundex(xpath_string(x, 'a')) = 'R163', 9223372036854775807, 1))
FROM parquet.`{folder}` a JOIN range(50) b USING (id)
"""


def replay(*arguments):
    command = [Path(sys.executable).with_name("stoker"), "replay", *arguments]
    return subprocess.run(command, capture_output=True, text=True, env={})


@pytest.mark.needs_spark(3, 4)
def test_a_failed_task_runs_again_with_no_jvm(session, tmp_path):
    data, saved = tmp_path / "data", tmp_path / "saved tasks"
    rows = "SELECT id, timestamp_seconds(id * 3600) AS t, '<a>Robert</a>' AS x FROM range(0, 20, 1, 1)"
    session.execute(f"INSERT OVERWRITE DIRECTORY '{data}' USING parquet {rows}")
    session.set({FOLDER: saved, "spark.sql.ansi.enabled": True})
    assert_same(session, QUERY.format(hour=12, folder=data), bridged=True, never_raises=True)
    assert list(saved.iterdir()) == []

    assert "ARITHMETIC_OVERFLOW" in session.run(QUERY.format(hour=11, folder=data)).failure.message
    [file] = saved.iterdir()
    assert f"stoker replay {file}" in session.spark.log()
    for path in data.iterdir():
        path.unlink()
    assert replay(file).stderr == f"{file}: long overflow\n"

    file.write_bytes(file.read_bytes()[:-3])
    assert replay(file).stderr == f"{file}: the data ends too early\n"


def test_another_file_is_refused():
    assert replay(__file__).stderr == f"{__file__}: it is not a recording of Stoker's\n"
    assert replay("missing").stderr == "missing: No such file or directory\n"


@pytest.mark.long
def test_a_crash_names_the_native_frames(tmp_path):
    library = build_library(PROBES, tmp_path / "probes.so", "-DCRASHES", "-O0")
    spark = Spark(tmp_path, {SETTING: str(library), FOLDER: str(tmp_path)})
    with pytest.raises((Py4JError, ConnectionError)):
        spark.session().run("SELECT only_even(id) FROM range(0, 5, 1, 1)")
    spark.process.wait()
    [report] = tmp_path.glob("hs_err_pid*.log")
    frames = re.findall(r"^C +\[.*\] +(.*)", report.read_text(errors="replace"), re.MULTILINE)
    assert frames[0].startswith("only_even")
    assert any(frame.startswith("stoker::Task::") for frame in frames)
    assert len(list(tmp_path.glob("*.replay"))) == 1
