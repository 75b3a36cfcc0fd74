CREATE TABLE nested USING parquet AS SELECT
  id,
  IF(id % 7 = 0, NULL, transform(sequence(0, CAST(id % 4 AS INT)), x -> IF(x = 2, NULL, id % 3 - x))) AS numbers,
  IF(id % 5 = 0, NULL, named_struct(
    'name', IF(id % 4 = 0, NULL, repeat('é', CAST(id % 9 AS INT))),
    'wide', CAST(IF(id % 6 = 0, NULL, (id % 3 - 1) * 12345678901234567890123.5) AS DECIMAL(30, 1)),
    'inner', array(array(CAST(id % 2 AS DOUBLE), double('NaN')), NULL))) AS record,
  IF(id % 3 = 0, NULL, map('k', array(id % 2), concat('a long key ', id % 2), NULL)) AS lookup,
  make_ym_interval(CAST(id % 3 AS INT), 1) AS months,
  make_dt_interval(CAST(id % 4 AS INT), 1, 2, 3.5) AS micros
FROM range(300);

SELECT /*+ REPARTITION(3, numbers, record) */ * FROM nested;
SELECT /*+ REPARTITION(3) */ *, NULL AS nothing FROM nested;
SELECT * FROM nested ORDER BY record DESC, numbers, id;
SELECT * FROM nested ORDER BY numbers DESC NULLS FIRST, micros, months, id LIMIT 40;
-- needs Spark 3.4
SELECT numbers, months, micros, count(*), min(record), max(record) FROM nested GROUP BY ALL;
SELECT /*+ MERGE(b) */ a.id, b.lookup FROM nested a JOIN nested b ON a.numbers = b.numbers AND a.id < b.id % 9;
SELECT /*+ BROADCAST(b) */ a.id, b.record FROM nested a LEFT JOIN nested b ON a.numbers = b.numbers AND b.id < 9;
SELECT id, hash(numbers, record), xxhash64(record, numbers, months, micros) FROM nested;
SELECT id, numbers < array(1L, 0L), numbers = array(0L), numbers <=> NULL, coalesce(numbers, array(9L)), micros > INTERVAL 1 DAY
FROM nested;

-- Each expression stands twice, once in a branch in which it would raise for the other rows.
-- never raises
SELECT id, IF(id % 3 = 0, 0, 10 DIV (id % 3)), IF(id % 3 = 1, 10 DIV (id % 3), IF(id % 3 = 2, -(10 DIV (id % 3)), 7)) FROM nested;
