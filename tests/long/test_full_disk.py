import re
import resource
import subprocess

import pytest
from stoker import jar_path

from tests.harness import spilling
from tests.harness.checks import assert_same
from tests.harness.jvm import MEGABYTE, Spark

pytestmark = pytest.mark.long

ROOM = 4 * MEGABYTE


@pytest.fixture(scope="module")
def short_of_disk(tmp_path_factory):
    """On a small file system or, where mounting is not allowed, with a limit on the size of a file."""
    folder = tmp_path_factory.mktemp("full-disk")
    disk = folder / "local"
    disk.mkdir()
    size = ROOM + jar_path().stat().st_size  # The executor keeps its copy of the jar there.
    is_mounted = subprocess.run(["mount", "-t", "tmpfs", "-o", f"size={size}", "tmpfs", disk]).returncode == 0
    try:
        with Spark(folder) as spark:
            if not is_mounted:
                assert_same(spark.session(), "SELECT DISTINCT id FROM range(9)")  # Unpacks Spark's own libraries.
                resource.prlimit(spark.process.pid, resource.RLIMIT_FSIZE, (ROOM // 16, ROOM // 16))
            yield spark
    finally:
        if is_mounted:
            subprocess.run(["umount", disk], check=True)


@pytest.mark.parametrize(
    ("operator", "limit", "sql"),
    [
        ("StokerSort", "16m", "SELECT id FROM t SORT BY text"),
        ("StokerExchange", "16m", "SELECT hash(*) FROM (SELECT * FROM t DISTRIBUTE BY id)"),
        ("StokerExchange", "1g", "SELECT hash(*) FROM (SELECT * FROM t WHERE id % 4 = 0 DISTRIBUTE BY id)"),
    ],
    ids=["sort spills", "shuffle spills", "shuffle file"],
)
def test_full_disk_fails_the_task_and_nothing_else(short_of_disk, large_table, operator, limit, sql):
    session = short_of_disk.session(spilling.SETTINGS | {"spark.stoker.memory.limit": limit})
    session.add_views({"t": large_table})
    failure = (spilling.run_cramped(session, sql) if limit == "16m" else session.run(sql)).failure
    cause = "No space left on device|File too large"
    assert re.search(rf"{operator} could not .*\d+ .*bytes.*({cause}).*spark\.local\.dir", failure.message)
    spilling.assert_all_released(short_of_disk)
    assert not list(short_of_disk.local_dir.rglob("*.data.*"))
    assert_same(session, "SELECT id % 3, count(*) FROM t GROUP BY 1")
