CREATE TABLE plain USING parquet AS SELECT * FROM VALUES
  (''), (' '), ('a'), ('Spark SQL'), ('  padded both  '), ('aaaa'), ('one,two,,three,'), ("it's 50%_off"),
  ('北京 欢迎你,朋友'), ('cat🐱dog🐶'), ('São Paulo élan'), ('a long line of more than thirty-two bytes, to be sure'),
  ('Tymczak Ashcraft'), ('79927398713'), ('79927398714'), (NULL) AS t(s);
CREATE TABLE broken USING parquet AS SELECT CAST(b AS STRING) AS s FROM VALUES
  (X'80'), (X'61C32862'), (X'EDA08061'), (X'F09F906162636465'), (X'C0AF2C61'), (X'F4908080'), (X'61E080806262'), (X'FF20FE') AS t(b);
CREATE TABLE parts USING parquet AS SELECT * FROM VALUES (''), ('a'), ('aa'), (','), (' a'), ('🐱'), ('你朋é'), ('two'), (NULL) AS t(p);
CREATE TABLE counts USING parquet AS SELECT * FROM VALUES (-40), (-3), (-1), (0), (1), (2), (5), (23), (NULL) AS t(n);
CREATE TABLE t USING parquet AS
  SELECT s, p, n, CAST(s AS BINARY) AS b, CAST(p AS BINARY) AS q FROM plain, parts, counts;
CREATE TABLE odd USING parquet AS
  SELECT s, p, n FROM (SELECT s FROM broken UNION ALL VALUES ('abc'), ('é🐱')),
    (SELECT p FROM parts UNION ALL VALUES (CAST(X'80' AS STRING))), counts;
CREATE TABLE extremes USING parquet AS
  SELECT s, CAST(s AS BINARY) AS b, m, n FROM plain,
    VALUES (-2147483648), (-2147483647), (-2), (0), (3), (2147483647) AS a(m),
    VALUES (-2147483648), (-1), (2), (2147483647) AS b(n);

-- no host rows
-- needs Spark 4.1
SELECT s, n, length(s), octet_length(s), bit_length(s), length(b), bit_length(b), substring(s, n), substring(s, n, 3),
  substring(s, 2, n), substring(b, n), substring(b, n, 4), left(s, n), left(b, n), right(s, n), reverse(s), repeat(s, n), space(n),
  trim(s), ltrim(s), rtrim(s), ascii(s), chr(n * 11), soundex(s), quote(s)
FROM t WHERE p = 'a';

-- no host rows
-- needs Spark 4
SELECT s, p, n, lpad(s, n, p), rpad(s, n, p), lpad(s, n), lpad(b, n, q), rpad(b, n, q), substring_index(s, p, n),
  split_part(s, p, IF(n = 0, 1, n)), locate(p, s, n), overlay(s PLACING p FROM n), overlay(s PLACING p FROM 2 FOR n), overlay(b PLACING q FROM n),
  overlay(b PLACING q FROM 3 FOR n), levenshtein(s, p, coalesce(n, 3)),
  levenshtein(s, concat(p, substring(s, 3)), coalesce(n, 3))
FROM t;

-- no host rows
-- changes in Spark 4.3
SELECT s, p, contains(s, p), startswith(s, p), endswith(s, p), contains(b, q), startswith(b, q), endswith(b, q),
  instr(s, p), position(p IN s), find_in_set(p, s), trim(BOTH p FROM s), trim(LEADING p FROM s),
  trim(TRAILING p FROM s), btrim(s, p), replace(s, p), replace(s, p, '<>'), replace(s, 'a', p), translate(s, p, 'x🐶'),
  translate(s, 'aea北🐱', p), levenshtein(s, p), concat(s, p), concat(b, q), concat_ws(p, s, 'x', NULL, s), concat_ws(p),
  concat_ws('-', array(s, NULL, p), p, split(s, ' '))
FROM t WHERE n = 1;

-- needs Spark 4
SELECT s, m, n, substring(s, m, n), substring(b, m, n), overlay(s PLACING 'é' FROM m FOR n), locate('a', s, m),
  levenshtein(s, 'Spark', m), lpad(s, IF(m > 9, 9, m), 'ab'), repeat(s, IF(n > 2, 2, n)), right(s, m)
FROM extremes;

-- needs Spark 4.1
-- changes in Spark 4.3
SELECT s, p, n, length(s), substring(s, n, 2), lpad(s, n, p), reverse(s), ascii(s), instr(s, p), locate(p, s, n),
  trim(BOTH p FROM s), replace(s, p, '-'), translate(s, p, 'x'), substring_index(s, p, n), quote(s), soundex(s),
  upper(s), lower(s), initcap(s), mask(s), find_in_set(p, s), s LIKE p, s LIKE '_%a%', luhn_check(s), split(s, ','),
  regexp_replace(s, 'a', p), url_encode(s), levenshtein(s, p, n)
FROM odd;

-- no host rows
-- changes in Spark 4.3
-- needs Spark 3.5
SELECT s, upper(s), lower(s), initcap(s), mask(s), mask(s, 'Q', NULL, 'é', '*'), mask(s, NULL, 'q', NULL),
  luhn_check(regexp_replace(s, '[^ -~]', ''))
FROM plain;

-- Every character of the blocks that have or border on case, and a sample of the others.
CREATE TABLE characters USING parquet AS
  SELECT id, decode(unhex(lpad(hex(id), 8, '0')), 'UTF-32') AS c FROM range(1, 131200)
  WHERE id NOT BETWEEN 55296 AND 57343
    AND (id < 13568 OR id BETWEEN 42240 AND 44100 OR id BETWEEN 64000 AND 65600 OR id % 61 = 0);

-- changes in Spark 4.3
-- needs Spark 3.4
SELECT id DIV 64, sum(hash(upper(c), lower(c), initcap(concat(c, ' a', c, 'b')), mask(c, 'X', 'x', 'n', 'o')))
FROM characters GROUP BY 1;

SET spark.sql.icu.caseMappings.enabled = false;

SELECT id DIV 64, sum(hash(upper(c), lower(c), initcap(concat(c, ' a', c, 'b')))) FROM characters GROUP BY 1;

CREATE TABLE words USING parquet AS SELECT * FROM VALUES
  ('Straße in Köln'), ('dİyarbakır ılık'), ('Привет, МИР'), ('Tiếng Việt ở đây'), ('Ｆｕｌｌ　ｗｉｄｔｈ'), ('한국어 مرحبا 👨‍👩‍👧'),
  ('Ελλάδα ως') AS t(s);

-- no host rows
-- changes in Spark 4.3
-- needs Spark 3.4
SELECT s, upper(s), lower(s), initcap(s), mask(s) FROM words;

CREATE TABLE likes USING parquet AS SELECT * FROM plain,
  VALUES (''), ('%'), ('_'), ('%a%'), ('S_o%'), ('%_🐶'), (r'%50\%\_o__'), ('%,%,%'), ('sPARK%'), (NULL) AS t(p);

-- no host rows
-- differs before Spark 3.5
SELECT s, p, s LIKE p, s ILIKE p, s LIKE p ESCAPE '#', s LIKE '%#%#_%' ESCAPE '#', s LIKE ANY ('_a%', '%e_', '%o%o%'),
  s LIKE ALL ('%a%_', '_%e%'), s NOT LIKE ANY ('%a%_', '_%e%'), s NOT LIKE ALL ('%a%_', '_%e%'),
  s LIKE ANY ('_a%', NULL), s LIKE ALL ('%a%_', NULL), s NOT LIKE ALL ('%a%_', NULL)
FROM likes;

-- raises: INVALID_FORMAT
SELECT s LIKE concat(r'\z', p) FROM likes;

-- no host rows
SELECT n, elt(n, s, p), elt(n, b, q) FROM t WHERE n IN (1, 2) OR n IS NULL;

-- raises with ANSI: INVALID_ARRAY_INDEX
SELECT n, elt(n, s, p) FROM t;

-- Only the chosen value is evaluated.
-- never raises
SELECT n, elt(n, CAST(10 DIV (n - 2) AS STRING), s), locate(CAST(1 DIV (coalesce(n, 0)) AS STRING), s, n)
FROM t WHERE n IN (1, 2) OR n IS NULL;

-- raises with ANSI: INVALID_ARRAY_INDEX
SELECT n, elt(n, CAST(10 DIV (n - 2) AS STRING), s) FROM t;

CREATE TABLE fixed (c CHAR(5), v VARCHAR(5)) USING parquet;
INSERT INTO fixed VALUES ('ab', 'ab'), ('北京', 'abcde  '), ('abcde ', ''), (NULL, NULL);

-- no host rows
SELECT c, v, length(c), c = 'ab' FROM fixed;

-- no host rows
-- needs Spark 4
SELECT s, is_valid_utf8(s), make_valid_utf8(s), try_validate_utf8(s)
FROM (SELECT s FROM plain UNION ALL SELECT s FROM broken UNION ALL SELECT CAST(substring(b, 1, n) AS STRING) FROM t WHERE p = 'a');

-- raises: INVALID_UTF8_STRING
-- needs Spark 4
SELECT validate_utf8(s) FROM broken;

CREATE TABLE charsets USING parquet AS
  SELECT s, name, encode(s, name) AS encoded, base64(CAST(repeat(s, 3) AS BINARY)) AS text FROM plain,
    VALUES ('UTF-8'), ('utf-16'), ('UTF-16BE'), ('UTF-16LE'), ('UTF-32'), ('US-ASCII'), ('ISO-8859-1') AS t(name)
  WHERE name ILIKE 'utf%' OR s RLIKE '^[ -~]*$' OR (name = 'ISO-8859-1' AND s LIKE 'São%');

-- no host rows
-- needs Spark 4
SELECT s, name, encode(s, name), decode(encoded, name), decode(encoded, 'ISO-8859-1'), validate_utf8(s), base64(encoded),
  unbase64(text), unbase64(concat('?é', replace(text, '='))), to_binary(text, 'base64'), to_binary(s, 'utf-8')
FROM charsets;

-- raises: MALFORMED_CHARACTER_CODING
-- needs Spark 4
SELECT encode(s, 'US-ASCII') FROM plain;

-- raises: CONVERSION_INVALID_INPUT
-- differs before Spark 3.4
SELECT to_binary(concat(text, '!'), 'base64') FROM charsets;
