-- One file, so that both engines see the rows in one order.
CREATE TABLE t USING parquet AS
SELECT CAST(id % 5 AS INT) AS g, id, id % 3 = 0 AS flag,
  CAST(h % 100 AS TINYINT) AS b, CAST(h % 40 AS INT) AS i, h * 4294967297 % 77777777777 AS l,
  CAST(h % 50 / 8 AS FLOAT) AS f, h / 7000.3D AS d, xxhash64(id) / 1e17D AS e,
  CAST(h % 300 / 8 AS DECIMAL(9, 3)) AS price, CAST(h % 30 * 1234567890123456789.0625 AS DECIMAL(38, 4)) AS wide,
  concat('é', repeat('x', CAST(abs(h) % 17 AS INT)), h % 3) AS s,
  date_add(DATE '2020-01-01', CAST(h % 60 AS INT)) AS day, timestamp_seconds(h % 500) AS time,
  make_ym_interval(0, CAST(h % 50 AS INT)) AS months, make_dt_interval(0, 0, CAST(h % 50 AS INT), 0.5) AS span,
  IF(h IS NULL, NULL, named_struct('n', h % 4, 'text', IF(id % 4 = 0, NULL, concat('text of a struct ', h % 2)))) AS pair,
  IF(h IS NULL, NULL, array_repeat(h % 3, CAST(id % 3 AS INT))) AS list, map(id % 3, h) AS lookup,
  CAST(CAST(h % 9 AS STRING) AS BINARY) AS bytes
FROM (SELECT id, IF(id % 7 = 0 OR id % 5 = 4, NULL, CAST(hash(id) AS BIGINT)) AS h FROM range(0, 600, 1, 1));

CREATE TABLE odd USING parquet AS SELECT /*+ COALESCE(1) */ g, d, CAST(d AS FLOAT) AS f, l FROM VALUES
  (1, 0.0D, 9223372036854775807), (1, double('-0.0'), 9223372036854775806), (1, 1D, -5), (2, double('NaN'), -1),
  (2, double('NaN'), 4294967297), (2, 3e9D, 0), (2, double('-Infinity'), -9223372036854775808), (2, 0.1D, NULL),
  (3, double('Infinity'), 7), (4, NULL, NULL), (5, double('-0.0'), 1), (5, 1e300D, 1), (5, 0.0D, 2) AS v(g, d, l);

CREATE TABLE long_spans USING parquet AS SELECT /*+ COALESCE(1) */ * FROM VALUES
  (1, INTERVAL '178956970' YEAR, INTERVAL '106751991' DAY), (1, INTERVAL '1' YEAR, INTERVAL '1' DAY),
  (1, INTERVAL '-1' YEAR, INTERVAL '-1' DAY), (2, INTERVAL '3' YEAR, NULL) AS v(g, months, span);

-- no host rows
-- needs Spark 3.4
SELECT g, count_if(i > 0), bool_and(i > -39), every(flag), bool_or(i > 38), any(flag), some(i > 99), any_value(s),
  any_value(pair, true), first(lookup), last(list), first(wide, true), last(span, true), min(pair), max(list), max(bytes),
  bit_and(b) FILTER (WHERE b > 63), bit_or(i * 4) FILTER (WHERE i > 30), bit_xor(l), bit_xor(i) FILTER (WHERE flag)
FROM t GROUP BY g;

-- Equal ranks are common here, and the last wins.
-- no host rows
SELECT g, min_by(id, i), max_by(id, i), max_by(s, pair), min_by(lookup, list), max_by(wide, s), min_by(pair, wide),
  max_by(i, id), max_by(id, flag) FILTER (WHERE id < 300)
FROM t GROUP BY g;

-- differs before Spark 3.4
SELECT g, max_by(l, d), min_by(l, f), try_sum(l), try_avg(l), try_sum(d) FROM odd GROUP BY g;

-- left to Spark: an argument of max_by can fail
-- only with ANSI on
SELECT max_by(100 DIV (id - 300), -id) FROM t;

-- differs before Spark 3.4
SELECT g, sum(months), sum(span), avg(months), avg(span), try_sum(months), try_sum(span), try_avg(months),
  try_avg(span), try_sum(i), try_sum(wide), try_avg(price), try_sum(DISTINCT i)
FROM t GROUP BY g;

-- differs before Spark 3.4
SELECT g, try_sum(months), try_sum(span), try_avg(months), try_avg(span) FROM long_spans GROUP BY g;

-- raises
SELECT sum(months) FROM long_spans;

-- raises
SELECT g, avg(span) FROM long_spans GROUP BY g;

-- no host rows
-- needs Spark 3.4
SELECT g, stddev(d), std(i), stddev_pop(d), stddev_samp(price), variance(d), var_pop(e), var_samp(f), skewness(d),
  kurtosis(e), corr(d, e), covar_pop(e, i), covar_samp(d, id), regr_count(d, e), regr_avgx(d, e), regr_avgy(d, e),
  regr_r2(d, e), regr_sxx(d, e), regr_sxy(d, e), regr_syy(d, e), regr_slope(d, e), regr_intercept(d, e),
  regr_slope(e, d), kurtosis(d) FILTER (WHERE flag)
FROM t GROUP BY g;

-- needs Spark 3.4
SELECT g, stddev(d), var_pop(f), skewness(d), kurtosis(d), covar_samp(d, l), regr_slope(d, l) FROM odd GROUP BY g;

-- raises with ANSI: DIVIDE_BY_ZERO
-- changes in Spark 4.3
SELECT corr(g, id) FROM t WHERE g = 1;

-- no host rows
SELECT g, collect_list(flag), collect_list(b), array_agg(d), collect_list(price), collect_list(wide), collect_list(s),
  collect_list(pair), collect_list(list), collect_list(lookup), collect_list(bytes), collect_list(NULL),
  collect_list(id) FILTER (WHERE flag)
FROM t GROUP BY g;

-- no host rows
-- needs Spark 3.4
SELECT g, median(b), median(wide), median(months), percentile(d, 0.3), percentile(price, array(0, 0.33, 1, 0.5)),
  percentile(l, 0.9, g), percentile(f, 0.2, abs(b)), percentile(span, array(0.1, 0.77)), percentile(i, array()),
  percentile_cont(0.21) WITHIN GROUP (ORDER BY i DESC), percentile_disc(0.4) WITHIN GROUP (ORDER BY d),
  percentile_disc(0) WITHIN GROUP (ORDER BY price DESC), percentile_disc(0.35) WITHIN GROUP (ORDER BY months DESC)
FROM t GROUP BY g;

-- needs Spark 3.4
SELECT g, percentile(d, array(0, 0.25, 0.5, 1)), median(f), percentile(l, array(0.4, 0.7)),
  percentile_approx(d, array(0, 0.3, 0.5, 1)), percentile_approx(l, array(0, 0.5, 1)), approx_count_distinct(d),
  histogram_numeric(f, 2), histogram_numeric(l, 2)
FROM odd GROUP BY g;

-- raises
SELECT percentile(id, 0.5, i) FROM t;

-- no host rows
SELECT g, percentile_approx(d, 0.5), approx_percentile(b, array(0.9, 0, 0.1, 1), 10), percentile_approx(l, 0.3, 3),
  percentile_approx(f, 0.7, 1), percentile_approx(price, array(0.2, 0.5)), percentile_approx(day, 0.4, 25),
  percentile_approx(time, 0.6), percentile_approx(months, 0.6), percentile_approx(span, array(0.6))
FROM t GROUP BY g;

SELECT g, percentile_approx(wide, 0.5), percentile_approx(wide, array(0.1, 0.9)) FROM t GROUP BY g;

-- left to Spark: approximate percentile of decimals
SELECT g, CAST(percentile_approx(price, 0.5) AS STRING) FROM t GROUP BY g;

-- no host rows
SELECT g, approx_count_distinct(flag), approx_count_distinct(b), approx_count_distinct(id, 0.3),
  approx_count_distinct(l, 0.2), approx_count_distinct(d, 0.15), approx_count_distinct(f), approx_count_distinct(wide),
  approx_count_distinct(price), approx_count_distinct(s), approx_count_distinct(pair), approx_count_distinct(list)
FROM t GROUP BY g;

-- raises: INVALID_BITMAP_POSITION
-- needs Spark 3.5
SELECT bitmap_construct_agg(id * 55) FROM t;

SET spark.sql.legacy.percentileDiscCalculation = true;
SET spark.sql.legacy.histogramNumericPropagateInputType = false;
SET spark.sql.legacy.statisticalAggregate = true;

SELECT id % 100, percentile_disc(0.4) WITHIN GROUP (ORDER BY d), histogram_numeric(i, 2), stddev(d), covar_samp(d, e)
FROM t WHERE id < 230 GROUP BY 1;
