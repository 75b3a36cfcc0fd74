-- Twelve bytes are the most that the engine keeps inline.
CREATE TABLE texts USING parquet AS SELECT * FROM VALUES
  (''), (' '), ('a'), ('A_b%c'), ('  padded  '), ('twelve bytes'), ('twelve bytes!'), ('twelve bytes?'), ('a\nb'),
  ('straße İ'), ('日本語のテキストです'), ('😀a'), (string(X'61FF62')), (string(X'E697')), (string(X'610062')),
  (repeat('long ', 300)), (NULL) AS texts(s);

CREATE TABLE pairs USING parquet AS SELECT a.s AS s, b.s AS other FROM texts a, texts b;

CREATE TABLE spans USING parquet AS
SELECT s, start, count FROM texts, VALUES (0), (1), (3), (-2), (-99), (99), (NULL) AS starts(start),
  VALUES (0), (2), (-1), (2147483647) AS counts(count);

CREATE TABLE codes (code char(4), name varchar(8)) USING parquet;
INSERT INTO codes VALUES ('a', 'a'), ('abcd', 'ab '), ('é', ''), (NULL, NULL);

SELECT s, length(s), upper(s), lower(s), trim(s), ltrim(s), rtrim(s), s || '-' || s, hash(s), xxhash64(s),
       s LIKE 'a%', s LIKE '%s_', s LIKE '%e%t%', s LIKE '_', s LIKE '__', s LIKE 'a_b', s LIKE 'A\\_b\\%c',
       s LIKE '%!_%!%_' ESCAPE '!', s NOT LIKE '%本_の%', s LIKE '', s IN ('a', 'twelve bytes!'), binary(s)
FROM texts;

SELECT *, s = other, s < other, s >= other, s <=> other, binary(s) < binary(other), startswith(s, other),
       endswith(s, other), contains(s, other), concat(s, other), concat(binary(s), binary(other))
FROM pairs;

SELECT *, substring(s, start, count), substring(s, start) FROM spans;

-- no host rows
SELECT upper(s), length(s), substring(s, 2, 3), s LIKE '%b_t%' FROM texts WHERE s LIKE 'twelve%';

SELECT s, count(*), min(other), max(other) FROM pairs WHERE other >= s GROUP BY s ORDER BY s;
SELECT code, name, length(code), code = 'a', code = name, code || name FROM codes;
