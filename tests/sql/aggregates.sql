CREATE TABLE t USING parquet AS
SELECT id, int(nullif(id % 7, 3)) AS few, id * 1000003 % 2999 * 10000000000 AS sparse,
       IF(id % 9 = 0, NULL, 'a rather long name ' || id % 50) AS name, nullif(id % 3, 2) = 0 AS flag,
       tinyint(id % 100) AS tiny, IF(id % 5 = 0, NULL, id % 1000 - 500) AS n, id / 7 AS d, float(id % 64 / 4) AS f,
       date_add(DATE'1999-12-01', int(id % 90)) AS day, timestamp_seconds(1699160000 + id % 40 * 600) AS moment
FROM range(10000);

CREATE TABLE floats USING parquet AS SELECT k, double(text) AS d, float(text) AS f FROM VALUES
  (1, '0.0'), (2, '-0.0'), (1, 'NaN'), (3, 'NaN'), (3, 'Infinity'), (4, 'Infinity'), (4, '-Infinity'), (5, NULL)
  AS floats(k, text);

CREATE TABLE longs USING parquet AS
SELECT * FROM VALUES (1, 9223372036854775807L), (1, 1L), (2, 5L), (2, NULL) AS longs(k, l);

-- no host rows
SELECT count(*), count(n), count(n, name), sum(n), sum(tiny), sum(f), avg(n), avg(f), min(n), max(d), min(name),
       max(name), min(flag), max(day), min(moment), bool_and(flag), bool_or(flag), count_if(flag),
       sum(n) FILTER (WHERE flag), count(*) FILTER (WHERE name IS NULL)
FROM t;

-- no host rows
SELECT few, count(*), count(n), count(n, name), sum(n), sum(tiny), sum(f), avg(n), avg(f), min(n), max(d), min(name),
       max(name), min(flag), max(day), min(moment), bool_or(flag), sum(n) FILTER (WHERE flag), sum(n) / count(*)
FROM t GROUP BY few;

-- approximate
SELECT few, sum(d), avg(d) FROM t GROUP BY few;

SELECT count(*), count(n), sum(n), avg(d), min(name), first(n) FROM t WHERE id < 0;
SELECT few, count(*) FROM t WHERE id < 0 GROUP BY few;

SELECT sparse, count(*), max(id) FROM t GROUP BY sparse;
SELECT name, flag, tiny, day, moment, few, sum(n) FROM t GROUP BY name, flag, tiny, day, moment, few;
SELECT id % 10 + few, substring(name, 20), sum(n) FROM t GROUP BY 1, 2 HAVING sum(n) > 0;
SELECT DISTINCT name, flag FROM t;
SELECT few, count(DISTINCT n), sum(DISTINCT n), avg(f), max(name) FROM t GROUP BY few;
SELECT count(DISTINCT name, few) FROM t;

SELECT k, first(n), last(n), first(n, true), last(n, true)
FROM (SELECT id % 3 AS k, IF(id < 4 OR id > 95, NULL, id) AS n FROM range(0, 100, 1, 1)) GROUP BY k;

-- All NaNs are one key, and so are both zeros.
SELECT d, f, count(*) FROM floats GROUP BY d, f;
SELECT k, min(d), max(d), min(f), max(f), sum(d), avg(f) FROM floats GROUP BY k;

-- raises with ANSI: ARITHMETIC_OVERFLOW
SELECT sum(l) FROM longs;
-- raises with ANSI: ARITHMETIC_OVERFLOW
SELECT k, sum(l), avg(l) FROM longs GROUP BY k;
