-- Each line runs in Hive 2.3 and in the dialect `hive`. They must give the same rows, or both refuse it.
-- A line that begins with ! is one that both refuse. FOLDER is a folder of each side's own.
CREATE TABLE t (a INT, s STRING, l ARRAY<INT>, d DOUBLE PRECISION) ROW FORMAT DELIMITED FIELDS TERMINATED BY ',' COLLECTION ITEMS TERMINATED BY ':'
LOAD DATA LOCAL INPATH 'FOLDER/rows.csv' INTO TABLE t
SELECT a, d FROM t ORDER BY a LIMIT 2,3
SELECT 'LIMIT 1,2', "DOUBLE PRECISION", 'it\'s 1 day' FROM t LIMIT 0, 1
SELECT CAST(a AS double precision) / 4, field(s, 'b', 'c'), mask_hash(s), mask_first_n(s, 1), index(l, 0) FROM t
SELECT host, q FROM t LATERAL VIEW parse_url_tuple(concat('http://', s, '/p?k=', a), 'HOST', 'QUERY:k') v AS host, q
SELECT sort_array_by(array(named_struct('n', a), named_struct('n', 3)), 'n', 'DESC') FROM t
SELECT a FROM t TABLESAMPLE(BUCKET 1 OUT OF 4 ON a)
SELECT x.a FROM default.t TABLESAMPLE (BUCKET 2 OUT OF 3 ON s, abs(a)) x WHERE x.a > 0
!SELECT a FROM t TABLESAMPLE(BUCKET 5 OUT OF 4 ON a)
!SELECT a FROM t TABLESAMPLE(BUCKET 1 OUT OF 4)

-- Times
SELECT FLOOR(ts TO DAY), floor(FLOOR(ts TO WEEK) TO month), FLOOR(ts TO QUARTER), floor_hour(ts), FLOOR(ts TO SECOND) FROM (SELECT TIMESTAMP '2020-07-02 10:11:12.5' AS ts) x
SELECT d + 1 DAY, d - 2 days, d + '1' MONTH, d + (3) HOURS, d + INTERVAL '1' DAY, d + INTERVAL (1 + 1) DAY, d + '1-2' YEAR TO MONTH FROM (SELECT DATE '2020-01-31' AS d) x
SELECT a FROM t WHERE DATE '2020-01-01' + 3 DAYS > date_add('2020-01-01', a)
SELECT (a + 1) day, abs(2) month FROM t
SELECT add_months('2020-02-29', 1), add_months('2020-02-28', 1), unix_timestamp('2020-1-1 x', 'yyyy-MM-dd'), CAST(1500 AS TIMESTAMP)

-- Meanings
SELECT CAST('x' AS INT), CAST('1.9' AS INT), CAST(300 AS TINYINT), 1 / 0, 1 % 0, 2147483647 + 1, array(1)[5], map(1, 2, 1, 3)
SELECT sqrt(a), hash(a, s), greatest(a, 2), least(a, NULL), CAST(s AS BOOLEAN), '1.5' = a, a < '1.5' FROM t
SELECT round(stddev(a), 9), round(variance(a), 9), round(stddev_samp(a), 9), round(var_samp(a), 9) FROM t
SELECT hash(s) % 2, count(*) FROM t GROUP BY hash(s) % 2
CREATE TABLE roots AS SELECT sqrt(a) AS r FROM t
SELECT * FROM roots
CREATE VIEW fields AS SELECT field(s, 'a') AS f, sqrt(a) AS r FROM t ORDER BY r LIMIT 0,3
SELECT * FROM fields

-- Macros and temporary tables
CREATE TEMPORARY MACRO half(x INT, y STRING) concat(x / 2, y)
CREATE TEMPORARY MACRO answer() 42
SELECT half(a, s), half(3.9, 1), answer() FROM t
!SELECT half(1)
!CREATE TEMPORARY MACRO broken(x INT) x + y
DROP TEMPORARY MACRO half
!SELECT half(1, 'a')
CREATE TEMPORARY TABLE few (n INT, s VARCHAR(5)) ROW FORMAT DELIMITED FIELDS TERMINATED BY ','
!CREATE TEMPORARY TABLE few (n INT)
CREATE TEMPORARY TABLE IF NOT EXISTS few (n INT)
LOAD DATA LOCAL INPATH 'FOLDER/rows.csv' INTO TABLE few
INSERT INTO default.few SELECT '77', 'z'
SELECT few.n, s FROM default.few
TRUNCATE TABLE few
SELECT count(*) FROM few
CREATE TEMPORARY TABLE roots AS SELECT r * 2 AS twice FROM roots WHERE r > 1
SELECT * FROM roots
DROP TABLE roots
SELECT count(r) FROM roots
CREATE TEMPORARY TABLE alike LIKE t
LOAD DATA LOCAL INPATH 'FOLDER/rows.csv' OVERWRITE INTO TABLE alike
SELECT * FROM alike
CREATE TEMPORARY EXTERNAL TABLE outside (n INT, s STRING) ROW FORMAT DELIMITED FIELDS TERMINATED BY ',' LOCATION 'FOLDER/outside'
SELECT * FROM outside
!CREATE TEMPORARY TABLE parted (n INT) PARTITIONED BY (p STRING)

-- Partitions and columns
CREATE TABLE p (a INT, s STRING) PARTITIONED BY (d STRING, n INT)
FROM t INSERT INTO p PARTITION (d = '2019', n = 9) SELECT a, s WHERE a < 2 INSERT INTO p PARTITION (d = '2021', n = 10) SELECT a, s WHERE a > 5
INSERT OVERWRITE TABLE p PARTITION (d = '2021', n) SELECT a, s, a FROM t WHERE a = 2 OR a = 3
SELECT * FROM p
ALTER TABLE p ADD COLUMNS (extra INT) CASCADE
INSERT OVERWRITE TABLE p PARTITION (d = '2019', n = 9) SELECT 1, 'x', 5
ALTER TABLE p CHANGE extra wider BIGINT COMMENT 'more room' CASCADE
SELECT a, wider, n FROM p
!ALTER TABLE p CHANGE absent b INT
!ALTER TABLE p CHANGE wider s BIGINT
EXPORT TABLE p TO 'FOLDER/whole'
EXPORT TABLE p PARTITION (d = '2019', n = 9) TO 'FOLDER/part'
EXPORT TABLE t TO 'FOLDER/plain'
!EXPORT TABLE p TO 'FOLDER/whole'
ALTER TABLE p DROP PARTITION (d >= '2021', n < 3), PARTITION (d < '2020')
SHOW PARTITIONS p
ALTER TABLE p DROP IF EXISTS PARTITION (n > 100)
IMPORT TABLE p FROM 'FOLDER/part'
!IMPORT TABLE p FROM 'FOLDER/part'
SELECT * FROM p
IMPORT TABLE p2 FROM 'FOLDER/whole'
SELECT * FROM p2
IMPORT EXTERNAL TABLE t2 FROM 'FOLDER/plain'
SELECT * FROM t2
!IMPORT TABLE t FROM 'FOLDER/plain'
!IMPORT TABLE t3 FROM 'FOLDER/outside'
CREATE TABLE keyed (a INT, s STRING, CONSTRAINT a_key PRIMARY KEY (a) DISABLE NOVALIDATE)
SELECT count(s) FROM keyed
ALTER TABLE keyed DROP CONSTRAINT a_key
ALTER TABLE p2 ADD CONSTRAINT p2_key PRIMARY KEY (a) DISABLE NOVALIDATE
CREATE TABLE child (a INT, FOREIGN KEY (a) REFERENCES p2 (a) DISABLE NOVALIDATE)
CREATE TABLE pair (x STRING, y STRING)
INSERT INTO pair VALUES ('left', 'right')
ALTER TABLE pair CHANGE COLUMN y z STRING FIRST
SELECT z, x FROM pair
