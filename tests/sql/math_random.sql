-- Each partition has more than one batch.
-- never raises
-- no host rows
SELECT sum(hash(id, a)), sum(hash(id, b)), sum(hash(id, c)), sum(hash(id, d)), sum(hash(id, e)), sum(hash(id, f))
FROM (SELECT id, rand(7) AS a, randn(7) AS b, random(-9223372036854775808L) AS c, rand(NULL) AS d,
             monotonically_increasing_id() AS e, spark_partition_id() AS f
      FROM range(0, 30003, 1, 3));

-- A sequence moves on only where Spark evaluates it, and two calls have one each.
-- never raises
-- no host rows
SELECT id, IF(id % 3 = 0, rand(1), randn(2)), nullif(id % 4, 0) + rand(3), rand(4) - rand(4), id > 20 AND rand(5) < 0.5D
FROM range(0, 60, 1, 2) WHERE rand(6) < 0.8D;
