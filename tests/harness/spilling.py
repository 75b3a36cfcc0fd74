"""A table and a memory limit with which every operator has to spill, to the heap and then to disk."""

import random

import pyarrow as pa
import pyarrow.parquet as pq

from tests.harness.waiting import wait_until

ROWS = 80_000
MARKER = "a secret that must not be seen"
SETTINGS = {
    "spark.stoker.memory.limit": "16m",
    "spark.sql.shuffle.partitions": 2,
    "spark.sql.adaptive.coalescePartitions.enabled": False,
    "spark.sql.autoBroadcastJoinThreshold": -1,
}
POOL_MEGABYTES = 28


def write_table(path):
    """Some 45 MB that do not compress. Most keys occur twice, and some are null."""
    generator = random.Random(3)
    keys = [None if row % 97 == 0 else row // 2 for row in range(ROWS)]
    texts = [generator.randbytes(256).hex() + MARKER for _ in range(ROWS)]
    table = pa.table({"id": range(ROWS), "k": keys, "text": texts})
    pq.write_table(table, path, row_group_size=ROWS // 20, compression="none", use_dictionary=False)
    return path


def run_cramped(session, sql):
    with session.spark.memory_pool_of(POOL_MEGABYTES):
        return session.run(sql)


def assert_all_released(spark):
    # A failed job returns before its other tasks have ended, and a broadcast table stays for a moment.
    wait_until(lambda: spark.native_bytes() == spark.execution_bytes() == 0)
    wait_until(lambda: not spark.spill_files())
