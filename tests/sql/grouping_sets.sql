CREATE TABLE t USING parquet AS
SELECT id, nullif(id % 4, 1) AS a, IF(id % 9 = 0, NULL, 'a string that is long ' || id % 3) AS b, array(id % 2) AS c,
  CAST(hash(id) / 100 AS DECIMAL(25, 2)) AS price
FROM range(9000);

-- plan has: StokerExpand
-- no host rows
SELECT a, b, c, grouping_id(), grouping(a), count(*), sum(price), max(b) FROM t GROUP BY CUBE (a, b, c);
SELECT a, b, avg(price) FROM t GROUP BY ROLLUP (a, b) HAVING grouping(b) = 1;
SELECT a, id % 5, count(DISTINCT b) FROM t GROUP BY GROUPING SETS ((a), (id % 5), (), (a));
-- plan has: StokerExpand
SELECT a, count(DISTINCT b), sum(DISTINCT id % 100), count(DISTINCT c, b) FILTER (WHERE id > 50), min(price) FROM t GROUP BY a;
SELECT count(DISTINCT a), count(DISTINCT b), count(*) FROM t WHERE id < 0;

-- in order
-- needs Spark 3.4
SELECT * FROM (SELECT id, id * 2 AS twice, nullif(id % 3, 0) AS rest FROM range(0, 5000, 1, 1))
UNPIVOT (value FOR name IN (twice, rest));
