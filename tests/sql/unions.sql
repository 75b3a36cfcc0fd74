CREATE TABLE a USING parquet AS SELECT id, nullif(id % 9, 4) AS k, 'a string that is long ' || id AS s FROM range(0, 300, 1, 3);
CREATE TABLE b USING parquet AS SELECT id, int(id % 5) AS k, string(NULL) AS s FROM range(0, 70, 1, 1);

-- plan has: StokerUnion
SELECT k, count(*), max(s) FROM (SELECT * FROM a UNION ALL SELECT * FROM b UNION ALL SELECT id, 1, 'x' FROM range(9)) GROUP BY k;
SELECT k FROM a UNION SELECT k + 6 FROM b UNION SELECT 77;
-- in order
SELECT id FROM range(0, 9, 1, 2) UNION ALL SELECT id FROM range(0) UNION ALL SELECT -id FROM range(0, 9, 1, 4);
SELECT /*+ BROADCAST(b) */ * FROM b JOIN (
  SELECT k, sum(id) FROM a GROUP BY k
  UNION ALL SELECT /*+ MERGE(a) */ a.k, b.id FROM a JOIN b USING (id)
  UNION ALL SELECT DISTINCT k, 1 FROM (SELECT k FROM a UNION ALL SELECT k FROM b)) u USING (k);
SELECT total + 1 FROM (SELECT k, sum(id) AS total FROM a GROUP BY k UNION ALL SELECT k, max(id) FROM a GROUP BY k)
GROUP BY k, total;

-- Each input numbers its own partitions.
SELECT max(r), sum(p) FROM (
  SELECT rand(1) AS r, spark_partition_id() AS p FROM range(0, 9, 1, 2)
  UNION ALL SELECT rand(1), spark_partition_id() FROM range(0, 9, 1, 3));
SELECT id, spark_partition_id() FROM (SELECT id FROM range(0, 9, 1, 2) UNION ALL SELECT id FROM range(0, 9, 1, 3));

-- plan has: StokerSample
SELECT id FROM (SELECT * FROM range(0, 20000, 1, 3)) TABLESAMPLE (3 PERCENT) REPEATABLE (7);
SELECT * FROM a TABLESAMPLE (40 PERCENT) REPEATABLE (1) WHERE k > 2;
SELECT count(*) FROM a TABLESAMPLE (0 PERCENT) REPEATABLE (1);

CREATE TABLE by_key USING parquet PARTITIONED BY (k) AS SELECT id, k FROM b;

-- Spark pushes a pruning filter into the input that has no partitions too.
-- plan has: dynamicpruningexpression(true)
SELECT /*+ MERGE(few) */ count(*) FROM (SELECT k, id FROM by_key UNION ALL SELECT k, id FROM b) u
JOIN (SELECT k FROM b WHERE id < 3) few USING (k);
