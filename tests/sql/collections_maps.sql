CREATE TABLE maps USING parquet AS SELECT
  CAST(id AS INT) AS id,
  IF(id % 9 = 0, NULL, concat(IF(id % 2 = 0, 'k', 'a rather long key '), id % 4)) AS name,
  IF(id % 7 = 0, NULL, map_filter(
    map('k0', id, 'k2', NULL, '', 3, 'a rather long key 1', -id, 'a rather long key 3', 5),
    (k, v) -> id < 40 OR pmod(hash(k, id), 3) > 0)) AS m,
  IF(id % 5 = 0, NULL, IF(id % 4 = 0, map(), map('other', id, 'k0', NULL))) AS other,
  map_from_arrays(sequence(CAST(id % 20 AS INT), 0), transform(sequence(CAST(id % 20 AS INT), 0), i -> array(i, NULL))) AS by_number,
  map(struct(id % 2, 'x'), CAST(id * 1e20 AS DECIMAL(30, 2)), struct(2L, NULL), NULL) AS by_struct,
  array(0D, -0D, double('NaN'), 1D)[CAST(id % 4 AS INT)] AS odd,
  -- A cast makes a map with a key twice, which a file then holds.
  CAST(map(IF(id % 3 = 0, 2L, 1L), 1, 4294967297L, 2) AS MAP<INT, INT>) AS repeated
FROM range(200);

-- no host rows
-- differs before Spark 3.4
SELECT id, m['k0'], m['k2'], m[''], m['a rather long key 3'], m['missing'], m[name], element_at(m, name), try_element_at(other, 'k0'),
  by_number[id % 25], by_struct[struct(1L, 'x')], repeated[1], map('k0', 'zero', 'k2', 'two')[name], size(m), cardinality(other),
  map_contains_key(m, name), map_contains_key(by_number, 7), map_keys(m), map_values(by_struct), map_entries(m), map_entries(by_number)
FROM maps;

-- no host rows
SELECT id, map('x', id, coalesce(name, 'y'), NULL), map(array(id), m), map(id + 0.5D, name),
  map_from_arrays(map_keys(m), reverse(map_values(m))), map_from_entries(map_entries(by_number)),
  map_from_entries(array(struct(id, name), IF(id % 3 = 0, NULL, struct(-1 AS id, name)))),
  map_concat(m, map('z', 1L), map_filter(other, (k, v) -> k != 'k0')), map_concat(by_struct)
FROM maps;

SELECT id, map(odd, id), map(odd, 1, 2D, 2)[0D], map_from_arrays(array(odd), array(id)), transform_keys(map(1, 2), (k, v) -> odd) FROM maps;

-- no host rows
SELECT id, map_filter(m, (k, v) -> v > 3 OR k = name), transform_values(m, (k, v) -> struct(k, v + id)),
  transform_keys(by_number, (k, v) -> k * 2 + id), map_zip_with(m, other, (k, l, r) -> struct(k, l, r, name)),
  map_zip_with(repeated, by_number, (k, l, r) -> l + size(r)), map_zip_with(by_number, repeated, (k, l, r) -> r)
FROM maps;

-- raises: DUPLICATED_MAP_KEY
SELECT map_concat(m, other) FROM maps;

-- raises: DUPLICATED_MAP_KEY
SELECT transform_keys(by_number, (k, v) -> k % 17) FROM maps;

-- raises: DUPLICATED_MAP_KEY
SELECT transform_keys(by_number, (k, v) -> array(struct('k', array(1)))) FROM maps;

-- raises: NULL_MAP_KEY
SELECT transform_keys(m, (k, v) -> IF(k = '', NULL, k)) FROM maps;

-- raises: NULL_MAP_KEY
SELECT map(name, id) FROM maps;

-- raises
SELECT map_from_arrays(map_keys(m), map_values(other)) FROM maps;

-- no host rows
-- needs Spark 4
SELECT IF(id % 2 = 0, map('a', id % 3, 'b', 1), map('b', 1, 'a', id % 3)) AS entries, count(*) FROM maps GROUP BY 1;

-- no host rows
SELECT count(*), min(id) FROM maps GROUP BY array(odd), named_struct('x', array(struct(-odd)));

SET spark.sql.mapKeyDedupPolicy = LAST_WIN;

-- no host rows
SELECT id, map_concat(m, other, map('k2', 0L)), map('k0', 1, coalesce(name, ''), 2, 'k2', 3), transform_keys(by_number, (k, v) -> k % 3),
  map_from_entries(map_entries(repeated))
FROM maps;

CREATE TABLE repeats USING parquet AS
SELECT id, IF(id = 0, 'a:1,a:2', CAST(X'FF' AS STRING)) AS text FROM range(0, 200, 1, 1);

-- A dictionary's entry that raises, in a row that is not evaluated, leaves nothing in Spark's builder.
-- never raises
SELECT id, IF(id > 0, str_to_map(text), NULL) FROM repeats;
