-- Seeded samples: near zero, of every size, and within a few bits of a power of two.
CREATE TABLE samples USING parquet AS
SELECT rand(1) * 2 - 1 AS unit, randn(2) * 12 AS moderate, (rand(3) - 0.5D) * 1500 AS large,
       (rand(4) - 0.3D) * pow(2, floor(rand(5) * 140 - 70)) AS scattered,
       (1 + rand(6)) * pow(2, floor(rand(7) * 2098 - 1075)) AS vast,
       (1 + randn(8) * pow(2, -floor(rand(9) * 45))) * pow(2, id % 5 - 2) AS near_power,
       double((id * 7919 % 2000001 - 1000000) * 0.001) AS price
FROM range(200000);

CREATE TABLE specials USING parquet AS
WITH sizes AS (SELECT double(text) AS x FROM VALUES
  ('NaN'), ('Infinity'), ('0'), ('4.9e-324'), ('2.2250738585072014e-308'), ('1e-20'), ('0.1'), ('0.5'), ('0.975'), ('1'),
  ('1.005'), ('1.5'), ('2'), ('2.5'), ('3'), ('10'), ('22'), ('25'), ('709.782712893384'), ('709.7827128933841'),
  ('710.4758600739439'), ('710.475860073944'), ('745.1332191019411'), ('745.1332191019412'), ('1023.5'), ('1024'),
  ('1074'), ('1075'), ('4503599627370497'), ('9.3e18'), ('2e23'), ('1.3407807929942596e154'), ('3.4028235e38'),
  ('1.7976931348623157e308'), (NULL) AS sizes(text))
SELECT x, float(x) AS f FROM (SELECT x FROM sizes UNION ALL SELECT -x FROM sizes);

CREATE TABLE special_pairs USING parquet AS SELECT a.x, b.x AS y FROM specials a, specials b;

CREATE TABLE integers USING parquet AS
SELECT tinyint(n % 100) AS t, smallint(n * 5) AS s, int(n * 1250) AS i, n * 123456789125 AS l, int(n) AS n,
       make_ym_interval(0, int(n)) AS months, make_dt_interval(0, 0, int(n)) AS minutes
FROM (SELECT nullif(id - 60, 7) AS n FROM range(200));

CREATE TABLE limits USING parquet AS SELECT * FROM VALUES
  (127Y, 32767S, 2147483647, 9223372036854775807L), (-128Y, -32768S, -2147483648, -9223372036854775808L) AS limits(t, s, i, l);

-- never raises
-- no host rows
SELECT sum(hash(exp(moderate))), sum(hash(exp(large))), sum(hash(exp(scattered))),
       sum(hash(expm1(unit))), sum(hash(expm1(moderate))), sum(hash(expm1(large))), sum(hash(expm1(scattered))),
       sum(hash(sinh(moderate), sinh(large), sinh(scattered))), sum(hash(cosh(moderate), cosh(large), cosh(scattered))),
       sum(hash(tanh(moderate), tanh(scattered))), sum(hash(ln(moderate), ln(vast), ln(near_power))),
       sum(hash(log10(moderate), log10(vast), log10(near_power))), sum(hash(log2(vast), log(moderate, large))),
       sum(hash(log1p(unit), log1p(scattered), log1p(vast), log1p(near_power - 1)))
FROM samples;

-- never raises
-- no host rows
-- changes in Spark 4.2
-- differs before Spark 3.5
SELECT sum(hash(asin(unit), asin(scattered), asin(near_power))), sum(hash(acos(unit), acos(scattered), acos(near_power))),
       sum(hash(atan(moderate), atan(scattered))), sum(hash(atan2(unit, moderate), atan2(scattered, -unit), atan2(vast, unit))),
       sum(hash(asinh(scattered), asinh(vast))), sum(hash(acosh(moderate), acosh(vast))), sum(hash(atanh(unit))),
       sum(hash(cbrt(moderate), cbrt(vast))), sum(hash(hypot(unit, moderate), hypot(scattered, large))),
       sum(hash(pow(abs(moderate), unit), pow(near_power, large), pow(vast, unit), pow(moderate, rint(large)))),
       sum(hash(degrees(large), radians(large), sqrt(vast)))
FROM samples;

-- never raises
-- no host rows
-- changes in Spark 4.3
SELECT sum(hash(round(price, 2), round(price), round(price, -1))), sum(hash(bround(price, 2), bround(price, 1))),
       sum(hash(round(large, 3), round(large, 12), round(large, 15), round(unit, 16), round(unit, 25), round(large, -2))),
       sum(hash(round(float(price), 2), round(float(large), 4), bround(float(price), 1), round(float(unit), 9))),
       sum(hash(ceil(scattered), floor(scattered))), sum(width_bucket(large, -100, price, 37))
FROM samples;

-- never raises
-- no host rows
-- changes in Spark 4.2
-- differs before Spark 3.5
SELECT x, exp(x), expm1(x), sinh(x), cosh(x), tanh(x), ln(x), log(x), log10(x), log2(x), log1p(x), asin(x), acos(x),
       atan(x), asinh(x), acosh(x), atanh(x), cbrt(x), sqrt(x), rint(x), sign(x), degrees(x), radians(x), ceil(x), floor(x),
       ceil(f), positive(x), negative(x), isnan(x), isnan(f)
FROM specials;

-- never raises
SELECT x, round(x), bround(x), round(x, 2), bround(x, 1), round(x, -1), bround(x, -1), round(x, 20), round(x, -23),
       round(x, 38), round(x, -38), round(f), bround(f), round(f, 2), round(f, -38), round(f, 30), round(x, NULL)
FROM specials;

-- never raises
SELECT x, y, pow(x, y), atan2(x, y), hypot(x, y), log(x, y), nanvl(x, y), nanvl(float(x), float(y)), greatest(x, y),
       least(x, y), width_bucket(x, y, 2.5D, 10), width_bucket(0.3D, x, y, 9223372036854775806L), x IN (y, 1D)
FROM special_pairs;

-- never raises
-- no host rows
SELECT n, round(t, -1), round(s, -2), round(i, -2), round(l, -1), bround(t, -1), bround(s, -1), bround(i, -2), bround(l, -1),
       round(i), round(l, 2), round(l, -19), round(t, -38), ceil(l), floor(i), factorial(n), sign(n), sign(months),
       sign(minutes), width_bucket(n, 100, -20, n), width_bucket(months, INTERVAL '0' YEAR, INTERVAL '10' YEAR, 7),
       width_bucket(minutes, INTERVAL '0' DAY, INTERVAL '2' HOUR, 7)
FROM integers;

-- raises with ANSI: ARITHMETIC_OVERFLOW
-- differs before Spark 3.4
SELECT round(t, -1), round(s, -1), bround(i, -1), round(l, -1), round(l, -19) FROM limits;

-- never raises
-- no host rows
-- differs before Spark 3.4
SELECT l, try_add(t, t), try_subtract(s, -32768S), try_multiply(i, i), try_add(l, l), try_divide(l, t - t) FROM limits;

-- bridged
SELECT x, sin(x), cos(x), tan(x) FROM specials;
