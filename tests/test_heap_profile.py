import re
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path


def test_profile_names_the_operator_that_holds_memory(spark, session, tmp_path):
    java = spark.gateway.jvm.java.lang
    pid = spark.process.pid
    jcmd = Path(java.System.getProperty("java.home"), "bin", "jcmd")
    library = re.search(r"/.*libstoker.*so", Path(f"/proc/{pid}/maps").read_text())[0]
    profile = tmp_path / "heap.txt"
    holder = re.compile(r"^stage-\d+;task-\d+;StokerHashAggregate [1-9]\d{5,}$", re.MULTILINE)
    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(session.run, "SELECT DISTINCT id % 100000 FROM range(0, shiftleft(1L, 50), 1, 1)")
        try:
            for _ in range(60):
                subprocess.run([jcmd, str(pid), "JVMTI.agent_load", library, profile], check=True, capture_output=True)
                if holder.search(profile.read_text()):
                    break
                time.sleep(0.2)
        finally:
            while not running.done():
                spark.context.cancelAllJobs()
                time.sleep(0.1)
    assert holder.search(profile.read_text())
