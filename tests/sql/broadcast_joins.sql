CREATE TABLE a USING parquet AS
SELECT id, nullif(id % 40, 7) AS k, IF(id % 13 = 0, NULL, 'a key that is long ' || id % 5) AS s, nullif(id % 9, 4) AS v
FROM range(120);

CREATE TABLE b USING parquet AS
SELECT id, nullif(id % 30 * 2, 8) AS k, IF(id % 11 = 0, NULL, 'a key that is long ' || id % 4) AS s, nullif(id % 7, 2) AS v
FROM range(75);

CREATE TABLE odd_keys USING parquet AS
SELECT double(text) AS d, CAST(text AS decimal(30, 1)) AS m, bigint(text) AS l FROM VALUES
  ('0.0'), ('-0.0'), ('NaN'), ('-9223372036854775808'), ('9223372036854775807'), ('1e25'), (NULL) AS odd_keys(text);

-- plan has: StokerBroadcastHashJoin
SELECT /*+ BROADCAST(b) */ * FROM a JOIN b ON a.k = b.k;
-- plan has: Inner, BuildLeft
SELECT /*+ BROADCAST(a) */ * FROM a JOIN b ON a.k = b.k AND a.s = b.s AND a.v < b.v;
-- plan has: LeftOuter, BuildRight
SELECT /*+ BROADCAST(b) */ * FROM a LEFT JOIN b ON a.k = b.k;
SELECT /*+ BROADCAST(b) */ * FROM a LEFT JOIN b ON a.k = b.k AND a.v < b.v;
-- plan has: RightOuter, BuildLeft
SELECT /*+ BROADCAST(a) */ * FROM a RIGHT JOIN b ON a.k = b.k + 1 AND a.v < b.v;
-- plan has: LeftSemi, BuildRight
SELECT /*+ BROADCAST(b) */ * FROM a SEMI JOIN b ON a.k = b.k;
SELECT /*+ BROADCAST(b) */ * FROM a SEMI JOIN b ON a.k = b.k AND a.v < b.v;
-- plan has: LeftAnti, BuildRight
SELECT /*+ BROADCAST(b) */ * FROM a ANTI JOIN b ON a.k = b.k;
SELECT /*+ BROADCAST(b) */ * FROM a ANTI JOIN b ON a.k = b.k AND a.v < b.v;

-- plan has: ExistenceJoin
SELECT * FROM a WHERE v = 1 OR EXISTS (SELECT 1 FROM b WHERE a.k = b.k)
  OR NOT EXISTS (SELECT 1 FROM b WHERE a.s = b.s AND a.v < b.v);

-- plan has: null-aware
SELECT * FROM a WHERE k NOT IN (SELECT k FROM b WHERE k > 10);
-- plan has: null-aware
SELECT * FROM a WHERE k NOT IN (SELECT k FROM b);
SELECT * FROM a WHERE k NOT IN (SELECT k FROM b WHERE id < 0);

SELECT * FROM a JOIN b ON a.k <=> b.k AND a.s <=> b.s;
SELECT * FROM a LEFT JOIN (SELECT * FROM b WHERE id < 0) b ON a.k = b.k;
SELECT * FROM odd_keys x JOIN odd_keys y ON x.d = y.d LEFT JOIN odd_keys z ON x.m = z.m LEFT JOIN odd_keys w ON x.l = w.l;

-- raises with ANSI: DIVIDE_BY_ZERO
SELECT * FROM a JOIN b ON a.k = b.k AND a.v / b.v > 1;

-- Without adaptive execution, an empty side or a null key reaches the join itself.
SET spark.sql.adaptive.enabled = false;

-- plan has: null-aware
SELECT 1, id FROM a WHERE k NOT IN (SELECT k FROM b)
UNION ALL SELECT 2, id FROM a WHERE k NOT IN (SELECT k FROM b WHERE id < 0)
UNION ALL SELECT 3, a.id FROM a JOIN (SELECT * FROM b WHERE id < 0) b ON a.k = b.k;

-- plan has: ReusedExchange
SELECT * FROM a JOIN b x ON a.k = x.k JOIN b y ON a.v = y.k;
