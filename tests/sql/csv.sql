CREATE TABLE lines USING parquet AS SELECT * FROM VALUES
  (1, '1,text,0.5,true,12.345'), (2, '+2,"a,b", 1e3 ,FALSE,-1'), (3, r'x,"say \"hi\" \\",NaN,yes,1e9'), (4, ',,,,'),
  (5, '"5","",-Inf'), (6, '3000000000, ü🚀 ,Inf,true,0,extra'), (7, '#7,NA'), (8, ' 8 ,back\\slash'), (9, NULL) AS t(id, line);

CREATE TABLE odd USING parquet AS SELECT * FROM VALUES
  (1, ''), (2, '  '), (3, '1,"open'), (4, '1,"a"b,2'), (5, '1,5" disk'), (6, '1,"a""b"'), (7, '1,a\nb'), (8, '1,a\r'),
  (9, '٣,a,1d,falſe,"1,000"'), (10, concat(string(X'EFBBBF'), '1,a')), (11, concat('1,', string(X'EFBFBF'), ',2')),
  (12, concat('1,', string(X'FF'))), (13, r'1,"a\b"'), (14, '1;a, b;2'), (15, '1\t\t 2'), (16, '1, "a"') AS t(id, line);

CREATE TABLE all_lines USING parquet AS SELECT * FROM lines UNION ALL SELECT * FROM odd;

-- no host rows
SELECT id, from_csv(line, 'n INT, s STRING, d DOUBLE, b BOOLEAN, m DECIMAL(6, 2)'), from_csv(line, 'n BIGINT, s STRING').s,
  from_csv(line, 'n TINYINT, s STRING, f FLOAT', map('nullValue', 'NA')),
  from_csv(line, 'n SMALLINT, s STRING', map('ignoreLeadingWhiteSpace', 'true', 'ignoreTrailingWhiteSpace', 'true'))
FROM lines;

SELECT id, from_csv(line, 'n INT, s STRING, d DOUBLE, b BOOLEAN, m DECIMAL(6, 2)'),
  from_csv(line, 'n INT, s STRING, t STRING', map('sep', ';')), from_csv(line, 'n INT, s STRING', map('escape', '"')),
  from_csv(line, 'n INT, s STRING, m INT', map('delimiter', '\t', 'ignoreLeadingWhiteSpace', 'true')),
  from_csv(line, 'n INT, _corrupt_record STRING, s STRING')
FROM all_lines;

-- raises: MALFORMED_RECORD_IN_PARSING
SELECT from_csv(line, 'n INT, s STRING', map('mode', 'FAILFAST')) FROM lines;

-- bridged
SELECT from_csv(line, 'n INT, s STRING', map('quote', "'")) FROM lines;

CREATE TABLE times USING parquet AS SELECT * FROM VALUES
  ('2024-03-10,2024-03-10T02:30:00.5,2024-03-10 02:30:00', '10/03/2024'), (',,', '29/02/2024') AS t(iso, european);

-- no host rows
SELECT from_csv(iso, 'd DATE, t TIMESTAMP, l TIMESTAMP_NTZ'),
  from_csv(european, 't TIMESTAMP', map('timestampFormat', 'dd/MM/yyyy'))
FROM times;

CREATE TABLE records USING parquet AS
SELECT id, struct(s, id, d, float(d), n, b, t, date(t), to_timestamp_ntz(t)) AS record, struct(s) AS alone
FROM VALUES
  (1, ' padded ', 1.0E7D, 0.00000001, true, TIMESTAMP '2024-07-01 12:00:00.123456'),
  (2, 'a,"b" \\ 🚀', double('NaN'), -12.50000000, false, TIMESTAMP '1800-01-01 00:00:00'),
  (3, '#first', -0.0D, 0, NULL, NULL), (4, '', NULL, NULL, NULL, NULL), (5, NULL, NULL, NULL, NULL, NULL),
  (6, 'two\nlines\\', NULL, NULL, NULL, NULL), (7, ' ', NULL, NULL, NULL, NULL) AS t(id, s, d, n, b, t);

-- no host rows
SELECT id, to_csv(record), to_csv(record, map('sep', '\t', 'nullValue', 'NA', 'escape', '"')),
  to_csv(record, map('quoteAll', 'true', 'timestampFormat', 'dd, MM', 'ignoreLeadingWhiteSpace', 'false'))
FROM records WHERE id < 7;

SELECT id, to_csv(record), to_csv(alone) FROM records WHERE id <> 5;

-- raises
-- differs before Spark 3.5
SELECT to_csv(alone) FROM records;
