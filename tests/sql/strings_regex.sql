CREATE TABLE lines USING parquet AS SELECT * FROM VALUES
  (''), ('a1b22c333'), ('key=7\n'), ('first\r\nsecond\r\n'), ('x\u2028y\u0085'), ('a.b..c.'), ('BOT Spider ſ K'),
  ('北京,上海、广州 42'), ('/video/1234?x=y'), ('  spaced   out '), ('k1:v1,k2:v:2,k3,:e'), ('aabbcc]-^'), (NULL) AS t(s);
CREATE TABLE emoji USING parquet AS SELECT * FROM VALUES ('a🐱b 12'), ('🐱🐶'), ('x🐶,y:🐱\n') AS t(s);
CREATE VIEW texts AS SELECT s FROM lines UNION ALL SELECT s FROM emoji;

-- no host rows
-- needs Spark 3.4
SELECT s, s RLIKE '(?i)bot|spider', regexp(s, r'\d$'), regexp_like(s, '^.*$'), s RLIKE '(?s)^.*$', s RLIKE '(?m)^second$',
  s RLIKE '(?i)s k', s RLIKE r'[\u4e00-\u9fa5]{2}', s RLIKE r'\Q..\E', s RLIKE r'(.)\1', s RLIKE '', s RLIKE '[]^-]{3}',
  regexp_extract(s, r'/video/(\d+)'), regexp_extract(s, r'(\d+)(x)?', 2), regexp_extract(s, r'(?<name>\w+)\W', 1),
  regexp_extract(s, '^(.).', 0), regexp_extract_all(s, r'(\p{Alpha})(\d*)', 2), regexp_extract_all(s, r'[^\x00-\x7F]', 0),
  regexp_instr(s, r'\d+'), regexp_instr(s, '$'), regexp_substr(s, r'\d{2,}'), regexp_count(s, '[a-c]')
FROM texts;

-- no host rows
-- differs before Spark 3.4
SELECT s, regexp_replace(s, r'\s+', ' '), regexp_replace(s, r'(\d)(\d)?', r'<$2\$$10$0>'), regexp_replace(s, '$', '!'),
  regexp_replace(s, r'[^\u0000-\uFFFF]', ''), regexp_replace(s, r'[\uD83D\uDC00-\uD83D\uDC33]', '?'),
  regexp_replace(s, r'\.', r'\\'), split(s, ','), split(s, r'\.', 2), split(s, '[,、 ]+'), split(s, ''), split(s, 'b', 1),
  str_to_map(s), str_to_map(s, '[?,]', '=|:')
FROM texts;

-- no host rows
SELECT s, regexp_replace(s, 'b*', '-'), regexp_replace(s, '(?m)^', '>'), regexp_replace(s, '^.|b', '_', 3),
  regexp_replace(s, '(?m)$', ';'), regexp_extract(s, r'(?<=[=/])\d+', 0), split(s, r'(?=\d)'), split(s, '(?<!a)'), split(s, 'x?', 3),
  split(s, '^')
FROM lines;

-- What Java does with half a character, and with the letters of other scripts.
-- differs before Spark 3.4
SELECT s, regexp_replace(s, 'b*', '-'), regexp_replace(s, '.', '_', 3), split(s, '(?<!a)'), split(s, '', 2),
  regexp_replace(s, r'\b', '|'), regexp_extract(s, r'(?:(\w)\d)+', 1), regexp_replace(s, r'(?<d>\d)', '$0$0')
FROM texts;

-- bridged
SELECT s, s RLIKE r'\p{L}', regexp_extract(s, '[a-z&&[^b]]+', 0), split(s, '(a*)*b') FROM texts;

-- The value of a subquery arrives after planning.
SELECT s, s RLIKE (SELECT concat(r'\p{L}', min(s)) FROM lines), s LIKE (SELECT concat('%b%', min(s)) FROM lines) FROM texts;

-- raises: INVALID_PARAMETER_VALUE.REGEX_GROUP_INDEX
SELECT regexp_extract(s, '(a)', 2) FROM lines;

-- raises: INVALID_PARAMETER_VALUE.PATTERN
SELECT regexp_extract(s, concat('(', s), 0) FROM lines;

-- raises: DUPLICATED_MAP_KEY
SELECT str_to_map(s, '') FROM lines;

CREATE TABLE urls USING parquet AS SELECT * FROM VALUES
  ('https://www.example.com:8443/a/b.html?q=%E7%BE%8E+x&empty=&q=2&a.b=1#top'), ('http://user:secret@10.0.0.1/'),
  ('https://example.com/美食?q=ねこ'), ('ftp://under_score.example/file'), ('mailto:someone@example.com?q=1'),
  ('/relative/path?q'), ('file:///etc/hosts'), (''), ('//example.com.'), ('http://1.2.3.256:/?'), (NULL) AS t(u);
CREATE TABLE requests USING parquet AS SELECT * FROM urls,
  VALUES ('HOST'), ('PATH'), ('QUERY'), ('REF'), ('PROTOCOL'), ('FILE'), ('AUTHORITY'), ('USERINFO'), ('host'), (NULL) AS p(part),
  VALUES ('q'), ('empty'), ('a.b'), (''), (NULL) AS k(name);

-- no host rows
-- needs Spark 4
SELECT u, part, name, parse_url(u, part), parse_url(u, part, name), parse_url(u, 'HOST'), parse_url(u, 'QUERY', 'q'),
  try_parse_url(concat(u, ' x'), part), url_encode(u), url_decode(u), try_url_decode(concat(u, '%z'))
FROM requests;

-- raises with ANSI: INVALID_URL
SELECT parse_url(concat(u, '%'), 'PATH') FROM urls;

-- raises: CANNOT_DECODE_URL
-- needs Spark 3.4
SELECT url_decode(concat(u, '%4')) FROM urls;
