CREATE TABLE amounts USING parquet AS
  SELECT CAST(x AS DECIMAL(12, 3)) AS d, CAST(x AS DECIMAL(38, 20)) AS wide, CAST(x AS DOUBLE) AS f, CAST(x AS FLOAT) AS g,
    CAST(x AS BIGINT) AS l, CAST(x % 100 AS TINYINT) AS b, CAST(x AS STRING) AS s
  FROM (
    SELECT * FROM VALUES (0), (0.5), (-0.5), (1.5), (2.5), (0.005), (-0.001), (0.125), (1.005), (999.995), (-1234567.891),
      (12), (-454), (1000), (NULL) AS t(x)
    UNION ALL SELECT (xxhash64(id) % CAST(pow(10, id % 9 + 1) AS BIGINT)) * 0.001 FROM range(300));
CREATE TABLE doubles USING parquet AS SELECT CAST(x AS DOUBLE) AS f, n FROM
  VALUES ('NaN'), ('-Infinity'), ('-0.0'), ('5e-4'), ('5e-7'), ('2e23'), ('1.7e308'), ('4.9e-324'), ('0.1'), ('1e-30'), ('9007199254740993') AS t(x),
  VALUES (-1), (0), (3), (6), (25), (400), (NULL) AS u(n);

-- no host rows
SELECT d, format_number(d, 0), format_number(d, 2), format_number(wide, 1), format_number(f, 0), format_number(f, 1),
  format_number(f, 2), format_number(f, 5), format_number(g, 2), format_number(l, 2), format_number(b, b % 4),
  format_number(f, '#.##'), format_number(d, '#.0#'), format_number(f, '#,##,000.0'), format_number(f, '#'),
  format_number(l, '#,####'), format_number(f, '#,##0.###'), format_number(f, ''), format_number(f, IF(b > 0, '00', '#.00'))
FROM amounts;

SELECT f, n, format_number(f, n), format_string('%.3f|%s|%10.0f', f, f, f) FROM doubles;

-- no host rows
SELECT d, format_string('%s é %5s|%-9s|%.2s|%%%n', s, b, b > 0, s), printf('%d %,d %+08d %-6d|%,012d', b, l, l, b, l),
  format_string('%x %X %04x %o', b, l, CAST(l AS INT), b), format_string('%f %.2f %,12.1f %+09.0f %.2f', f, f, f, f, g),
  format_string('%2$s %1$s %s %s', f, g), format_string('%s %s %3s', d, wide, '🐱'), format_string(IF(b > 0, '%d', NULL), l)
FROM amounts;

-- bridged
SELECT format_string('%e', f), format_number(f, '0.0%') FROM amounts;

-- raises
SELECT format_string('%d', s) FROM amounts;

-- no host rows
-- needs Spark 3.5
SELECT d, to_char(d, '9999999.999'), to_char(d, '999'), to_char(d, '000D00'), to_char(d, 'S9,999,999.999'),
  to_char(d, '$9G990.999MI'), to_char(d, '9,099.999PR'), to_char(d, 'mi999.999'), to_char(d, '.999S'), to_char(l, '9999.'),
  to_varchar(wide, 'S$999999.9990'), to_char(l, '99,999.S'), to_char(b, '9.PR'), to_char(l, '999.MI')
FROM amounts;

CREATE TABLE written USING parquet AS SELECT * FROM VALUES
  ('454'), ('454.00'), ('12,454'), ('$78.12'), ('12,454.8-'), ('-12'), ('+12'), ('<1.5>'), ('<1.5'), ('1>'), (' 1 2 '), ('.5'), ('5.'),
  ('1,2,3'), (',454'), ('1,'), ('007'), ('abc'), ('1.234'), ('-$1,000'), ('12345678901234567890.5'), (NULL) AS t(s);

-- no host rows
SELECT s, try_to_number(s, '999'), try_to_number(s, '000.00'), try_to_number(s, '99,999'), try_to_number(s, '$99.99'),
  try_to_number(s, '99G999D9S'), try_to_number(s, 'S99'), try_to_number(s, 'MI$9,099'), try_to_number(s, '9.9PR'),
  try_to_number(s, '9,9,9'), try_to_number(s, '99999999999999999999.99')
FROM written;

-- no host rows
SELECT s, to_number(s, 'MI9999999.999') FROM amounts;

-- raises: INVALID_FORMAT.MISMATCH_INPUT
SELECT to_number(s, '999') FROM written;
