CREATE TABLE t USING parquet AS
SELECT id, 'a string that is long ' || id AS s,
  IF(id % 5 = 0, NULL, transform(array_repeat(id, int(id % 4)), (n, i) -> nullif(n + i, 7))) AS numbers,
  IF(id % 7 = 0, NULL, map_filter(map('a', string(id), 'b', NULL), (k, v) -> id % 3 > 0)) AS pairs,
  slice(array(struct(id AS n, 'x' || id AS text), NULL, struct(-id AS n, string(NULL) AS text)), 1, int(id % 4)) AS structs
FROM range(60);

-- plan has: StokerGenerate
-- no host rows
SELECT id, s, explode(numbers) FROM t;
SELECT id, explode_outer(numbers) FROM t;
SELECT id, posexplode(numbers) FROM t;
SELECT id, numbers, posexplode_outer(numbers) FROM t;
SELECT id, explode(pairs) FROM t;
SELECT posexplode_outer(pairs) FROM t;
SELECT id, inline(structs) FROM t;
SELECT id, inline_outer(structs) FROM t;
SELECT id, stack(3, id, s, -id, NULL, 7L) FROM t;
SELECT id, n, k, v FROM t LATERAL VIEW explode(numbers) AS n LATERAL VIEW OUTER explode(pairs) AS k, v WHERE n % 2 = 0;
SELECT count(*) FROM t LATERAL VIEW explode(numbers) AS n;
-- needs Spark 3.4
SELECT t.id, e.* FROM t, LATERAL posexplode(numbers) e;
-- in order
SELECT id, posexplode(sequence(0, id * 3000)) FROM range(0, 4, 1, 1);

-- plan has: replicaterows
SELECT id % 7, s > 'a string that is long 3' FROM t EXCEPT ALL SELECT id % 5, true FROM t WHERE id < 20;
SELECT id % 7 FROM t INTERSECT ALL SELECT id % 5 FROM t;

-- A row with no elements is dropped before its column is computed.
-- never raises
SELECT share, n FROM (SELECT 12 DIV (id % 4) AS share, numbers FROM t) LATERAL VIEW explode(numbers) AS n;
-- raises with ANSI: DIVIDE_BY_ZERO
SELECT explode(array(12 DIV id)) FROM t;
