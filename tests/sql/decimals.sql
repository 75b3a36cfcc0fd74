-- The values of `wide` straddle what 64 bits hold.
CREATE TABLE prices USING parquet AS
SELECT int(id % 4) AS k, CAST(n / 100 AS decimal(7, 2)) AS small, CAST(n * 7654321 / 10000 AS decimal(18, 4)) AS medium,
       CAST(CAST(n AS decimal(9, 0)) * 1234567890.123457 AS decimal(30, 6)) AS wide,
       CAST(nullif(id % 13 - 6, 0) * 0.125 AS decimal(38, 18)) AS fine
FROM (SELECT id, IF(id % 11 = 0, NULL, id * 7919 % 40001 - 20000) AS n FROM range(500));

CREATE TABLE huge USING parquet AS
SELECT k, CAST(digits AS decimal(38, 0)) AS x, CAST(unit AS decimal(1, 0)) AS unit FROM VALUES
  (1, repeat('9', 38), 1), (1, repeat('9', 38), 1), (2, '-' || repeat('9', 38), -1), (2, '-1', 0), (3, '5', 0),
  (3, '9223372036854775807', 1), (3, '-9223372036854775809', 1), (4, NULL, NULL) AS huge(k, digits, unit);

-- never raises
SELECT *, small + medium, medium - wide, wide + fine, small * small, small * medium, medium * medium, medium * wide,
       wide * fine, fine * fine, small / fine, medium / 7, wide / 3.00, wide / fine, -wide, abs(medium), small + 1,
       small * 2.5D, small < medium, wide >= medium, fine = 0.25, small IN (79.19, -41.62), hash(small, medium, wide),
       xxhash64(small, medium, wide, fine)
FROM prices;

-- no host rows
SELECT small * (1 - small) * (1 + small), medium + small FROM prices;

-- never raises
SELECT sum(small), sum(medium), sum(wide), sum(fine), avg(small), avg(medium), avg(wide), avg(fine), min(wide),
       max(wide), min(small), sum(medium * medium), count(wide)
FROM prices;

-- never raises
SELECT k, sum(small), sum(medium), sum(wide), sum(fine), avg(small), avg(medium), avg(wide), avg(fine), max(fine)
FROM prices GROUP BY k;

SELECT sum(small), sum(wide), avg(small), avg(wide) FROM prices WHERE k > 9;
SELECT fine, count(*), sum(DISTINCT wide) FROM prices GROUP BY fine ORDER BY fine;
SELECT x, unit, hash(x), x > unit, x - unit FROM huge ORDER BY x, unit;

-- Spark rounds a negated decimal to 34 digits.
-- raises: NUMERIC_VALUE_OUT_OF_RANGE
-- needs Spark 4
SELECT -x, abs(x) FROM huge;

-- raises with ANSI: NUMERIC_VALUE_OUT_OF_RANGE
SELECT x + unit FROM huge;
-- raises with ANSI: NUMERIC_VALUE_OUT_OF_RANGE
SELECT x * x FROM huge;
-- raises with ANSI: NUMERIC_VALUE_OUT_OF_RANGE
SELECT x / 0.001 FROM huge;
-- raises with ANSI: DIVIDE_BY_ZERO
SELECT x / unit FROM huge WHERE k = 3;

-- raises with ANSI
SELECT k, sum(x) FROM huge GROUP BY k;
-- raises with ANSI
SELECT sum(x) FROM huge WHERE k = 1;
-- raises with ANSI
SELECT sum(x) FROM huge WHERE k = 2;
-- raises with ANSI
SELECT k, avg(x) FROM huge GROUP BY k;
-- raises with ANSI
SELECT avg(x) FROM huge WHERE k = 1;
-- never raises
SELECT k, sum(x), avg(x) FROM huge WHERE k >= 3 GROUP BY k;
