CREATE TABLE pairs USING parquet AS
WITH rows AS (SELECT * FROM VALUES
  (0, 0D, '', false, 0.0, array(0D)), (1, double('-0.0'), 'a long text, number one', true, 1.5, array(double('-0.0'))),
  (-7, double('NaN'), 'a long text, number two', true, -99999999999999999999999.5, array(1D, NULL)),
  (12, 2.5D, 'é', false, 7.0, array(1D, double('NaN'))), (NULL, NULL, NULL, NULL, NULL, NULL) AS rows(i, d, s, b, m, a))
SELECT x.*, y.i AS i2, y.d AS d2, y.s AS s2, y.b AS b2, y.m AS m2, y.a AS a2, float(x.d) AS f,
       IF(x.i = 12, NULL, named_struct('i', x.i, 's', x.s)) AS r, named_struct('i', y.i, 's', y.s) AS r2
FROM rows x, rows y;

-- never raises
-- no host rows
-- needs Spark 3.4
SELECT *, greatest(i, i2), least(i, i2, 3), greatest(d, d2), least(d, d2), greatest(f, 1F), greatest(s, s2), least(s, s2, 'b'),
       greatest(b, b2), greatest(m, m2), least(m, 1, i), greatest(a, a2), least(a, a2), greatest(r, r2), least(r, r2),
       greatest(NULL, i), nanvl(d, d2), nanvl(f, i2), nullif(i, i2), nullif(s, s2), nvl(i, i2), ifnull(s, s2), nvl2(i, s, s2),
       equal_null(i, i2), equal_null(a, a2), i BETWEEN i2 AND 5, i + 1 NOT BETWEEN 0 AND i2
FROM pairs;

-- never raises
-- no host rows
SELECT *, i IN (i2, 1), i IN (1, NULL, i2), d IN (d2, 2.5D), s NOT IN (s2, 'é'), m IN (m2, 7), a IN (a2, array(0D)), r IN (r2, r2),
       a IN (array(0D), array(1D, NULL)), r IN (named_struct('i', 0, 's', ''), named_struct('i', 1, 's', 'x')),
       i IN (-9, -7, -5, -3, 1, 3, 5, 7, 9, 11, 13), i IN (2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, NULL),
       s IN ('a', 'b', 'c', 'd', 'e', 'f', 'g', 'h', 'i', 'j', 'é', 'a long text, number two'),
       d IN (0D, 1D, 2D, 3D, 4D, 5D, 6D, 7D, 8D, 9D, 10D, double('NaN')),
       d IN (double('-0.0'), 1D, 2D, 3D, 4D, 5D, 6D, 7D, 8D, 9D, 10D, 2.5D),
       f IN (0F, 1F, 2F, 3F, 4F, 5F, 6F, 7F, 8F, 9F, 10F, float('NaN')),
       a IN (array(0D), array(1D), array(2D), array(3D), array(4D), array(5D), array(6D), array(7D), array(8D), array(9D),
             array(1D, double('NaN')))
FROM pairs;

-- Spark does not evaluate what follows the deciding operand.
-- only with ANSI on
-- never raises
-- bridged
SELECT i, nanvl(d, 1 / i), i IN (0, 12 DIV i) FROM pairs;

-- never raises
-- no host rows
SELECT i, assert_true(i IS NULL OR i < 100, 'too large'), IF(i > 100, raise_error('too large'), i) FROM pairs;

-- raises
SELECT i, assert_true(i < 5, 'too large') FROM pairs;

-- raises
SELECT CASE WHEN i = 12 THEN raise_error('twelve') ELSE s END FROM pairs;

CREATE TABLE moments USING parquet AS SELECT * FROM VALUES
  (DATE'2021-01-31', TIMESTAMP'2021-03-14 01:30:00', 1, INTERVAL '1' MONTH, INTERVAL '1 2' DAY TO HOUR),
  (DATE'2020-02-29', NULL, 0, INTERVAL '2147483647' MONTH, INTERVAL '106751991 4' DAY TO HOUR)
  AS moments(day, moment, n, months, span);

-- never raises
SELECT n, try_add(day, n), try_add(months, months), try_add(span, span), try_add(moment, span), try_add(moment, months),
       try_multiply(months, 2), try_divide(span, n), try_divide(months, n)
FROM moments;

-- The error of an operand is caught too.
-- only with ANSI on
-- never raises
-- bridged
SELECT n, try_add(day, int(12 DIV n)), try_subtract(moment, months) FROM moments;
