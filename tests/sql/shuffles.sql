CREATE TABLE t USING parquet AS
SELECT id, n > 0 AS b, tinyint(n) AS t, smallint(n) AS s, n AS i, xxhash64(n) AS l, float(n / 3) AS f, n / 7 AS d,
       CAST(n / 8 AS decimal(12, 3)) AS narrow, CAST(n * 1e16 AS decimal(38, 2)) AS wide, repeat('é', n % 9) || n AS text,
       unhex(hex(n)) AS bytes, date_add(DATE'0000-06-01', n % 100) AS day, timestamp_seconds(n) AS moment,
       CAST(timestamp_seconds(n) AS timestamp_ntz) AS wall_clock
FROM (SELECT id, IF(id % 10 = 0, NULL, hash(id) % 100000) AS n FROM range(600));

SET spark.sql.adaptive.coalescePartitions.enabled = false;

-- Partitions are collected in turn, so the order shows which one each row went to.
-- in order
-- plan has: StokerExchange hash
SELECT * FROM t DISTRIBUTE BY b, t, s, i, l, f, d, narrow, wide, text, bytes, day, moment, wall_clock SORT BY id;
-- in order
SELECT id FROM (SELECT /*+ REPARTITION(37, text) */ * FROM t) SORT BY id;
-- in order
SELECT id FROM t DISTRIBUTE BY i % 5 SORT BY id;

-- plan has: StokerExchange range
SELECT * FROM t ORDER BY text DESC, id;
-- in order
SELECT id FROM (SELECT /*+ REPARTITION_BY_RANGE(4, id) */ id FROM range(0, 100, 1, 1)) SORT BY id DESC;

-- plan has: StokerExchange RoundRobin
SELECT /*+ REPARTITION(5) */ * FROM t;
-- plan has: StokerExchange SinglePartition
SELECT /*+ REPARTITION(1) */ * FROM t;
SELECT count(*) FROM (SELECT /*+ REPARTITION(4) */ 1 FROM t);
SELECT /*+ REBALANCE(b) */ id, b FROM t;
SELECT /*+ REPARTITION(3, id) */ id FROM range(0);

SET spark.sql.execution.sortBeforeRepartition = false;
SET spark.sql.adaptive.enabled = false;

-- Unsorted, rows are dealt out exactly as Spark deals them.
-- in order
SELECT id FROM (SELECT /*+ REPARTITION(5) */ id FROM range(0, 50, 1, 2)) SORT BY id;

-- plan has: ReusedExchange
WITH counts AS (SELECT t, count(*) AS n FROM t GROUP BY t) SELECT * FROM counts UNION ALL SELECT * FROM counts;
