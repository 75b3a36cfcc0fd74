-- Dates and timestamps. The session is in Los Angeles unless a statement says otherwise.

CREATE TABLE moments USING parquet AS
SELECT id, t, CAST(t AS TIMESTAMP_NTZ) AS local, CAST(t AS DATE) AS d, CAST(pmod(hash(id, 1), 200) - 100 AS INT) AS n,
  timestamp_micros(unix_micros(t) + pmod(xxhash64(id, 2), 200000) * 600000000 * (id % 2 * 2 - 1)) AS other,
  elt(CAST(id % 9 AS INT) + 1, 'Asia/Kolkata', 'Australia/Lord_Howe', 'UTC', '-3:30', 'CST', 'America/Sao_Paulo',
    'GMT+8', 'Europe/Dublin', 'Pacific/Apia') AS zone,
  elt(CAST(id % 7 AS INT) + 1, 'Mo', 'TUE', 'wednesday', 'th', 'Fri', 'SATURDAY', 'su') AS weekday,
  elt(CAST(id % 15 AS INT) + 1, 'year', 'YYYY', 'yy', 'Quarter', 'month', 'MM', 'mon', 'week', 'day', 'DD', 'hour',
    'minute', 'second', 'millisecond', 'none') AS unit,
  elt(CAST(id % 3 AS INT) + 1, 'yyyy-MM-dd HH:mm:ss', 'yyyyMMddHHmm', 'd MMM yyyy, h:mm a') AS pattern
FROM (
  SELECT id, timestamp_micros(CASE
    WHEN id = 0 THEN NULL
    -- Every quarter of an hour around the changes of the clock in 2021, and in 2821, when they repeat.
    WHEN id < 400 THEN (array(1615680000, 1636243200, 26861241600, 26881804800)[CAST(id % 4 AS INT)]
      + id DIV 4 * 900) * 1000000
    WHEN id < 900 THEN pmod(xxhash64(id), 6000000000000000) - 3000000000000000
    WHEN id < 1100 THEN pmod(xxhash64(id), 200000000000000000) - 10000000000000000
    ELSE (1577836800 + (id - 1100) * 86400 * 15 DIV 4) * 1000000 END) AS t
  FROM range(1500));

-- no host rows
SELECT id, year(d), quarter(d), month(d), day(d), dayofyear(d), dayofweek(d), weekday(d), weekofyear(d),
  extract(YEAROFWEEK FROM d), last_day(d), next_day(d, weekday), next_day(d, 'fr'), add_months(d, n), date_add(d, n),
  date_add(d, CAST(n AS TINYINT)), date_sub(d, CAST(n AS SMALLINT)), datediff(d, other), unix_date(d),
  date_from_unix_date(n), trunc(d, unit), trunc(d, 'quarter'), make_date(year(d), month(d), day(d)),
  d - CAST(other AS DATE), d + make_ym_interval(0, n), d + INTERVAL 3 DAYS, d - make_interval(0, n, 1, n)
FROM moments;

-- no host rows
-- needs Spark 3.4
SELECT id, hour(t), minute(t), second(t), date_part('SECOND', t), hour(local), extract(SECOND FROM local),
  unix_seconds(t), unix_millis(t), unix_micros(t), timestamp_seconds(n), timestamp_seconds(n / 7),
  timestamp_seconds(n * 1.25), timestamp_millis(unix_millis(t)), timestamp_micros(n), date_trunc(unit, t),
  date_trunc('HOUR', t), date_trunc('DAY', t), unix_timestamp(t), to_unix_timestamp(d), unix_timestamp(local),
  from_utc_timestamp(t, zone), to_utc_timestamp(t, zone), to_utc_timestamp(t, 'America/Los_Angeles'),
  convert_timezone(zone, 'Asia/Tokyo', local), convert_timezone(zone, local),
  make_timestamp(year(d), month(d), day(d), abs(n) % 24, abs(n) % 60, abs(n) * 0.6),
  make_timestamp(year(d), month(d), day(d), 2, 30, 0, zone), make_timestamp_ntz(year(d), month(d), day(d), 23, 59, 60)
FROM moments;

-- no host rows
SELECT id, t + INTERVAL 1 DAY, t - INTERVAL 25 HOURS, t + make_dt_interval(n, n), t + make_ym_interval(0, n),
  t + make_interval(0, n, 0, n, n), local + make_dt_interval(n, 1), local - make_ym_interval(n), t - other,
  local - CAST(other AS TIMESTAMP_NTZ), months_between(t, other), months_between(other, d, false),
  timestampdiff(MICROSECOND, t, other), timestampdiff(HOUR, t, other), timestampdiff(DAY, t, other),
  timestampdiff(WEEK, t, other), timestampdiff(MONTH, t, other), timestampdiff(QUARTER, other, t),
  timestampdiff(YEAR, t, other)
FROM moments;

-- no host rows
SELECT id, CAST(t AS STRING), CAST(local AS STRING), CAST(d AS STRING), CAST(t AS DATE), CAST(local AS DATE),
  CAST(d AS TIMESTAMP), CAST(d AS TIMESTAMP_NTZ), CAST(t AS TIMESTAMP_NTZ), CAST(local AS TIMESTAMP), CAST(t AS BIGINT),
  CAST(t AS DOUBLE), CAST(t AS FLOAT), CAST(n AS TIMESTAMP), CAST(n / 3 AS TIMESTAMP), CAST(n * 0.12345678 AS TIMESTAMP),
  CAST(CAST(local AS STRING) AS TIMESTAMP), CAST(concat(local, ' ', zone) AS TIMESTAMP), CAST(CAST(t AS STRING) AS DATE),
  CAST(timestamp_millis(n) AS DECIMAL(20, 2))
FROM moments;

-- no host rows
SELECT id, date_format(t, pattern), from_unixtime(unix_seconds(t)), from_unixtime(n, pattern),
  date_format(t, 'G GGGG y yy yyy yyyy yyyyyy D DD DDD M MM MMM MMMM L LL LLL LLLL d dd'),
  date_format(t, 'Q QQ QQQ QQQQ q qqq qqqq E EEEE a h hh K KK k kk H HH m mm s ss S SSS SSSSSSSSS'),
  date_format(t, 'X XX XXX XXXX XXXXX x xx xxx xxxx xxxxx Z ZZZ ZZZZ ZZZZZ O OOOO'),
  date_format(t, "yyyy年MM月dd'T'HH[:mm] 'o''clock' ''"),
  to_timestamp(date_format(t, pattern), pattern), to_timestamp_ntz(date_format(t, pattern), pattern),
  to_date(date_format(t, 'yyyyDDD'), 'yyyyDDD'), unix_timestamp(from_unixtime(unix_seconds(t))),
  to_timestamp(date_format(t, 'yy/M/d k LLLL SSSSSS XXXXX'), 'yy/M/d k LLLL SSSSSS XXXXX')
FROM moments WHERE date_format(t, 'MMdd') <> '0229';

SELECT window(t, '1 hour', '1 hour', '10 minutes').start FROM moments;

-- Every zone that the JVM knows, at random times of five centuries.
CREATE TABLE zones USING parquet AS
SELECT zone, timestamp_seconds(pmod(xxhash64(zone, id), IF(id < 6, 4000000000, 16000000000)) - 2000000000) AS t
FROM range(8), (SELECT explode(split(btrim(zones, '[]'), ', ')) AS zone
  FROM (SELECT reflect('java.time.ZoneId', 'getAvailableZoneIds') AS zones));

-- no host rows
SELECT zone, t, from_utc_timestamp(t, zone), to_utc_timestamp(t, zone) FROM zones;

CREATE TABLE extremes USING parquet AS
SELECT id, timestamp_micros(micros) AS t, date_from_unix_date(days) AS d FROM VALUES
  (1, -62135596800000000, -719162), (2, -62200000000000000, -800000), (3, 253402300800000000, 2932897),
  (4, -12219292800000001, -141430), (5, 9000000000000000001, 2147483647), (6, -9100000000000000000, -2147483648),
  (7, -1, 11000001), (8, 8999999999999999999, -11000001) AS extremes(id, micros, days);

SELECT id, CAST(t AS STRING), CAST(d AS STRING), hour(t), CAST(t AS DATE), year(d), dayofyear(d), weekofyear(d),
  dayofweek(d), last_day(d), next_day(d, 'mo'), date_add(d, id), date_format(t, 'y yy yyy yyyy yyyyy'),
  date_format(t, 'yyyy G'), date_trunc('YEAR', t), t + INTERVAL 1 MONTH, try_cast(t AS INT), unix_timestamp(t),
  try_cast(t AS DECIMAL(20, 3)), CAST(CAST(d AS STRING) AS DATE), try_cast(CAST(t AS STRING) AS TIMESTAMP)
FROM extremes;

-- raises
SELECT add_months(d, id) FROM extremes;

-- raises
SELECT CAST(d AS TIMESTAMP) FROM extremes;

-- raises
SELECT from_utc_timestamp(t, weekday) FROM moments WHERE id = 1;

-- raises with ANSI
SELECT next_day(d, unit) FROM moments WHERE id = 1;

-- raises with ANSI
SELECT make_date(2023, n % 14, 30), make_timestamp(2023, 1, 1, n, 0, n) FROM moments;

-- raises with ANSI
SELECT d + make_interval(0, 1, 0, 0, n) FROM moments;

-- only with ANSI off
SELECT id, CAST(d AS INT), CAST(t AS BOOLEAN), CAST(n > 0 AS TIMESTAMP), CAST(t AS INT) FROM moments;

-- Well-formed texts with one byte dropped, doubled or replaced.
CREATE TABLE texts USING parquet AS
SELECT DISTINCT concat(left(s, place), elt(pmod(hash(id, s), 14) + 1, '', '', '0', '1', '9', '00', '-', '+', ' ', ':', '.',
  'T', 'z', '\t'), substr(s, place + 1 + CAST(id % 2 AS INT))) AS s
FROM (SELECT id, s, CAST(pmod(hash(s, id), length(s) + 1) AS INT) AS place FROM range(250), VALUES
  ('2024-02-29'), ('2024-2-9 1:2:3'), ('2021-03-14 02:30:00'), ('2021-11-07T01:30:59.123456'), ('+1024-12-31'),
  ('2024-01-31T23:59:59.5+05:30'), ('2024-06-01 12:00:00Z'), ('2024-06-01 12:00:00 Asia/Dubai'), ('-0044-03-15'),
  ('20240229'), ('20240229235959'), ('9 May 24 12:05 am'), ('2024-366 24 -0800'), (' 2024 '), (''), ('0000-00-00 00:00:00')
  AS samples(s));

SELECT s, try_cast(s AS DATE), try_cast(s AS TIMESTAMP), try_cast(s AS TIMESTAMP_NTZ) FROM texts;

-- raises with ANSI: CAST_INVALID_INPUT
SELECT s, CAST(s AS DATE), CAST(s AS TIMESTAMP), to_timestamp_ntz(s) FROM texts;

SET spark.sql.legacy.timeParserPolicy=CORRECTED;

-- needs Spark 3.4
SELECT s, try_to_timestamp(s, 'yyyy-MM-dd'), try_to_timestamp(s, 'yyyy-MM-dd HH:mm:ss'),
  try_to_timestamp(s, 'yyyy-M-d H:m:s'), try_to_timestamp(s, "yyyy-MM-dd'T'HH:mm:ss[.SSSSSS][XXX]"),
  try_to_timestamp(s, 'yyyy-MM-dd[ HH:mm:ss[X]]'), try_to_timestamp(s, 'yyyyMMddHHmmss'),
  try_to_timestamp(s, 'd MMM yy hh:mm a'), try_to_timestamp(s, 'd MMM yy K:mm a'), try_to_timestamp(s, 'yyyy-DDD kk Z'),
  try_to_timestamp(s, 'yyyy-D H x'), try_to_timestamp(s, 'yyMMddHH'), try_to_timestamp(s, 'y-MM-dd'),
  try_to_timestamp(s, 'yyyyMMdd'), try_to_timestamp(s, 'yyyyMMddHHmmssS'), try_to_timestamp(s, 'MMddHHmm')
FROM texts;

CREATE TABLE garbage USING parquet AS
SELECT * FROM VALUES (''), ('N/A'), ('0000-00-00 00:00:00'), ('2023-02-29 10:00:00'), ('2023-02-28 10:00:00') AS t(s);

-- only with ANSI off
-- no host rows
SELECT s, CAST(s AS DATE), CAST(s AS TIMESTAMP), unix_timestamp(s), to_date(s, 'yyyy-MM-dd HH:mm:ss') FROM garbage;

-- raises with ANSI: CANNOT_PARSE_TIMESTAMP
-- needs Spark 3.4
SELECT unix_timestamp(s) FROM garbage;

-- bridged
SELECT date_format(t, 'zzz VV') FROM moments;

SET spark.sql.legacy.timeParserPolicy=EXCEPTION;

-- raises: INCONSISTENT_BEHAVIOR_CROSS_VERSION
-- needs Spark 3.4
SELECT try_to_timestamp(s, 'yyyy-MM-dd') FROM garbage;

SET spark.sql.legacy.timeParserPolicy=LEGACY;

-- bridged
-- needs Spark 3.4
SELECT try_to_timestamp(s, 'yyyy-MM-dd') FROM garbage;

SELECT id, CAST(d AS STRING) FROM extremes WHERE id < 5;

SET spark.sql.legacy.timeParserPolicy=CORRECTED;

-- Its clocks changed at midnight.
SET spark.sql.session.timeZone=America/Sao_Paulo;

CREATE TABLE days USING parquet AS SELECT date_from_unix_date(CAST(id AS INT)) AS d FROM range(17000, 18000);

-- no host rows
SELECT d, CAST(d AS TIMESTAMP), date_trunc('DAY', d + INTERVAL 12 HOURS), date_trunc('MINUTE', d - INTERVAL 30 SECONDS),
  months_between(d, DATE '2017-10-15'), d + INTERVAL '1 00:30' DAY TO MINUTE
FROM days;

SET spark.sql.session.timeZone=UTC;

-- no host rows
SELECT id, CAST(t AS STRING), date_format(t, 'X XXX x xx xxx Z ZZZZ ZZZZZ O') FROM moments;
