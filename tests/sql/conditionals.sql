-- An expression must not raise for a row on which Spark does not evaluate it.
CREATE TABLE t USING parquet AS SELECT * FROM VALUES
  (1, 10, 2, 'number', '5'), (2, 7, 0, 'word', 'five'), (3, NULL, 0, NULL, '?'), (4, 2147483647, 1, 'number', '-1'),
  (5, -3, NULL, 'number', NULL) AS t(id, a, b, kind, text);

CREATE TABLE nonzero USING parquet AS SELECT * FROM VALUES (1), (4) AS nonzero(id);

CREATE TABLE truths USING parquet AS
SELECT p, q FROM VALUES (true), (false), (NULL) AS ps(p), VALUES (true), (false), (NULL) AS qs(q);

SELECT *, p AND q, p OR q, NOT p, p = q, p <=> q, IF(p, q, NOT q), coalesce(p, q), nullif(p, q), nvl2(p, 1, 2),
       CASE WHEN p THEN 'p' WHEN q THEN 'q' END, CASE p WHEN q THEN 1.5 ELSE 2.25 END, p IS NOT TRUE
FROM truths;

-- never raises
SELECT id, IF(b = 0, -1, a DIV b), CASE WHEN b = 0 THEN NULL WHEN a / b > 2 THEN a % b ELSE a DIV b END,
       CASE kind WHEN 'number' THEN int(text) END, b <> 0 AND id / b > 1, b = 0 OR 9 / b > 5,
       coalesce(a, id DIV (b + 1), id DIV b), IF(a < 100, a + 1, a), IF(b <> 0, IF(a > 0, a DIV b, 0), 0) + 1
FROM t;

-- A null operand is enough for Spark.
-- never raises
SELECT a / b, a + id DIV b FROM t WHERE id IN (1, 3);

-- never raises
SELECT id FROM t WHERE kind = 'number' AND int(text) > 0;
-- never raises
SELECT id FROM t WHERE b = 0 OR a / b > 1;
-- never raises
SELECT sum(a DIV b) FILTER (WHERE b <> 0), count(IF(kind = 'number', int(text), NULL)) FROM t;
-- never raises
SELECT id, ratio FROM (SELECT id, a / b AS ratio FROM t) JOIN nonzero USING (id);
-- never raises
SELECT 10 / (5 - id) FROM range(0, 100, 1, 1) LIMIT 3;

-- raises with ANSI: DIVIDE_BY_ZERO
SELECT IF(id > 1, a DIV b, 0) FROM t;
-- raises with ANSI: CAST_INVALID_INPUT
SELECT id FROM t WHERE int(text) > 0 AND length(kind) = 6;

-- The error of the earlier row wins, although its column is the later one.
-- raises with ANSI: DIVIDE_BY_ZERO
SELECT tinyint(id), 1 / (id - 5) FROM range(0, 200, 1, 1);
