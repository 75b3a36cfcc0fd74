CREATE TABLE words USING parquet AS
SELECT tinyint(l) AS t, smallint(l) AS s, int(l) AS i, l, int(id - 70) AS n, id % 3 = 0 AS flag,
       left(repeat(concat('é', l), 9), int(id)) AS text, unhex(repeat(hex(l), int(id % 7))) AS bytes
FROM (SELECT id, CASE id WHEN 1 THEN 0 WHEN 2 THEN -1 WHEN 3 THEN -9223372036854775808L WHEN 4 THEN 9223372036854775807L
                         WHEN 5 THEN NULL WHEN 6 THEN 32768 WHEN 7 THEN -32768 ELSE shiftright(xxhash64(id), int(id % 60)) END AS l
      FROM range(140));

CREATE TABLE numerals USING parquet AS SELECT * FROM
  VALUES (''), (' '), ('-'), ('0'), ('-0'), ('+1'), ('--1'), (' 101 '), ('\t1'), ('1 1'), ('-10'), ('fF'), ('abc'), ('zZ'), ('12é'),
         ('0x1F'), ('9223372036854775808'), ('-9223372036854775808'), ('18446744073709551615'), ('18446744073709551616'),
         ('-18446744073709551615'), (repeat('1', 64)), (repeat('0', 70) || '1'), (NULL) AS texts(text),
  VALUES (1), (2), (10), (16), (36), (37), (-2), (-10), (-36), (-2147483648) AS bases(base);

-- never raises
-- no host rows
-- needs Spark 3.5
SELECT *, t & t, t | 5Y, s ^ t, i & n, 7 | i, l ^ i, l & 255, ~t, ~s, ~i, ~l, shiftleft(i, n), shiftleft(l, n), shiftleft(t, 3),
       shiftright(i, n), shiftright(l, n), shiftrightunsigned(i, n), shiftrightunsigned(l, n), bit_count(t), bit_count(s),
       bit_count(i), bit_count(l), bit_count(flag), bit_get(t, 7), getbit(l, pmod(n, 64)), bit_get(i, 31),
       bitmap_bucket_number(l), bitmap_bit_position(l), bitmap_count(bytes)
FROM words;

-- raises: INVALID_PARAMETER_VALUE
-- needs Spark 4
SELECT bit_get(s, n) FROM words;

-- never raises
-- no host rows
SELECT *, bin(l), bin(t), hex(l), hex(i), hex(text), hex(bytes), unhex(hex(l)), unhex(text), conv(l, 10, 36), conv(hex(l), 16, -10),
       crc32(text), crc32(bytes), md5(text), md5(bytes), sha(text), sha1(bytes), sha2(text, 0), sha2(text, 224), sha2(bytes, 256),
       sha2(text, 384), sha2(text, 512), sha2(text, n * 32)
FROM words;

-- raises with ANSI: ARITHMETIC_OVERFLOW
-- differs before Spark 3.4
SELECT *, conv(text, base, 10), conv(text, 10, base), conv(text, 2, base), conv(text, base, -16) FROM numerals;

-- never raises
SELECT text, unhex(text), try_to_binary(text, 'hex') FROM numerals WHERE base = 2;

-- raises: CONVERSION_INVALID_INPUT
-- differs before Spark 3.4
SELECT to_binary(text, 'hex') FROM numerals;
