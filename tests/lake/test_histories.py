"""Random histories of one table with Stoker off, and of its twin with Stoker on."""

import random

import pytest

from tests.harness.checks import assert_agree
from tests.lake.tables import MERGE_ON_READ, create, python_table

pytestmark = pytest.mark.needs_spark(3, 5)

VALUES = {
    "int": "int(id * {n} % 13)",
    "bigint": "id * {n} - 5000000000",
    "string": "nullif('v' || id * {n} % 23, 'v4')",
    "double": "if(id % 17 = 0, double('nan'), id / {n})",
    "decimal(9,2)": "CAST(id * {n} / 7 AS decimal(9,2))",
    "decimal(24,2)": "CAST(id * {n} * 1e15 AS decimal(24,2))",
    "date": "date'1969-11-01' + int(id * {n} % 90)",
    "timestamp": "timestamp_micros(id * {n} * 7654321987 - 99999999999)",
    "array<string>": "array_repeat('e' || {n}, int(id % 3))",
    "struct<a:int,b:string>": "if(id % 5 = 0, NULL, named_struct('a', int(id), 'b', 'b' || {n}))",
}
WIDER = {"int": "bigint", "decimal(9,2)": "decimal(24,2)"}
FIELDS = ["part", "bucket(3, id)", "truncate(200, id)"]


class History:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.columns = {"c0": "string", "c1": "int"}
        self.fields = self.random.sample(FIELDS, self.random.randrange(2))
        self.made = len(self.columns)
        self.next_id = 0

    def properties(self):
        modes = {key: self.random.choice([mode, "copy-on-write"]) for key, mode in MERGE_ON_READ.items()}
        return modes | {"format-version": self.random.choice([2, 3])}

    def rows(self, first, step=1):
        self.next_id += 150
        values = [f"{self.value(kind)} AS {name}" for name, kind in self.columns.items()]
        return f"SELECT id, int(id % 3) AS part, {', '.join(values)} FROM range({first}, {self.next_id}, {step}, 2)"

    def value(self, kind):
        return VALUES[kind].format(n=self.random.randint(1, 99))

    def condition(self, alias=""):
        first = self.random.randrange(self.next_id)
        forms = [f"id % {self.random.randint(3, 9)} = 1", f"id BETWEEN {first} AND {first + 40}", "part = 1"]
        return alias + self.random.choice([*forms, f"{self.column()} IS NULL"])

    def column(self):
        return self.random.choice(list(self.columns))

    def next_statement(self):
        makers = [self.insert, self.merge, self.merge, self.update, self.delete, self.alter, self.alter]
        return self.random.choice(makers)()

    def insert(self):
        return f"INSERT INTO {{table}} {self.rows(self.next_id)}"

    def update(self):
        column = self.column()
        return f"UPDATE {{table}} SET {column} = {self.value(self.columns[column])} WHERE {self.condition()}"

    def delete(self):
        return f"DELETE FROM {{table}} WHERE {self.condition()}"

    def merge(self):
        clauses = [
            f"WHEN MATCHED AND {self.condition('t.')} THEN DELETE",
            self.random.choice(["WHEN MATCHED THEN UPDATE SET *", "WHEN MATCHED THEN UPDATE SET part = t.part + 1"]),
            "WHEN NOT MATCHED THEN INSERT *",
            f"WHEN NOT MATCHED BY SOURCE AND {self.condition('t.')} THEN DELETE",
        ]
        chosen = [clauses[index] for index in sorted(self.random.sample(range(4), self.random.randint(1, 4)))]
        source = self.rows(self.random.randrange(self.next_id), self.random.randint(1, 3))
        return f"MERGE INTO {{table}} t USING ({source}) s ON t.id = s.id {' '.join(chosen)}"

    def alter(self):
        column, field, self.made = self.column(), self.random.choice(FIELDS), self.made + 1
        kind = self.random.choice(["add", "add", "drop", "rename", "widen", "field", "format"])
        if kind == "drop" and len(self.columns) > 1:
            del self.columns[column]
            change = f"DROP COLUMN {column}"
        elif kind == "rename":
            self.columns = {f"c{self.made}" if name == column else name: own for name, own in self.columns.items()}
            change = f"RENAME COLUMN {column} TO c{self.made}"
        elif kind == "widen" and self.columns[column] in WIDER:
            self.columns[column] = WIDER[self.columns[column]]
            change = f"ALTER COLUMN {column} TYPE {self.columns[column]}"
        elif kind == "field":
            change = f"{'DROP' if field in self.fields else 'ADD'} PARTITION FIELD {field}"
            self.fields = [own for own in FIELDS if (own in self.fields) != (own == field)]
        elif kind == "format":
            change = f"SET TBLPROPERTIES ('write.format.default' = '{self.random.choice(['orc', 'parquet'])}')"
        else:
            # The first free name, which may be that of a column that has been dropped.
            name = next(f"c{number}" for number in range(self.made) if f"c{number}" not in self.columns)
            self.columns[name] = self.random.choice(list(VALUES))
            change = f"ADD COLUMN {name} {self.columns[name]}"
        return f"ALTER TABLE {{table}} {change}"


def snapshots_of(session, table):
    return [row[0] for row in session.run(f"SELECT snapshot_id FROM {table}.snapshots ORDER BY committed_at").rows]


@pytest.mark.parametrize("seed", [1, 2, *(pytest.param(seed, marks=pytest.mark.long) for seed in range(3, 40))])
def test_every_snapshot_reads_equal(session, seed):
    history = History(seed)
    clauses = f"PARTITIONED BY ({', '.join(history.fields)})" if history.fields else ""
    first, properties = history.rows(0), history.properties()
    off, on = (create(side, first, clauses, **properties) for side in (session.stock, session))
    for _ in range(12):
        statement = history.next_statement()
        print(statement)
        session.stock.execute(statement.format(table=off))
        run = session.run(statement.format(table=on))
        assert run.failure is None, run.failure
        assert not run.node_names & {"AppendData", "BatchScan", "MergeRows", "ReplaceData"}, run.plan
    versions = [
        (f"VERSION AS OF {theirs}", f"VERSION AS OF {ours}")
        for theirs, ours in zip(snapshots_of(session, off), snapshots_of(session, on), strict=True)
    ]
    for theirs, ours in [*versions, ("", "")]:
        expected = session.stock.run(f"SELECT * FROM {off} {theirs}")
        assert_agree(expected, session.run(f"SELECT * FROM {on} {ours}"))
        assert_agree(expected, session.stock.run(f"SELECT * FROM {on} {ours}"), native=False)
    ids = python_table(session.spark.lake, on).scan(selected_fields=("id",)).to_arrow()["id"].to_pylist()
    assert sorted(ids) == sorted(row[0] for row in expected.rows)
