CREATE TABLE small USING parquet AS
SELECT tinyint(a) AS t, smallint(a * 9) AS s, int(a * 999) AS i, bigint(a) * 99999 AS l, float(a / 3) AS f, a / 7 AS d,
       tinyint(b) AS t2, smallint(b) AS s2, int(b) AS i2, bigint(b) AS l2, float(b) AS f2, double(b) AS d2
FROM (SELECT nullif(id % 23 - 11, 4) AS a, nullif(id % 19 - 9, 0) AS b FROM range(437));

CREATE TABLE limits USING parquet AS SELECT * FROM VALUES
  (127Y, 32767S, 2147483647, 9223372036854775807L, 1Y),
  (-128Y, -32768S, -2147483648, -9223372036854775808L, -1Y),
  (5Y, 5S, 5, 5L, 0Y),
  (NULL, NULL, NULL, NULL, 0Y) AS limits(t, s, i, l, unit);

CREATE TABLE floats USING parquet AS
WITH specials AS (SELECT double(text) AS x FROM VALUES
  ('NaN'), ('Infinity'), ('-Infinity'), ('0.0'), ('-0.0'), ('4.9e-324'), ('1.7976931348623157e308'), ('-2.5'), ('0.1'),
  (NULL) AS specials(text))
SELECT a.x AS d, b.x AS d2, float(a.x) AS f, float(b.x) AS f2 FROM specials a, specials b;

-- never raises
-- no host rows
SELECT *, t + t2, t - t2, t * t2, t / t2, t % t2, t DIV t2, pmod(t, t2), -t, abs(t),
       s + s2, s - s2, s * s2, s / s2, s % s2, s DIV s2, pmod(s, s2), -s, abs(s),
       i + i2, i - i2, i * i2, i / i2, i % i2, i DIV i2, pmod(i, i2), -i, abs(i),
       l + l2, l - l2, l * l2, l / l2, l % l2, l DIV l2, pmod(l, l2), -l, abs(l),
       f + f2, f - f2, f * f2, f / f2, f % f2, pmod(f, f2), -f, abs(f),
       d + d2, d - d2, d * d2, d / d2, d % d2, pmod(d, d2), -d, abs(d),
       t + l, i * d, 7 - i, l % 10, 100 DIV i2, d * d + d2
FROM small;

-- never raises
SELECT *, d + d2, d - d2, d * d2, -d, abs(d), f + f2, f - f2, f * f2, -f, abs(f),
       d = d2, d < d2, d <= d2, d > d2, d >= d2, d <=> d2, d <> d2, f = f2, f < f2, f >= f2, f <=> f2,
       d IN (0.0D, 0.1D, double('NaN')), hash(d, f), xxhash64(d, f)
FROM floats;

-- never raises
SELECT *, d / d2, d % d2, pmod(d, d2), f / f2, f % f2, pmod(f, f2) FROM floats WHERE f2 <> 0;

-- never raises
SELECT *, t < s, i = l, l >= i, t <=> unit, i BETWEEN -5 AND 5, i IN (5, NULL), l NOT IN (5, 6), i IS NULL,
       i IN (1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 2147483647), hash(t, s, i, l), xxhash64(t, s, i, l)
FROM limits;

-- never raises
-- differs before Spark 3.4
SELECT *, try_add(t, unit), try_add(l, unit), try_subtract(i, -unit), try_multiply(l, l), try_divide(i, unit)
FROM limits;

-- Each of these wraps around, or is null, with ANSI off.

-- raises with ANSI: BINARY_ARITHMETIC_OVERFLOW
SELECT t + unit, s + unit, t * t, s - -unit FROM limits;
-- raises with ANSI: ARITHMETIC_OVERFLOW
SELECT i + unit, i * i, i - -unit FROM limits;
-- raises with ANSI: ARITHMETIC_OVERFLOW
SELECT l * l, l + unit, l - -unit FROM limits;
-- raises with ANSI: ARITHMETIC_OVERFLOW
SELECT -i, -l FROM limits;
-- raises with ANSI: ARITHMETIC_OVERFLOW
SELECT abs(l), abs(i) FROM limits;
-- raises with ANSI: ARITHMETIC_OVERFLOW
SELECT l DIV unit, l % unit, i % unit FROM limits WHERE unit <> 0;
-- raises with ANSI: DIVIDE_BY_ZERO
SELECT i / unit, i DIV unit FROM limits;
-- raises with ANSI
SELECT l % unit, pmod(i, unit) FROM limits;
-- raises with ANSI: DIVIDE_BY_ZERO
SELECT d / d2 FROM floats;
