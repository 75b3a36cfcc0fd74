CREATE TABLE nested USING parquet AS SELECT
  id,
  IF(id % 7 = 0, NULL, slice(array(NULL, id * 3, -id, NULL), CAST(id % 3 AS INT) + 1, CAST(id % 4 AS INT))) AS numbers,
  IF(id % 9 = 0, NULL, array(CAST(id AS STRING), IF(id % 4 = 0, 'x', NULL))) AS texts,
  IF(id % 5 = 0, NULL, named_struct(
    'name', IF(id % 4 = 0, NULL, repeat('é', CAST(id % 9 AS INT))),
    'price', CAST(IF(id % 6 = 0, NULL, id * 1.25) AS DECIMAL(9, 2)),
    'inner', array(named_struct('flag', id % 2 = 0, 'ratio', id / 8), NULL))) AS record,
  IF(id % 3 = 0, NULL, IF(id % 4 = 0, map(), map(1, NULL, 2, array(id), 3, array()))) AS lookup
FROM range(100);

-- no host rows
SELECT id, CAST(numbers AS ARRAY<INT>), CAST(numbers AS ARRAY<DECIMAL(30, 3)>), CAST(numbers AS ARRAY<STRING>),
  CAST(record AS STRUCT<a: BINARY, b: DOUBLE, c: ARRAY<STRUCT<d: INT, e: STRING>>>), CAST(lookup AS MAP<STRING, ARRAY<DOUBLE>>),
  CAST(lookup AS MAP<BIGINT, STRING>), CAST(lookup AS MAP<INT, ARRAY<INT>>), CAST(transform(numbers, x -> NULL) AS ARRAY<DATE>),
  CAST(numbers AS STRING), CAST(texts AS STRING), CAST(record AS STRING), CAST(lookup AS STRING), CAST(struct(id, NULL) AS STRING),
  CAST(map(numbers IS NULL, record) AS STRING)
FROM nested;

-- never raises
-- differs before Spark 3.4
SELECT id, try_cast(texts AS ARRAY<INT>), try_cast(numbers AS ARRAY<TINYINT>), try_cast(lookup AS MAP<INT, ARRAY<DECIMAL(1, 0)>>),
  try_cast(struct(texts, id) AS STRUCT<a: ARRAY<DOUBLE>, b: DECIMAL(1, 0)>)
FROM nested;

-- raises with ANSI: CAST_INVALID_INPUT
SELECT id, CAST(texts AS ARRAY<INT>) FROM nested;

-- raises with ANSI: CAST_OVERFLOW
SELECT id, CAST(struct(numbers) AS STRUCT<a: ARRAY<TINYINT>>) FROM nested;

SET spark.sql.legacy.castComplexTypesToString.enabled = true;

-- no host rows
SELECT id, CAST(numbers AS STRING), CAST(record AS STRING), CAST(lookup AS STRING) FROM nested;
