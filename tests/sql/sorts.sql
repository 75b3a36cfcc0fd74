CREATE TABLE t USING parquet AS
SELECT id, nullif(hash(id) % 50, 7) AS n, IF(id % 17 = 0, NULL, 'a shared prefix ' || hash(id) % 300) AS s,
       double(elt(int(id % 8 + 1), 'NaN', '-0.0', '0.0', 'Infinity', '-Infinity', '-1.5', '1e-300', NULL)) AS d,
       CAST(xxhash64(id % 200) * 1000.5 AS decimal(30, 1)) AS wide, nullif(id % 3, 2) = 0 AS flag,
       date_add(DATE'1970-01-01', hash(id) % 20) AS day
FROM range(5000);

-- plan has: StokerSort
SELECT id, n FROM t ORDER BY n, id;
SELECT id, n, s FROM t ORDER BY n DESC NULLS FIRST, s NULLS LAST, id DESC;
SELECT id, s FROM t ORDER BY s DESC, id;
SELECT id, d FROM t ORDER BY d, flag DESC, id;
SELECT id FROM t ORDER BY float(d) DESC, day, id;
SELECT id, wide FROM t ORDER BY wide, id;
SELECT id FROM t ORDER BY n % 3, length(s), binary(s), id;
SELECT id FROM t WHERE id < 0 ORDER BY n;

-- plan has: StokerTopN
SELECT * FROM t ORDER BY s DESC, id LIMIT 10;
SELECT id + 1 FROM t ORDER BY n, id LIMIT 4500;
-- needs Spark 3.4
SELECT id FROM t ORDER BY d DESC, id LIMIT 7 OFFSET 620;
-- needs Spark 3.4
SELECT id FROM t WHERE id < 5 ORDER BY id DESC LIMIT 10 OFFSET 3;
-- needs Spark 3.4
SELECT id FROM t ORDER BY wide, id OFFSET 4990;

-- plan has: StokerLimit
-- needs Spark 3.4
SELECT count(*), sum(id) FROM (SELECT id FROM range(0, 20000, 1, 1) LIMIT 9000 OFFSET 5000);
SELECT count(*) FROM (SELECT id FROM t LIMIT 3000);
-- needs Spark 3.4
SELECT count(*) FROM (SELECT id FROM t OFFSET 6000);
SELECT id FROM range(100, 0, -7, 3) LIMIT 8;
