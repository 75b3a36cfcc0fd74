CREATE TABLE lists USING parquet AS SELECT
  CAST(id AS INT) AS id,
  IF(id % 11 = 0, NULL, CAST(id % 7 - 3 AS INT)) AS n,
  IF(id % 13 = 0, NULL, slice(transform(sequence(1, 80), i -> IF(pmod(hash(id, i), 9) = 0, NULL, pmod(hash(i, id), 21) - 3)), 1,
    CAST(IF(id % 10 = 9, 80, id % 6) AS INT))) AS a,
  IF(id % 17 = 0, NULL, slice(transform(sequence(1, 20), i -> IF(pmod(hash(id, -i), 7) = 0, NULL, pmod(hash(-i, id), 5))), 1,
    CAST(IF(id % 8 = 7, 20, id % 4) AS INT))) AS b
FROM range(300);

CREATE TABLE typed USING parquet AS SELECT
  id, n, a, b,
  transform(a, x -> repeat('é', x)) AS texts, transform(b, x -> repeat('é', x * 2)) AS other_texts,
  transform(a, x -> CAST(x * IF(id % 2 = 0, 1, 1234567890123456789012.5) AS DECIMAL(30, 1))) AS wide,
  transform(b, x -> CAST(x AS DECIMAL(30, 1))) AS other_wide,
  transform(a, x -> IF(x = 5, NULL, named_struct('k', x % 2, 'v', array(CAST(x % 3 AS STRING))))) AS records,
  transform(b, x -> named_struct('k', x % 2, 'v', array(CAST(x % 3 AS STRING)))) AS other_records,
  transform(a, x -> CAST(x AS TINYINT)) AS bytes, transform(a, x -> x > 4) AS flags,
  transform(a, x -> CAST(x AS FLOAT)) AS floats, transform(a, x -> CAST(CAST(x AS STRING) AS BINARY)) AS blobs,
  transform(a, x -> array(0D, -0D, double('NaN'), double('-inf'), 1.5D)[x % 5]) AS odd,
  transform(b, x -> array(-0D, double('NaN'), 0D, 1.5D)[x]) AS other_odd
FROM lists;

-- no host rows
-- needs Spark 3.4
SELECT id, size(a), cardinality(texts), array_size(records), get(a, n), get(wide, n), get(records, n), get(flags, 1),
  try_element_at(texts, nullif(n, 0)), try_element_at(bytes, -1), records.k, records.v, get(records, 0).v,
  array(n, id, NULL), array(a, b, NULL), array(get(wide, 0), 1), array(NULL, IF(n > 0, NULL, NULL)),
  struct(n, a, wide), named_struct('x', get(wide, 1), 'y', struct(texts), 'z', NULL)
FROM typed;

-- raises with ANSI: INVALID_ARRAY_INDEX
SELECT id, a[n], texts[2] FROM typed;

-- raises with ANSI: INVALID_ARRAY_INDEX_IN_ELEMENT_AT
SELECT id, element_at(a, nullif(n, 0)), element_at(records, -2) FROM typed;

-- raises: INVALID_INDEX_OF_ZERO
SELECT try_element_at(a, n) FROM typed;

-- no host rows
-- needs Spark 3.4
SELECT id, array_contains(a, n), array_contains(a, 0), array_contains(array(1, NULL, 2), n), array_contains(texts, ''),
  array_contains(texts, 'ééééééé'), array_contains(wide, get(other_wide, 0)), array_contains(records, get(other_records, 0)),
  array_contains(odd, 0D), array_contains(odd, double('NaN')), array_position(a, n), array_position(odd, get(other_odd, 0)),
  array_position(blobs, X'31'), array_remove(a, n), array_remove(texts, 'é'), array_remove(odd, get(other_odd, 0)),
  array_remove(records, get(other_records, 0)), array_remove(wide, 1), array_min(a), array_max(a), array_min(texts),
  array_max(wide), array_min(odd), array_max(odd), array_max(records), array_min(flags)
FROM typed;

-- no host rows
-- needs Spark 3.5
SELECT id, concat(a, b, array(7)), concat(wide, other_wide), concat(texts, other_texts), flatten(array(a, b)), flatten(records.v),
  reverse(a), reverse(records), slice(a, nullif(n, 0), 2), slice(texts, -2, abs(n)), slice(wide, 2, 2147483647),
  arrays_zip(a, other_texts, other_wide), array_repeat(n, id % 4 - 1), array_repeat(a, n), array_repeat('a long constant', n),
  array_insert(a, nullif(n * 2, 0), id), array_insert(texts, 4, 'x'), array_insert(wide, -5, NULL), array_append(a, n),
  array_prepend(records, get(other_records, 0)), array_compact(texts), array_join(texts, ', '),
  array_join(other_texts, get(texts, 0), get(texts, 1)), array_join(texts, '', '?')
FROM typed;

-- raises: INVALID_PARAMETER_VALUE
SELECT slice(a, 1, n) FROM typed;

-- no host rows
SELECT id, array_distinct(a), array_distinct(texts), array_distinct(wide), array_distinct(records), array_distinct(floats),
  array_distinct(flags), array_distinct(blobs), array_union(a, b), array_union(texts, other_texts), array_union(wide, other_wide),
  array_union(records, other_records), array_intersect(a, b), array_intersect(b, array(1, 2)), array_intersect(other_texts, texts),
  array_intersect(records, other_records), array_except(a, b), array_except(other_wide, wide), array_except(records, other_records),
  arrays_overlap(a, b), arrays_overlap(texts, other_texts), arrays_overlap(other_records, records)
FROM typed;

-- needs Spark 3.4
SELECT id, array_distinct(odd), array_union(odd, other_odd), array_intersect(odd, other_odd), array_except(odd, other_odd),
  arrays_overlap(odd, other_odd), array_distinct(arrays_zip(odd)), array_distinct(array(odd, other_odd)), sort_array(odd),
  sort_array(odd, false), sort_array(array(coalesce(get(odd, 0), 0D), -0D)),
  array_sort(slice(a, 1, 20), (l, r) -> CASE WHEN l < r THEN -1 WHEN l > r THEN 1 ELSE 0 END)
FROM typed;

-- no host rows
-- needs Spark 3.4
SELECT id, sort_array(a), sort_array(a, false), sort_array(texts), sort_array(wide, false), sort_array(records), sort_array(flags),
  sort_array(floats), array_sort(a), array_sort(odd), array_sort(records), array_sort(array(id, 7, 100)),
  array_sort(records, (l, r) -> CASE WHEN l.k <=> r.k THEN 0 WHEN l.k IS NULL THEN -1 WHEN r.k IS NULL THEN 1
    WHEN l.k < r.k THEN 5 ELSE -5 END),
  array_sort(array_compact(texts), (l, r) -> CASE WHEN r > l THEN 1 WHEN l = r THEN 0 ELSE -1 END)
FROM typed;

-- These comparators are no order of one key.
-- bridged
-- needs Spark 3.4
SELECT id, array_sort(array_compact(b), (l, r) -> IF(l < r, -1, 1)), array_sort(array_compact(b), (l, r) -> l % 2 - r % 2 + n * 0)
FROM typed WHERE n IS NOT NULL;

-- no host rows
-- needs Spark 4
SELECT id, sequence(n, id % 5), sequence(0, n * 5, n), sequence(CAST(n AS TINYINT), 127Y, 50Y), sequence(n, n, 0),
  sequence(-9223372036854775807L + abs(n), 9223372036854775807L, 4611686018427387904L)
FROM typed;

-- raises
SELECT sequence(0, 5, n) FROM typed;

CREATE TABLE moments USING parquet AS SELECT
  date_add(DATE'2020-01-28', id) AS day, date_add(DATE'2020-03-31', id * 2) AS later_day,
  timestamp_seconds(1583485200 + id * 1800 + id % 2 * 20563200) AS instant,
  timestamp_seconds(1583885200 + id * 1800 + id % 2 * 20563200) AS later_instant,
  CAST(timestamp_seconds(1580428800 + id * 7200) AS TIMESTAMP_NTZ) AS local
FROM lists WHERE id < 100;

-- no host rows
SELECT sequence(day, later_day), sequence(later_day, day), sequence(day, later_day, INTERVAL 1 MONTH),
  sequence(later_day, day, INTERVAL -7 DAY), sequence(day, later_day, INTERVAL '1 12' DAY TO HOUR),
  sequence(later_day, day, make_interval(0, -1, 0, -2)), sequence(instant, later_instant), sequence(later_instant, instant),
  sequence(instant, later_instant, INTERVAL 5 HOUR), sequence(instant, later_instant, INTERVAL 25 HOUR),
  sequence(instant, TIMESTAMP'2022-01-01', make_interval(0, 1, 0, 1, 1)), sequence(local, TIMESTAMP_NTZ'2020-06-01', INTERVAL 1 MONTH)
FROM moments;

SET spark.sql.legacy.negativeIndexInArrayInsert = true;

-- no host rows
-- needs Spark 4
SELECT id, array_insert(a, nullif(n * 2, 0), id), array_append(b, n) FROM typed;
