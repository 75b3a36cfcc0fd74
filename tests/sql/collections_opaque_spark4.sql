-- Values that the engine carries, and that only Spark can look into.
CREATE TABLE opaque (id INT, document VARIANT, word STRING COLLATE UTF8_LCASE, code CHAR(4), label VARCHAR(30)) USING parquet;
INSERT INTO opaque SELECT
  id,
  IF(id % 5 = 0, NULL, parse_json(concat('{"n":', id, ',"list":["', repeat('x', id % 20), '",null]}'))),
  IF(id % 7 = 0, NULL, concat(IF(id % 2 = 0, 'Word', 'wORD'), id % 3)),
  IF(id % 6 = 0, NULL, CAST(id % 12 AS STRING)),
  repeat('é', id % 25)
FROM (SELECT CAST(id AS INT) AS id FROM range(120));

SELECT /*+ REPARTITION(3, id) */ id, document, word, label, NULL AS nothing FROM opaque ORDER BY id DESC;

SELECT /*+ MERGE(r) */ l.id, l.document, r.word, r.label, r.nothing
FROM opaque l FULL JOIN (SELECT *, array(IF(id > 0, NULL, NULL)) AS nothing FROM opaque) r ON l.id = r.id * 2;

SELECT /*+ BROADCAST(r) */ l.id, r.document, r.word FROM opaque l LEFT JOIN opaque r ON l.id = r.id * 2;

SELECT id, IF(id % 2 = 0, document, NULL), coalesce(word, 'none'), document IS NULL, struct(document, word), get(array(document, NULL), id % 3),
  map(1, document, 2, NULL)[id % 3], transform(array_repeat(document, id % 3), x -> struct(x, word)).x, filter(array(word), x -> x IS NULL)
FROM opaque;

-- bridged
SELECT id, variant_get(document, '$.n', 'int'), word = 'WORD1', array_distinct(array(word, 'word0')), array_contains(array(word), 'WORD2'),
  map(coalesce(word, ''), id)['word1'], transform(array(document), x -> to_json(x)), CAST(array(document) AS STRING), code, code = '1'
FROM opaque;

-- left to Spark: only Spark can compare
SELECT id, word FROM opaque ORDER BY word, id;
