CREATE TABLE payments USING parquet AS
SELECT CAST((id * 104729 % 90000001 - 900000) * 0.01 AS DECIMAL(18, 2)) AS amount,
       CAST(nullif(id * 7919 % 9000001 + 1, 7920) * 0.000001 AS DECIMAL(12, 6)) AS rate,
       CAST((id % 4000 - 1999.5) * 0.0002 AS DECIMAL(5, 4)) AS fee,
       CAST(xxhash64(id) * 0.0000000007 AS DECIMAL(38, 18)) AS balance
FROM range(20000);

-- Seeded digits of every length, with either sign.
CREATE TABLE wide USING parquet AS
WITH texts AS (
  SELECT id, IF(id % 3 = 0, '-', '') AS first_sign, IF(id % 5 < 2, '-', '') AS second_sign,
         left(concat(xxhash64(id, 1) & 9223372036854775807, xxhash64(id, 2) & 9223372036854775807, '55'), int(1 + id % 38)) AS a,
         left(concat(1, xxhash64(id, 3) & 9223372036854775807, xxhash64(id, 4) & 9223372036854775807, '5'), int(1 + id % 37)) AS b
  FROM range(4000))
SELECT id, CAST(concat(first_sign, a) AS DECIMAL(38, 0)) AS whole, CAST(concat(second_sign, b, 'e-10') AS DECIMAL(38, 10)) AS mixed,
       CAST(concat(first_sign, a, 'e-30') AS DECIMAL(38, 30)) AS fine, CAST(concat(second_sign, b, 'e-38') AS DECIMAL(38, 38)) AS fraction,
       CAST(concat(first_sign, '0.', a) AS DECIMAL(38, 38)) AS tenths, CAST(concat(second_sign, left(b, 19)) AS DECIMAL(20, 0)) AS count
FROM texts;

CREATE TABLE limits USING parquet AS
SELECT CAST(a AS DECIMAL(38, 0)) AS whole, CAST(b AS DECIMAL(38, 38)) AS fraction, CAST(c AS DECIMAL(3, 1)) AS small FROM VALUES
  ('99999999999999999999999999999999999999', '0.00000000000000000000000000000000000007', '-99.5'),
  ('-99999999999999999999999999999999999999', '-0.99999999999999999999999999999999999999', '0'),
  ('5', '-0.0000005', '-0.5'), ('-5', '0.0000005', '2.5'), ('0', NULL, NULL) AS limits(a, b, c);

-- never raises
-- no host rows
SELECT sum(hash(amount * rate * fee)), sum(hash(amount * rate * (1 - fee) / rate)), sum(hash(amount / rate, rate / fee)),
       sum(hash(balance * balance, balance * rate)), sum(hash(balance / rate, amount / balance, balance / balance)),
       sum(hash(amount % rate, balance % fee, fee % balance)), sum(hash(pmod(amount, rate), pmod(balance, fee))),
       sum(hash(amount DIV rate, balance DIV fee)), sum(hash(round(amount * rate, 2), round(amount, 1), round(balance, 3))),
       sum(hash(bround(amount, 1), bround(fee, 3), bround(amount, -1), round(amount, -3), round(fee, 7))),
       sum(hash(ceil(amount), floor(amount), ceil(balance), floor(fee), ceil(fee, 2), floor(amount, -2), ceil(amount, -20)))
FROM payments;

-- never raises
-- no host rows
-- differs before Spark 3.4
SELECT id, fine * fine, fine * tenths, tenths * tenths, mixed * fraction, whole * tenths * 0 + fine * count, fine / count,
       tenths / mixed, count + tenths, count - tenths, mixed + tenths, mixed - fine, count % fine, fine % tenths,
       tenths % whole, pmod(fine, mixed), fine DIV mixed, whole DIV count
FROM wide WHERE abs(count) < 1e9 AND whole BETWEEN -1e30 AND 1e30 AND tenths NOT BETWEEN -0.01 AND 0.01;

-- never raises
-- no host rows
-- differs before Spark 3.4
SELECT id, fine * fine, tenths * fraction, mixed * tenths, fine / tenths, mixed / whole, fine - tenths, mixed + fine,
       round(fine, 5), bround(fine, 29), round(tenths), bround(tenths, 37), ceil(tenths), floor(tenths), ceil(mixed, 3),
       floor(mixed, -5), round(tenths, -3), ceil(tenths, -3), floor(fine, -20), greatest(mixed, count), least(mixed, count, NULL)
FROM wide WHERE whole <> 0 AND tenths <> 0;

-- never raises
-- needs Spark 3.4
SELECT id, try_multiply(whole, mixed), try_multiply(mixed, mixed), try_divide(whole, mixed), try_divide(mixed, fraction),
       try_divide(count, fine), try_add(whole, fraction), try_subtract(whole, mixed), try_add(whole, whole)
FROM wide;

-- never raises
-- needs Spark 3.4
SELECT *, try_add(whole, fraction), try_subtract(whole, fraction), round(small), bround(small), ceil(small), floor(small),
       round(small, -2), ceil(whole), round(fraction, 6), bround(fraction, 6), try_divide(small, small)
FROM limits;

-- raises with ANSI: NUMERIC_VALUE_OUT_OF_RANGE
SELECT whole * whole, whole + whole, whole / fraction, pmod(small, whole) FROM limits WHERE whole <> 0;
-- raises with ANSI
SELECT whole % small, pmod(whole, small), whole DIV small FROM limits WHERE abs(small) <> 99.5;
-- raises
SELECT round(whole, -1) FROM limits;
-- raises
-- differs before Spark 3.4
SELECT whole % fraction FROM limits;
-- Spark rounds an opposite to 34 digits.
-- raises: NUMERIC_VALUE_OUT_OF_RANGE
-- needs Spark 4
SELECT abs(fraction) FROM limits;

CREATE TABLE long_ones USING parquet AS
SELECT CAST(concat('9', lpad(id * 7919, 6, '0'), '.', abs(xxhash64(id)), '12345678901') AS DECIMAL(37, 30)) AS a,
  CAST(concat(1 + id % 9, '00000.', abs(xxhash64(id, 1)), '7') AS DECIMAL(30, 24)) AS b,
  CAST(concat(11 + id % 9, 'e-24') AS DECIMAL(24, 24)) AS c
FROM range(100);

-- Spark 3.3 rounds these to 38 digits before it rounds them to their types.
-- no host rows
SELECT a * b, a / c FROM long_ones;

SET spark.sql.decimalOperations.allowPrecisionLoss=false;

-- never raises
-- needs Spark 3.4
SELECT id, try_multiply(fine, tenths), try_multiply(tenths, tenths), try_divide(fine, mixed), try_divide(fraction, tenths),
       try_divide(count, fine), try_add(mixed, fine), try_subtract(tenths, count)
FROM wide;
