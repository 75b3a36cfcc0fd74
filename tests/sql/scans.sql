CREATE TABLE sales USING parquet PARTITIONED BY (day, shop) AS
SELECT id, CAST(id / 3 AS decimal(9, 2)) AS amount, IF(id % 7 = 0, NULL, 'item ' || id % 4) AS item,
       IF(id % 3 = 0, NULL, date_add(DATE'2024-02-28', int(id % 3))) AS day, IF(id % 2 = 0, 'a/b =c', 'é%20') AS shop
FROM range(0, 300, 1, 1);

CREATE TABLE bucketed USING parquet CLUSTERED BY (k) INTO 3 BUCKETS AS SELECT id, id % 20 AS k FROM range(0, 100, 1, 1);

CREATE TABLE grown USING parquet AS SELECT id FROM range(0, 3, 1, 1);
ALTER TABLE grown ADD COLUMNS (added string);
INSERT INTO grown VALUES (3, 'new');

CREATE TABLE empty (id int) USING parquet;

SET spark.sql.parquet.datetimeRebaseModeInWrite = LEGACY;
SET spark.sql.parquet.int96RebaseModeInWrite = LEGACY;
CREATE TABLE julian USING parquet AS SELECT date(text) AS day, timestamp(text) AS moment FROM VALUES
  ('0001-01-01'), ('1500-03-01 12:00:00'), ('1582-10-15'), ('1883-11-18 12:01:00'), ('2021-11-07 01:30:00') AS j(text);

-- no host rows
SELECT * FROM sales;
-- plan has: PartitionFilters
SELECT id, shop FROM sales WHERE day = DATE'2024-02-29' AND shop LIKE 'é%' AND amount > 50;
SELECT id FROM sales WHERE day IS NULL AND item IS NULL;
SELECT id FROM sales WHERE item IN ('item 1', 'item 3') AND (shop < 'b' OR id > 250);
SELECT day, shop, count(*) FROM sales GROUP BY day, shop;
SELECT count(*) FROM sales;
SELECT * FROM sales WHERE shop = 'none';
SELECT id FROM sales WHERE day = (SELECT max(day) FROM sales);

SELECT * FROM grown;
SELECT id FROM grown WHERE added IS NULL;
SELECT count(*), max(id) FROM empty;
SELECT * FROM julian;
SELECT * FROM julian WHERE day = DATE'1500-03-01';

SET spark.sql.autoBroadcastJoinThreshold = -1;

-- Only the range is shuffled, so its partitions must be the table's buckets.
SELECT * FROM bucketed JOIN range(15) r ON k = r.id;
