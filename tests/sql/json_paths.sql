CREATE TABLE clean USING parquet AS SELECT * FROM VALUES
  (1, '{"a": "text", "b": {"c": [10, {"d": true}, null], "e": null}, "long name of a key": 1}'),
  (2, '{"a": 1.50, "b": {"c": [1e2, -0, -0.0, 12345678.9, 0.0001, 18446744073709551615, -9223372036854775808]}}'),
  (3, '{"a": null, "a": "second", "a": "third", "b": {"x": 1}, "b": {"c": ["late"]}, "b": null}'),
  (4, r'{"a": "🚀\ud83d\ude80 ü \"q\" \\ \/ \u0000\u001f\u007f", "b": {"🚀": ["🚀\t\b\f\r\n\u000b", "ü"], "c": ["🚀", "🚀"]}}'),
  (5, '{"b": {"c": [[1, [2, []]], [], [[3]], {"d": [4, 5]}, {"d": []}, {"d": "s"}]}, "": 0}'),
  (6, '[{"a": [1, 2]}, {"a": [3]}, {"b": 1}, [{"a": 4}]]'), (7, '[[]]'), (8, '{}'), (9, ' [ ] '),
  (10, '"bare"'), (11, '4.0E0'), (12, 'null'), (13, NULL) AS t(id, doc);

CREATE TABLE sloppy USING parquet AS SELECT * FROM VALUES
  (1, "{'a': 'say \"hi\"', 'b': {'c': ['x']}}"), (2, concat('{"a": "raw', chr(1), chr(10), '"}')),
  (3, '{"a": 1} and more'), (4, '{"a": 1}{"a": 2}'), (5, '{"a": 1, "b": {"c": [1, 2'), (6, '{"a": "open'),
  (7, r'{"a": 1, "z": "\q"}'), (8, concat('{"a": "it', chr(92), chr(39), 's"}')), (9, '{"a": 1, "z": NaN}'), (10, '{"a": 1,}'), (11, '{a: 1}'),
  (12, '<html>'), (13, ''), (14, '[1, 2]]'), (15, '{"a": tru}'), (16, '[1 2]'), (17, '{"a": [1}]') AS t(id, doc);

CREATE TABLE odd USING parquet AS SELECT * FROM VALUES
  (1, '{"a": 99999999999999999999999}'), (2, '{"a": 1e400}'), (3, '{"a": 01}'), (4, r'{"a": "\ud83d", "b": 1}'),
  (5, concat('{"a": "', string(X'C3'), '"}')), (6, concat(string(X'EFBBBF'), '{"a": 1}')), (7, '1 2'), (8, "'single'"),
  (9, concat('{"a": 1, "z": 0.', repeat('1', 1200), '}')), (10, concat('{"a": 1, "', repeat('k', 50001), '": 2}')),
  (11, concat('{"a": 1, "z": ', repeat('[', 300), repeat(']', 300), '}')), (12, '{"a": 4.9e-324, "b": 2e23}'),
  (13, concat('{"a": 1, "z": ', repeat('[', 1001), repeat(']', 1001), '}')), (14, '{"a": -}') AS t(id, doc);

CREATE TABLE tolerated USING parquet AS SELECT * FROM clean UNION ALL SELECT * FROM sloppy;

CREATE TABLE docs USING parquet AS SELECT * FROM tolerated UNION ALL SELECT * FROM odd;

CREATE TABLE with_paths USING parquet AS SELECT id, doc, path FROM docs CROSS JOIN VALUES
  ('$'), ('$ '), (' $'), ('$.a'), ('$. a'), ('$.a '), ('$ .a'), ("$['a']"), ("$ [' a']"), ("$['a' ]"), ("$['a']['b']"),
  ('$.b.c[ 1].d'), ('$.b.c[1 ]'), ('$.b.c[2]'), ('$.b.c[01]'), ('$.b.c[1] [0]'), ('$[0] '), ('$.b.c[]'), ('$.b.c[-1]'),
  ('$.*'), ('$.b.*'), ("$['*']"), ('$.*a'), ('$..a'), ('$.'), ("$['']"), ('$["a"]'), ("$['a?']"), ('a'), (''), (NULL),
  ('$.long name of a key'), ('$.b.🚀[0]'), ('$[*]'), ('$[ *]'), ('$[*][*]'), ('$[*].a[*]'), ('$[0].a[*]') AS t(path);

-- no host rows
SELECT id, get_json_object(doc, '$'), get_json_object(doc, '$.a'), get_json_object(doc, '$.b'),
  get_json_object(doc, '$.b.c'), get_json_object(doc, '$.b.c[0]'), get_json_object(doc, '$.b.c[1].d'),
  get_json_object(doc, '$.b.c[2]'), get_json_object(doc, '$.b.e'), get_json_object(doc, "$['long name of a key']"),
  get_json_object(doc, "$['a']"), get_json_object(doc, '$[1].a[0]'), get_json_object(doc, '$.missing'),
  get_json_object(doc, 'no path'), get_json_object(get_json_object(doc, '$.b'), '$.c[1]')
FROM clean;

-- no host rows
SELECT id, get_json_object(doc, '$[*]'), get_json_object(doc, '$[*].a'), get_json_object(doc, '$[*].a[*]'),
  get_json_object(doc, '$[*][*]'), get_json_object(doc, '$.b.c[*]'), get_json_object(doc, '$.b.c[*][*]'),
  get_json_object(doc, '$.b.c[*][*][*]'), get_json_object(doc, '$.b.c[*].d'), get_json_object(doc, '$.b.c[*].d[*]'),
  get_json_object(doc, '$.b.c[0][*]'), get_json_object(doc, '$.b.c[*][0]'), get_json_object(doc, '$.b.*')
FROM clean;

-- no host rows
SELECT id, get_json_object(doc, '$.a'), get_json_object(doc, '$.b'), get_json_object(doc, '$[*]'),
  json_array_length(doc), json_object_keys(doc)
FROM sloppy;

SELECT id, get_json_object(doc, '$'), get_json_object(doc, '$.a'), get_json_object(doc, '$.b'),
  json_array_length(doc), json_object_keys(doc)
FROM docs;

SELECT id, path, get_json_object(doc, path), get_json_object('{"a": [1]}', path) FROM with_paths;

-- raises
-- changes in Spark 4.3
SELECT get_json_object(doc, '$[9223372036854775808]') FROM clean;

-- Calls that share a parse come with different rows, over several batches.
CREATE TABLE many USING parquet AS
SELECT id, IF(id % 11 = 0, NULL, concat('{"a": ', id, ', "b": "value number ', id, '", "c": [', id % 7, ']}')) AS doc,
  concat('{"a": ', id % 5, ', "b": "repeated document"}') AS repeated
FROM range(0, 10000, 1, 1);

-- no host rows
SELECT id, IF(id % 2 = 0, get_json_object(doc, '$.a'), get_json_object(doc, '$.b')),
  IF(id % 3 = 0, get_json_object(doc, '$.a'), NULL), IF(id > 5000, get_json_object(doc, '$.c'), NULL),
  get_json_object(doc, '$.c[0]'), IF(id % 2 = 0, get_json_object(repeated, '$.a'), get_json_object(repeated, '$.b'))
FROM many WHERE get_json_object(doc, '$.c[0]') <> '3' AND get_json_object(doc, '$.a') <> '12';

-- no host rows
SELECT id, t.*, c FROM tolerated
  LATERAL VIEW json_tuple(doc, 'a', 'b', 'a', '', 'b.c', string(NULL)) t AS a, b, again, empty, dotted, nothing
  LATERAL VIEW OUTER json_tuple(b, 'c') u AS c;

SELECT id, json_tuple(concat(' ', doc), 'b', substring(path, 3), 'a') FROM with_paths;

SELECT id, json_tuple(doc, 'b', 'a') FROM odd;

SET spark.stoker.disable = jsonTupleProjections;

-- bridged
-- plan has: StokerGenerate
SELECT json_tuple(doc, 'a') FROM clean;
