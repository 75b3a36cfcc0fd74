CREATE TABLE spans USING parquet AS
SELECT id, n, CAST(n * 7 AS INTERVAL MONTH) + INTERVAL '0-0' YEAR TO MONTH AS months,
  make_dt_interval(n % 3, 0, 0, CAST(xxhash64(id) % 100000000000 AS DECIMAL(12, 0)) * (id % 3) * 0.000001) AS micros,
  CAST(n * 0.125 + 0.0625 AS DECIMAL(10, 4)) AS fraction
FROM (SELECT id, IF(id = 0, NULL, CAST(id - 100 AS INT)) AS n FROM range(200));

-- no host rows
SELECT id, make_ym_interval(n, 5), make_dt_interval(n, n, n, fraction), extract(YEAR FROM months),
  extract(MONTH FROM months), extract(DAY FROM micros), extract(HOUR FROM micros), extract(MINUTE FROM micros),
  extract(SECOND FROM micros), months + months, months - INTERVAL 1 YEAR, -months, abs(months), sign(months), months * n,
  months * fraction, months * 0.5D, months / 2, months / fraction, months / 0.4F, months DIV INTERVAL 5 MONTHS,
  micros + micros, micros - INTERVAL 1 HOUR, -micros, abs(micros), sign(micros), micros * id, micros * fraction,
  micros * 1.5D, micros / -2, micros / fraction, micros / 2D, micros DIV INTERVAL 7 MINUTES
FROM spans;

-- no host rows
-- needs Spark 3.4
-- differs before Spark 3.5
SELECT id, CAST(months AS STRING), CAST(CAST(months AS INTERVAL YEAR) AS STRING), CAST(CAST(n AS INTERVAL MONTH) AS STRING),
  CAST(micros AS STRING), CAST(CAST(micros AS INTERVAL DAY) AS STRING), CAST(CAST(micros AS INTERVAL HOUR) AS STRING),
  CAST(CAST(micros AS INTERVAL DAY TO HOUR) AS STRING), CAST(CAST(micros AS INTERVAL HOUR TO MINUTE) AS STRING),
  CAST(CAST(micros AS INTERVAL MINUTE TO SECOND) AS STRING), CAST(CAST(fraction AS INTERVAL SECOND) AS STRING),
  CAST(CAST(n AS INTERVAL MINUTE) AS STRING), CAST(months AS SMALLINT), CAST(micros AS BIGINT),
  CAST(micros AS DECIMAL(12, 2)), CAST(months AS DECIMAL(30, 1)), CAST(fraction AS INTERVAL YEAR),
  CAST(fraction AS INTERVAL DAY), CAST(CAST(micros AS STRING) AS INTERVAL DAY TO SECOND),
  CAST(CAST(months AS STRING) AS INTERVAL YEAR TO MONTH), CAST(concat(n, '-11') AS INTERVAL YEAR TO MONTH),
  CAST(concat(n, ':05') AS INTERVAL HOUR TO MINUTE), CAST(CAST(fraction * 17 AS STRING) AS INTERVAL SECOND)
FROM spans;

-- no host rows
SELECT id, CAST(i AS STRING), CAST(-i AS STRING), CAST(i + i AS STRING), CAST(i - make_interval(1) AS STRING),
  CAST(i * 1.7D AS STRING), CAST(i / 7 AS STRING), extract(YEAR FROM i), extract(MONTH FROM i), extract(DAY FROM i),
  extract(HOUR FROM i), extract(MINUTE FROM i), extract(SECOND FROM i), CAST(make_interval(0, 0, 0, n) AS STRING),
  CAST(CAST(concat(n, ' days 1 Hour -3 weeks') AS INTERVAL) AS STRING)
FROM (SELECT id, n, make_interval(n % 2, n, 1, -n, n, n, fraction) AS i FROM spans);

CREATE TABLE texts USING parquet AS
SELECT * FROM VALUES ('1-12'), ('1-011'), (' 1-2'), ('+1 23:59:59.1234567'), ('1 24:00:00'), ('1 1:2:3.'), ('7'), (''),
  ('1:60'), ('99999999'), ("interval -'1-2' year to month"), ("INTERVAL '5' DAY"), ('1.5'), ('1 day '), ('2 dayss'),
  ('-0.5'), ('-0-3'), ('-0:05'), ('-0:01.5'), ('-0 01'), ('-0 0:0:1.5'), ("INTERVAL '-1.5' SECOND") AS t(s);

SELECT s, try_cast(s AS INTERVAL YEAR TO MONTH), try_cast(s AS INTERVAL YEAR), try_cast(s AS INTERVAL DAY TO SECOND),
  try_cast(s AS INTERVAL DAY), try_cast(s AS INTERVAL HOUR TO MINUTE), try_cast(s AS INTERVAL SECOND),
  try_cast(s AS INTERVAL MINUTE TO SECOND), try_cast(s AS INTERVAL DAY TO HOUR), CAST(try_cast(s AS INTERVAL) AS STRING)
FROM texts;

-- needs Spark 3.4
-- differs before Spark 3.5
SELECT id, try_cast(months AS TINYINT), try_cast(id * 100000000 AS INTERVAL MONTH), try_cast(micros AS DECIMAL(5, 1)) FROM spans;

-- raises
SELECT months * 100000000 FROM spans;

-- raises: INTERVAL_DIVIDED_BY_ZERO
SELECT micros / n FROM spans;

-- raises: CAST_OVERFLOW
-- needs Spark 3.4
SELECT CAST(months AS TINYINT) FROM spans;

-- raises with ANSI
SELECT CAST(make_interval(n * 10000000) AS STRING) FROM spans;
