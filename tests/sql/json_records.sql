CREATE TABLE docs USING parquet AS SELECT * FROM VALUES
  (1, '{"n": 7, "s": "text", "f": 0.1, "b": true, "xs": [1, null], "o": {"n": 1, "s": [1.50, "🚀"]}, "m": {"k": 1, "k": 2}}'),
  (2, '{"n": 200, "s": 12.0e1, "f": 16777217, "b": false, "xs": [], "o": {}, "m": {}, "other": [1]}'),
  (3, '{"n": "7", "s": {"a": null}, "f": "x", "b": 1, "xs": 1, "o": {"n": 1.5, "s": "kept"}, "m": []}'),
  (4, '{"n": 3000000000, "s": "first", "s": "last", "f": -123456.125, "N": 1, "o": null, "m": {"k": null}}'),
  (5, '{"n": -9223372036854775808, "s": "", "f": 1.00000005960464477539062500001, "o": [1], "b": ""}'),
  (6, '{}'), (7, NULL) AS t(id, doc);

CREATE TABLE odd USING parquet AS SELECT * FROM VALUES
  (1, '{"n": 1, "n": "x", "f": "NaN"}'), (2, '{"n": 1, "xs": [1, "x", 2], "s": "after"}'), (3, '{"m": {"k": "x"}, "n": 1}'),
  (4, "{'n': 1}"), (5, '{"n": 1} rest'), (6, '{"n": 1, "s": '), (7, ''), (8, 'null'), (9, '[{"n": 1}, null, {"n": "x"}]'),
  (10, '{"f": -0, "n": -0}'), (11, '{"f": 1e400, "n": 18446744073709551615}'), (12, '{"f": NaN}'), (13, '3'),
  (14, '{"f": "1,234.5", "s": "AQID"}'), (15, '{"s": "AQ=="}'), (16, '{"s": "AQ"}'), (17, '{"s": "A=Q="}'), (18, '[]'),
  (19, '[[1], null, [2, 3]]'), (20, '{"f": 0.1234567890123456789012345678901234567890}') AS t(id, doc);

CREATE TABLE all_docs USING parquet AS SELECT * FROM docs UNION ALL SELECT * FROM odd;

-- no host rows
-- differs before Spark 3.5
SELECT id, from_json(doc, 'n INT, s STRING, f DOUBLE, b BOOLEAN, xs ARRAY<INT>, o STRUCT<n: INT, s: STRING>, m MAP<STRING, INT>'),
  from_json(doc, 'n TINYINT, f FLOAT'), from_json(doc, 'n SMALLINT, missing STRING'), from_json(doc, 'n BIGINT').n,
  from_json(doc, 'MAP<STRING, STRING>'), from_json(doc, 'ARRAY<STRUCT<n: DOUBLE>>', map('allowComments', 'true'))
FROM docs;

-- differs before Spark 3.5
SELECT id, from_json(doc, 'n INT, s STRING, f DOUBLE, xs ARRAY<INT>, m MAP<STRING, INT>'),
  from_json(doc, 'n DECIMAL(5, 1), f DECIMAL(8, 2)'), from_json(doc, 'n DECIMAL(38, 0), f DECIMAL(38, 30)'),
  from_json(doc, 's BINARY, n TIMESTAMP, f FLOAT'), from_json(doc, 'ARRAY<STRUCT<n: BIGINT>>'),
  from_json(doc, 'ARRAY<ARRAY<INT>>'), from_json(doc, 'MAP<STRING, STRUCT<n: INT>>'),
  from_json(doc, 'n INT, _corrupt_record STRING'),
  from_json(doc, 's STRING, n INT', map('columnNameOfCorruptRecord', 's'))
FROM all_docs;

-- raises: MALFORMED_RECORD_IN_PARSING
SELECT from_json(doc, 'n INT', map('mode', 'FAILFAST')) FROM docs WHERE id <> 3;

-- bridged
SELECT from_json(doc, 'f DECIMAL(9, 2)', map('locale', 'de-DE')), to_json(struct(id), map('pretty', 'true')) FROM all_docs;

CREATE TABLE times USING parquet AS SELECT * FROM VALUES
  (1, '2024-03-10', '2024-03-10T02:30:00.123456', '10/03/2024'), (2, '1500-01-01', '2024-11-03 01:30:00', '29/02/2024'),
  (3, '2024-02-30', '2024-01-01T00:00:00+08:00', '30/02/2024'), (4, '', 'never', '1/3/24') AS t(id, day, moment, european);

-- no host rows
SELECT from_json(concat('{"d": "', day, '", "t": "', moment, '", "l": "', moment, '"}'), 'd DATE, t TIMESTAMP, l TIMESTAMP_NTZ'),
  from_json(concat('{"t": "', european, '"}'), 't TIMESTAMP', map('timestampFormat', 'dd/MM/yyyy', 'timeZone', 'Asia/Tokyo')),
  from_json(concat('{"d": "', european, '"}'), 'd DATE', map('DATEFORMAT', 'dd/MM/yyyy'))
FROM times WHERE id < 3;

-- needs Spark 4
SELECT from_json(concat('{"d": "', day, '", "t": "', moment, '", "l": "', moment, '"}'), 'd DATE, t TIMESTAMP, l TIMESTAMP_NTZ')
FROM times;

CREATE TABLE typed USING parquet AS
SELECT id, s, d, float(d) AS f, n, n * 1000000000000 AS wide, b, binary(s) AS bytes, t, date(t) AS day,
  to_timestamp_ntz(t) AS local, array(s, NULL) AS xs, map(id, named_struct('In"ner', d)) AS m
FROM VALUES
  (1, 'a/b "c" \\ \t🚀', 1.0E7D, 0.00000001, true, TIMESTAMP '2024-07-01 12:00:00.123456'),
  (2, '', double('NaN'), -12.50000000, false, TIMESTAMP '1800-01-01 00:00:00'),
  (3, concat(chr(1), repeat('long ', 30)), double('-Infinity'), 0, NULL, TIMESTAMP '9999-12-31 23:59:59'),
  (4, NULL, NULL, NULL, NULL, NULL) AS t(id, s, d, n, b, t);

CREATE TABLE nested USING parquet AS
SELECT id, struct(*) AS whole, xs, m, array(struct(id, s)) AS structs, map(coalesce(s, 'none'), xs) AS by_text,
  map(coalesce(d, 0), 1) AS by_double, struct(concat(s, string(X'FF')) AS s) AS invalid
FROM typed;

-- no host rows
SELECT id, to_json(whole), to_json(whole, map('ignoreNullFields', 'false')), to_json(xs), to_json(m), to_json(structs),
  to_json(by_text), to_json(by_double),
  to_json(whole, map('timestampFormat', 'dd/MM/yyyy HH"mm', 'dateFormat', 'yy', 'timeZone', 'UTC'))
FROM nested;

SELECT id, to_json(invalid) FROM nested;

SELECT id, to_json(map(struct(id, s, b), concat(s, IF(id = 1, string(X'FF'), '')))), to_json(map(struct(1), id)) FROM typed;

SET spark.sql.json.enablePartialResults = false;

SELECT id, from_json(doc, 'n INT, o STRUCT<n: INT, s: STRING>, s STRING') FROM docs;
