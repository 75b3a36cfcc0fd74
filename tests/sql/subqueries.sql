CREATE TABLE t USING parquet AS
SELECT id, id % 5 AS k, CAST(id / 4 AS decimal(25, 2)) AS m, 'name ' || id AS s FROM range(40);

SELECT id FROM t WHERE m > (SELECT avg(m) FROM t);

-- Spark merges these into one subquery that gives a struct.
SELECT id, id - (SELECT max(id) FROM t), (SELECT min(s) FROM t), m / (SELECT sum(m) FROM t) FROM t;

SELECT id, (SELECT s FROM t WHERE id < 0), coalesce((SELECT m FROM t WHERE id = 99), m) FROM t;
SELECT k, sum(m) FROM t GROUP BY k HAVING sum(m) > (SELECT max(m) * 4 FROM t WHERE id > (SELECT min(id) FROM t));
SELECT id, (SELECT count(*) FROM t u WHERE u.id = t.id * 3) FROM t;
SELECT id FROM t WHERE m = (SELECT max(m) FROM t u WHERE u.k = t.k);

-- Equal plans with other values must not be taken for each other.
SELECT id FROM t WHERE id = (SELECT max(id) FROM t WHERE k = 1)
UNION ALL SELECT id FROM t WHERE id = (SELECT max(id) FROM t WHERE k = 2);

-- raises: SCALAR_SUBQUERY_TOO_MANY_ROWS
SELECT id + (SELECT id FROM t) FROM t;
-- raises with ANSI: DIVIDE_BY_ZERO
SELECT id / (SELECT min(id) FROM t) FROM t;
