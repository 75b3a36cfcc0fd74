-- What only Spark 4.1 has, or computes so.

SET spark.sql.timeType.enabled=true;

CREATE TABLE parts USING parquet AS
SELECT id, CAST(id % 24 AS INT) AS h, CAST(id * 7 % 60 AS INT) AS m, CAST(id * 0.371293 AS DECIMAL(8, 6)) AS s,
  timestamp_seconds(1636243200 + id * 1800) AS t, date_add(DATE '2021-03-10', CAST(id AS INT)) AS d,
  elt(CAST(id % 5 AS INT) + 1, 'hour', 'MINUTE', 'Second', 'millisecond', 'MICROSECOND') AS unit
FROM range(150);

-- no host rows
-- needs Spark 4.1
SELECT id, dayname(d), monthname(d), timestampadd(MICROSECOND, id, t), timestampadd(SECOND, -id, t),
  timestampadd(HOUR, 24, t), timestampadd(DAY, h - 3, t), timestampadd(DAYOFYEAR, 1, t), timestampadd(WEEK, m, t),
  timestampadd(MONTH, -m, t), timestampadd(QUARTER, h, t), timestampadd(YEAR, h, CAST(t AS TIMESTAMP_NTZ)),
  try_make_timestamp(2021, h, m, 1, 1, s), try_make_timestamp_ntz(2021, 2, m, h, m, s), try_to_date(unit, 'yyyy'),
  CAST(try_make_interval(h, m) AS STRING)
FROM parts;

-- raises: DATETIME_OVERFLOW
SELECT timestampadd(YEAR, id * 100000, t) FROM parts;

-- no host rows
-- changes in Spark 4.3
-- needs Spark 4.1
SELECT id, x, hour(x), minute(x), second(x), extract(SECOND FROM x), extract(SECOND FROM CAST(x AS TIME(2))),
  time_trunc(unit, x), time_diff(unit, x, TIME '12:00:00'), x - TIME '01:02:03', x + INTERVAL '0.5' SECOND,
  CAST(x AS STRING), CAST(x AS INT), CAST(x AS DECIMAL(10, 3)), CAST(CAST(x AS STRING) AS TIME(3)),
  to_time(CAST(x AS STRING)), to_time(concat(h, '.', m), 'H.m'), to_time(concat(h, unit), concat("H'", unit, "'")),
  make_timestamp(d, x), make_timestamp(d, x, 'Asia/Kathmandu'), make_timestamp_ntz(d, x)
FROM (SELECT *, make_time(h, m, s) AS x FROM parts);

-- changes in Spark 4.3
-- needs Spark 4.1
SELECT id, try_cast(concat(h, ':', id, CASE h % 3 WHEN 0 THEN ' PM' WHEN 1 THEN 'Z' ELSE '' END) AS TIME), try_cast(unit AS TIME) FROM parts;

-- raises
-- needs Spark 4.1
SELECT make_time(m, h, s) FROM parts;
