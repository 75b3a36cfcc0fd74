CREATE TABLE numbers USING parquet AS SELECT
  id,
  xxhash64(id) / 9.3E18 * pow(10, id % 24 - 6) AS dense,
  CAST(xxhash64(id, 1) % 100000 AS DOUBLE) / pow(10, id % 9) AS short,
  pow(2, id % 90 - 20) AS power_of_two,
  CAST(xxhash64(id, 2) AS DOUBLE) / pow(2, id % 40) AS whole,
  CAST(xxhash64(id, 3) % pow(10, id % 13) / 1e10 AS DECIMAL(28, 10)) AS fixed
FROM range(200000);

-- no host rows
SELECT id % 100, sum(hash(a)), sum(hash(b)), sum(hash(c)), sum(hash(d))
FROM (SELECT id,
  concat(string(short), string(power_of_two)) AS a,
  concat(string(whole), string(float(whole)), string(float(short)), string(float(power_of_two))) AS b,
  concat(string(fixed), try_cast(fixed AS STRING), string(float(fixed)), string(double(string(short)))) AS c,
  concat(string(dense), string(float(dense)), string(CAST(short AS DECIMAL(20, 4)))) AS d
FROM numbers) GROUP BY 1;

CREATE TABLE texts USING parquet AS SELECT explode(array(
  '0', '-0', '+7', '+-7', ' 12\t', '127', '128', '-32769', '2147483648', '9223372036854775808', '1.5', '-1.', '.5', '.', '-',
  '1e3', '1E-2', '1e', '0e50', '1e999', '1.5f', '2d', '0x1p3', 'NaN', '-inf', 'Infinity', 'N/A', 'null', '', ' ', '1 2', '1,000',
  '１２', '\u007f1', 'TRUE', ' y', 'No', 'maybe', '0.005', '123456789012345678901234567890.125', NULL)) AS text;

-- only with ANSI off
SELECT text, tinyint(text), smallint(text), int(text), bigint(text), float(text), double(text), boolean(text),
  CAST(text AS DECIMAL(5, 2)), CAST(text AS DECIMAL(38, 2)), binary(int(text)), binary(tinyint(text)),
  boolean(CAST(text AS DECIMAL(5, 2))), string(boolean(text)), string(double(text)), string(float(text))
FROM texts;

SELECT text, try_cast(text AS TINYINT), try_cast(text AS BIGINT), try_cast(text AS DOUBLE), try_cast(text AS BOOLEAN),
  try_cast(text AS DECIMAL(5, 2))
FROM texts;

-- raises with ANSI: CAST_INVALID_INPUT
SELECT int(text) FROM texts WHERE text = '1.5';
