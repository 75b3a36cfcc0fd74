"""The edge values of each type, and a table of them in random combinations."""

from tests.harness.checks import SPARK_RELEASE


def typed(data_type, *values):
    return [f"CAST({value} AS {data_type})" for value in values]


def integers(data_type, bits):
    limit = 1 << (bits - 1)
    values = (0, 1, -1, 2, 3, 5, -7, 10, 12, 31, 64, 100, limit - 1, -limit, 1 - limit, limit // 3, 2020 % limit)
    return typed(data_type, *(f"'{value}'" for value in values))


def quoted(data_type, text):
    return typed(data_type, *(f"'{value}'" for value in text.split("|")))


FLOATS = "0|-0.0|1|-1|0.5|-2.5|0.1|1.005|3.14159|123456.789|1e7|1e-4|2147483648|9.3e18|2e23|NaN|Infinity|-Infinity"
MOMENTS = (
    "1970-01-01 00:00:00|1969-12-31 23:59:59.999999|2024-02-29 12:34:56.789|2023-03-12 02:30:00|2023-11-05 01:30:00|"
    "2021-01-03 23:00:00.000001|1582-10-10 00:00:00|1883-11-18 12:00:00|0001-01-01 00:00:00|9999-12-31 23:59:59.5|"
    "2100-07-31 06:00:00|-0044-03-15 12:00:00|20000-01-31 01:02:03"
)
STRINGS = (
    "| |a|A|b|abc| padded |a,b,,c|Spark SQL|aaa|The quick brown fox jumps|é|Straße İstanbul ΟΔΟΣ|好🎈好|%_|a.b|.|"
    "\\n|a\\tb\\r\\n|\\\\|0|-1|+12|1.50|1e3|007|2147483648|9223372036854775808|ff|true|NaN|null|"
    "2024-02-29|2024-2-3 4:5:6|"
    "2023-03-12T02:30:00.5Z|1-2|1 02:03:04|yyyy|MM|UTC|+05:30|Asia/Kolkata|day|k:v,x:y|U3Bhcms=|a%20b+c|$.a|"
    '{"a":1,"b":[0.8,"é\\\\n",null],"a":{}}|[1,{"a":2e2}]|{"a":|http://u@example.com:80/p?q=1&a#f|(a+)(b)?'
)

EDGES = {
    "boolean": ["true", "false"],
    "tinyint": integers("tinyint", 8),
    "smallint": integers("smallint", 16),
    "int": integers("int", 32),
    "bigint": integers("bigint", 64),
    "float": quoted("float", FLOATS + "|3.4028235e38|1.4e-45"),
    "double": quoted("double", FLOATS + "|1.7976931348623157e308|4.9e-324|0.49999999999999994"),
    "decimal(5,2)": quoted("decimal(5,2)", "0|1|-1|0.05|-2.5|3.5|999.99|-999.99"),
    "decimal(18,0)": quoted("decimal(18,0)", f"0|1|-15|25|{'9' * 18}|-{'9' * 18}"),
    "decimal(22,9)": quoted(
        "decimal(22,9)", "0|1e-9|-0.5|3|1234.5678905|9999999999999.999999999|-9223372036.854775808"
    ),
    "decimal(38,18)": quoted("decimal(38,18)", f"0|1e-18|-1|2.5|7.000000000000000001|{'9' * 20}.{'9' * 18}|-1e19"),
    "string": [*quoted("string", STRINGS), *typed("string", "X'ff'", "X'61e282'", "X'6100'")],
    "binary": ["X''", "X'00'", "X'ff80'", "X'616263'", "X'c3a9'", "X'000102030405060708090a0b0c0d0e'"],
    "date": quoted("date", MOMENTS + "|5881580-07-11"),
    "timestamp": quoted("timestamp", MOMENTS + "|294247-01-10 04:00:54Z"),
    "timestamp_ntz": quoted("timestamp_ntz", MOMENTS),
    "interval year to month": quoted("interval year to month", "0-0|0-1|-1-2|100-0|178956970-7|-178956970-8"),
    "interval day to second": quoted(
        "interval day to second", "0 0:0:0|1 0:0:0|-0 0:0:0.000001|3 4:5:6.7|-400 23:59:59|106751991 4:0:54.775807"
    ),
}
if SPARK_RELEASE < (3, 4):
    del EDGES["timestamp_ntz"]

ROWS = 40
COLUMNS_PER_TYPE = 2


def pick(rng, values):
    """One of the values, or null, by the row."""
    return f"try_element_at(array({', '.join(values)}), 1 + pmod(hash(id, {rng.getrandbits(30)}), {len(values) + 1}))"


def arrays(rng, data_type, elements):
    choices = [*elements, "NULL"]
    members = (rng.choices(rng.sample(choices, 3), k=size) for size in (0, 1, 1, 2, 2, 3, 3, 4, 6, 9))
    return typed(f"array<{data_type}>", *(f"array({', '.join(values)})" for values in members))


def maps(rng, key_type, value_type):
    def entries(size):
        return ", ".join(
            f"{key}, {rng.choice([*EDGES[value_type], 'NULL'])}" for key in rng.sample(EDGES[key_type][:7], size)
        )

    return typed(f"map<{key_type},{value_type}>", *(f"map({entries(size)})" for size in (0, 1, 2, 2, 3, 5)))


def values_by_type(rng):
    values = dict(EDGES)
    for data_type in ("boolean", "tinyint", "int", "bigint", "double", "decimal(22,9)", "string", "binary", "date"):
        values[f"array<{data_type}>"] = arrays(rng, data_type, EDGES[data_type])
    values["array<array<int>>"] = arrays(rng, "array<int>", values["array<int>"])
    for key, value in (("int", "string"), ("string", "int"), ("int", "int"), ("string", "double")):
        values[f"map<{key},{value}>"] = maps(rng, key, value)
    record = "struct<a:int,b:string>"
    values[record] = [
        f"named_struct('a', {rng.choice(EDGES['int'])}, 'b', {text})" for text in rng.sample(EDGES["string"], 6)
    ]
    values[f"array<{record}>"] = arrays(rng, record, values[record])
    return values


def random_table(rng):
    """Its query, and the names of its columns by type. `small` and `letter` serve to vary a constant a little."""
    columns = {
        "id": "int(id)",
        "small": pick(rng, [str(number) for number in range(-3, 20)]),
        "letter": pick(rng, [f"'{letter}'" for letter in [*'0019-.:,/ "eZé[}%', ""]]),
    }
    names = {}
    for data_type, values in values_by_type(rng).items():
        for _ in range(COLUMNS_PER_TYPE):
            names.setdefault(data_type, []).append(f"c{len(columns)}")
            columns[f"c{len(columns)}"] = pick(rng, values)
    return f"SELECT {', '.join(f'{value} AS {name}' for name, value in columns.items())} FROM range({ROWS})", names
