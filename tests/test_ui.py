import os
import re
import subprocess
from contextlib import contextmanager
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import pyspark
import pytest
from stoker import jar_path

from tests.harness.browser import Page, open_in_chromium
from tests.harness.jvm import Spark
from tests.harness.waiting import wait_until

DESCRIPTION = "<blink>night's load</blink>"


def fetch(address):
    return Page(build_opener(ProxyHandler({})).open(address).read().decode())


@contextmanager
def application_with_queries(folder):
    (folder / "logs").mkdir()
    settings = {"spark.ui.enabled": "true", "spark.ui.port": "0"}
    with Spark(folder, settings | {"spark.eventLog.enabled": "true", "spark.eventLog.dir": f"{folder}/logs"}) as spark:
        address = spark.context.uiWebUrl().get() + "/stoker/"
        # Before Spark 3.5, the tab comes with the first job.
        spark.session().stock.execute("SELECT * FROM range(1)")
        wait_until(lambda: "No query has run" in fetch(address).text)
        spark.context.setJobDescription(DESCRIPTION)
        spark.session({"spark.stoker.disable": "sort"}).execute("SELECT id FROM range(9) SORT BY -id")
        spark.context.setJobDescription("A large grouping")
        spilling = spark.session({"spark.stoker.memory.limit": "16m"})
        spilling.execute("SELECT count(DISTINCT md5(string(id))) FROM range(1000000)")
        spark.context.listenerBus().waitUntilEmpty()
        yield address, spark.context.applicationId()
        spark.context.stop()


def assert_tells_of_the_queries(page):
    assert DESCRIPTION in page.text
    assert "blink" not in page.tags
    assert "Wholly native queries: 50% (1 of 2)" in page.text
    assert "Sort: spark.stoker.disable names SortExec" in page.text
    assert re.search(r"Spilled to (heap|disk): [1-9][\d.]* MiB", page.text)
    assert re.search(r"Peak memory of a task: [1-9][\d.]* MiB", page.text)


@contextmanager
def history_server(folder):
    home, log = Path(pyspark.__file__).parent, folder / "history.log"
    options = {"fs.logDirectory": folder / "logs", "ui.port": 0, "store.path": folder / "store"}
    environment = os.environ | {
        "SPARK_HOME": str(home),
        "SPARK_DAEMON_CLASSPATH": str(jar_path()),
        "SPARK_HISTORY_OPTS": " ".join(f"-Dspark.history.{key}={value}" for key, value in options.items()),
    }
    command = [home / "bin" / "spark-class", "org.apache.spark.deploy.history.HistoryServer"]
    with log.open("w") as output, subprocess.Popen(command, env=environment, stdout=output, stderr=output) as server:
        try:
            wait_until(lambda: "started at" in log.read_text())
            address = re.search(r"started at (\S+)", log.read_text())[1]
            wait_until(lambda: "attempts" in fetch(f"{address}/api/v1/applications").text)
            yield address
        finally:
            server.terminate()


def test_the_tab_tells_what_ran_natively(tmp_path):
    with application_with_queries(tmp_path) as (address, _):
        assert_tells_of_the_queries(fetch(address))


@pytest.mark.long
def test_the_tab_in_a_browser_and_in_the_history_server(tmp_path):
    with application_with_queries(tmp_path) as (address, application):
        assert_tells_of_the_queries(open_in_chromium(address, "tab"))
    # The second reads what the first has kept on disk.
    for _ in range(2):
        with history_server(tmp_path) as server:
            assert_tells_of_the_queries(open_in_chromium(f"{server}/history/{application}/stoker/", "history"))
