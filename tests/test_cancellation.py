from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.harness.spilling import assert_all_released
from tests.harness.waiting import PATIENCE_SECONDS, wait_until

# Each would take hours, and has no shuffle before the part that does.
ENDLESS = {
    "filter": "SELECT id FROM range(10000000000000) WHERE xxhash64(id) = 0",
    "join": """
        SELECT /*+ SHUFFLE_HASH(b) */ a.id FROM range(0, 2000000, 1, 1) a JOIN range(0, 2000000, 1, 1) b
        ON a.id % 2 = b.id % 2 AND xxhash64(a.id, b.id) = 0""",
    "broadcast": """
        SELECT /*+ BROADCAST(b) */ * FROM range(9) a
        JOIN (SELECT id FROM range(10000000000000) WHERE xxhash64(id) = 0) b ON a.id = b.id""",
}


@pytest.mark.parametrize("name", ENDLESS)
def test_cancelled_query_stops_and_frees_its_memory(spark, session, name):
    assert "No operator is left to Spark." in session.explain(ENDLESS[name])
    assert_all_released(spark)
    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(session.run, ENDLESS[name])
        try:
            wait_until(lambda: spark.native_bytes() > (16 << 20 if name == "join" else 0))
        finally:
            spark.context.cancelAllJobs()
        assert "cancelled" in running.result(PATIENCE_SECONDS).failure.message
    assert_all_released(spark)
    wait_until(lambda: spark.context.taskScheduler().runningTasksByExecutors().apply("driver") == 0)
