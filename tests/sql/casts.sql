CREATE TABLE fitting USING parquet AS
SELECT n > 0 AS b, tinyint(n) AS t, smallint(n) AS s, int(n) AS i, bigint(n) AS l, float(n / 3) AS f, n / 8 AS d,
       CAST(n / 8 AS decimal(9, 3)) AS m, CAST(n / 7 AS decimal(38, 20)) AS w, string(n) AS text,
       date_add(DATE'2000-02-28', int(n * 99)) AS day, string(date_add(DATE'1970-01-01', int(n))) AS day_text
FROM (SELECT nullif(id, 50) AS n FROM range(-127, 128));

CREATE TABLE large USING parquet AS
SELECT bigint(text) AS l, double(text) AS d, CAST(text AS decimal(38, 2)) AS m FROM VALUES
  ('127'), ('128'), ('-32769'), ('2147483647.5'), ('2147483648'), ('-9223372036854775808'), ('9223372036854775807'),
  ('1e30'), ('NaN'), ('-Infinity'), ('-0.0'), ('0.005'), (NULL) AS large(text);

CREATE TABLE typed USING parquet AS SELECT * FROM VALUES
  (true, ' 12 ', '2020-1-5'), (true, '+7', '2020-02-29T10:00'), (true, '-0', '0000-01-01'), (true, '\t007', '+12345-01-01'),
  (true, NULL, '1582-10-10'), (false, '', '2021-02-29'), (false, '1.5', 'today?'), (false, '2147483648', ''),
  (false, '１', '2020-13-01') AS typed(is_valid, number, day);

-- never raises
SELECT *, int(b), double(b), CAST(b AS decimal(1, 0)), boolean(t), boolean(d), smallint(t), bigint(t), tinyint(s),
       tinyint(i), smallint(l), int(l), float(i), double(l), tinyint(f), int(f), bigint(d), float(d), double(f),
       CAST(i AS decimal(5, 2)), CAST(l AS decimal(38, 30)), CAST(d AS decimal(6, 2)), CAST(f AS decimal(20, 10)),
       CAST(m AS decimal(5, 1)), CAST(m AS decimal(30, 20)), CAST(w AS decimal(4, 2)), CAST(w AS decimal(20, 0)),
       tinyint(m), bigint(w), double(m), double(w), binary(text)
FROM fitting;

-- no host rows
SELECT string(t), string(l), tinyint(text), int(text), bigint(text), string(day), date(day_text), year(day),
       quarter(day), month(day), dayofmonth(day), date_add(day, i), date_sub(day, i), datediff(day, date(day_text))
FROM fitting;

-- never raises
SELECT *, int(number), bigint(number), date(day), string(date(day)), year(date(day)) FROM typed WHERE is_valid;
-- never raises
SELECT *, try_cast(number AS int), try_cast(day AS date) FROM typed;
-- never raises
SELECT *, float(l), double(l), float(d), double(m), boolean(d), try_cast(l AS smallint), try_cast(d AS int),
       try_cast(d AS bigint), try_cast(m AS bigint), try_cast(m AS decimal(5, 2)), try_cast(d AS decimal(20, 2))
FROM large;

-- raises with ANSI: CAST_INVALID_INPUT
SELECT number, int(number), tinyint(number), bigint(number) FROM typed;
-- raises with ANSI: CAST_INVALID_INPUT
SELECT day, date(day) FROM typed;
-- raises with ANSI: CAST_OVERFLOW
SELECT l, tinyint(l), smallint(l), int(l) FROM large;
-- raises with ANSI: CAST_OVERFLOW
SELECT d, tinyint(d), smallint(d), int(d), bigint(d) FROM large;
-- raises with ANSI: CAST_OVERFLOW
SELECT m, tinyint(m), int(m), bigint(m) FROM large;
-- raises with ANSI: NUMERIC_VALUE_OUT_OF_RANGE
SELECT CAST(m AS decimal(5, 2)), CAST(l AS decimal(18, 0)), CAST(d AS decimal(20, 2)) FROM large;
