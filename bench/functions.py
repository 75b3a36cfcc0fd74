"""Times each family of functions on stock Spark and Stoker, and many JSON paths against one."""

import argparse
import os
import sys
import tempfile
from pathlib import Path

from bench import report
from bench.comparison import compare
from bench.sides import STOCK, STOKER, Setup, open_side

TABLE = """
SELECT id, xxhash64(id) AS big, int(pmod(hash(id), 1000)) AS small, pmod(hash(id, 1), 1000000) / 997D AS real,
  CAST(pmod(hash(id, 2), 10000000) / 100 AS DECIMAL(18, 2)) AS price,
  concat('user ', hex(hash(id, 3)), ' wrote: ', elt(int(id % 3) + 1, 'Hello there', 'Olá 世界', 'see you')) AS text,
  concat('https://www.example.com/item/', id, '?source=s', id % 7, '&q=a%20b') AS url,
  timestamp_seconds(1700000000 + pmod(hash(id, 4), 40000000)) AS moment,
  string(timestamp_seconds(1700000000 + pmod(hash(id, 5), 40000000))) AS written,
  concat(id, ',', hex(id), ',', id % 100, '.5') AS line,
  transform(sequence(0, int(id % 8)), i -> pmod(hash(id, i), 50)) AS numbers,
  map('page', hex(id % 9), 'lang', 'en', concat('k', id % 5), string(id)) AS properties,
  to_json(named_struct(
    'id', id, 'trace', md5(string(id)), 'page', hex(id % 9), 'login', id % 2 = 0,
    'device', named_struct('brand', 'Acme', 'size', array(9, 7),
      'os', named_struct('name', 'linux', 'version', id % 12)),
    'items', transform(sequence(1, 6), i -> named_struct('sku', hash(id, i), 'score', i / 8, 'tag', hex(hash(i, id)))),
    'note', concat('Olá 世界 "quoted" ', sha2(string(id), 512)), 'rate', id % 1000)) AS document
FROM range(0, {rows}, 1, 8)
"""

PATHS = [
    "id",
    "trace",
    "page",
    "login",
    "device.brand",
    "device.os.name",
    "device.os.version",
    "device.size[1]",
    "items[2].sku",
    "rate",
]

FAMILIES = {
    "math": "sqrt(real), exp(real / 500), ln(real + 1), round(real, 2), floor(real), pmod(big, 97), pow(real, 1.5)",
    "decimals": "price * price, price / (small + 1), round(price * 0.07, 1), price % 7, ceil(price)",
    "conditionals": "CASE WHEN small < 9 THEN big WHEN real > 7 THEN id END, greatest(big, id), nullif(small, 3)",
    "casts": "string(big), string(real), string(price), double(string(small)), CAST(real AS DECIMAL(12, 3))",
    "strings": "upper(text), substr(text, 3, 9), replace(text, 'e', 'ee'), lpad(text, 40), split_part(text, ' ', 2)",
    "regex": r"regexp_extract(url, '/item/(\\d+)', 1), regexp_replace(text, '[0-9]+', '#'), text RLIKE 'H.l+o|you$'",
    "dates": "date_format(moment, 'yyyy-MM-dd HH'), to_timestamp(written), date_trunc('week', moment), hour(moment)",
    "urls": "parse_url(url, 'HOST'), parse_url(url, 'QUERY', 'q'), url_encode(text), url_decode(url)",
    "digests": "md5(text), sha1(text), sha2(text, 256), crc32(text), xxhash64(text, big)",
    "bits": "big & id, big ^ id, shiftleft(big, small), bit_count(big), hex(big)",
    "arrays": "sort_array(numbers), array_distinct(numbers), array_contains(numbers, 7), slice(numbers, 1, 3)",
    "maps": "properties['lang'], properties['k3'], map_keys(properties), map(text, small), struct(id, text)",
    "lambdas": "transform(numbers, n -> n + small), filter(numbers, n -> n > 9), reduce(numbers, 0, (a, n) -> a + n)",
    "csv": "from_csv(line, 'a LONG, b STRING, c DOUBLE'), to_csv(struct(id, text, small))",
    "json": "from_json(document, 'id LONG, items ARRAY<STRUCT<sku: INT>>'), to_json(struct(id, text, numbers))",
    "1 path": f"get_json_object(document, '$.{PATHS[-1]}')",
    "10 paths": ", ".join(f"get_json_object(document, '$.{path}')" for path in PATHS),
}
AGGREGATES = """
SELECT small, round(stddev(real), 3), max_by(text, big), percentile(id % 100, 0.5), approx_count_distinct(big),
  size(collect_set(id % 50)), bit_xor(big)
FROM t GROUP BY small
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("--rows", type=int, default=1_000_000, help="in the table")
    parser.add_argument("--runs", type=int, default=3, help="timed runs of each query, of which the median counts")
    args = parser.parse_args()
    setup = Setup({}, len(os.sched_getaffinity(0)), 4, {"spark.sql.session.timeZone": "America/Los_Angeles"})
    # The hash makes both sides compute every value, and lets their answers be compared.
    queries = {name: f"SELECT sum(hash({columns})) FROM t" for name, columns in FAMILIES.items()}
    results = {}
    with tempfile.TemporaryDirectory() as folder, open_side(STOCK, setup) as stock, open_side(STOKER, setup) as stoker:
        path = Path(folder, "t")
        stoker(f"INSERT OVERWRITE DIRECTORY '{path}' USING parquet {TABLE.format(rows=args.rows)}")
        for side in (stock, stoker):
            side(f"CREATE TEMP VIEW t USING parquet OPTIONS (path '{path}')")
            side("SET spark.sql.legacy.allowHashOnMapType=true")
        print(report.header([STOCK, STOKER]))
        for name, sql in (queries | {"aggregates": AGGREGATES}).items():
            results[name] = compare(name, sql, {STOCK: stock, STOKER: stoker}, args.runs)
            print(report.line(results[name]), flush=True)
    print(
        f"10 paths cost Stoker {results['10 paths'].seconds[STOKER] / results['1 path'].seconds[STOKER]:.2f} times one"
    )
    if any(result.wrong_sides for result in results.values()):
        sys.exit("Some answers differ from stock Spark's.")


if __name__ == "__main__":
    main()
