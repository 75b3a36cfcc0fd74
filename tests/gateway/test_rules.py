"""The rules file, in an engine that two users share."""

from contextlib import closing
from pathlib import Path

import pytest
from pyhive import hive
from TCLIService.ttypes import TFetchOrientation, TFetchResultsReq, TGetColumnsReq

from tests.gateway.serving import IN_MEMORY, Gateway, eventually, rows_of
from tests.harness.jvm import jar_of
from tests.lake.tables import HAS_ICEBERG

RULES = """
[[allow]]
users = ["owner"]
privileges = ["select", "insert", "define"]
databases = ["*", "lake.*"]
paths = ["/"]

[[allow]]
groups = ["analysts"]
privileges = ["select"]
tables = ["hr.people", "hr.texts", "lake.hr.people"]
columns = ["id", "name"]

[[allow]]
groups = ["analysts"]
privileges = ["select"]
tables = ["HR.public_*"]
paths = ["FOLDER/open"]

[[allow]]
users = ["*"]
privileges = ["select", "insert", "define"]
databases = ["{user}_db", "lake.{user}_db"]
paths = ["FOLDER/{user}"]

[[deny]]
users = ["Analyst"]
privileges = ["select"]
tables = ["hr.public_teams"]
columns = ["budget"]

[[deny]]
users = ["analyst"]
privileges = ["select"]
paths = ["FOLDER/open/closed"]
"""

TABLES = """
CREATE DATABASE hr
CREATE DATABASE secret
CREATE TEMPORARY VIEW three AS SELECT id, 'n' || id AS name, id * 10 AS salary FROM range(3)
CREATE TABLE hr.people USING parquet LOCATION 'FOLDER/people' AS SELECT * FROM three
CREATE TABLE hr.texts STORED AS TEXTFILE AS SELECT * FROM hr.people
CREATE TABLE hr.public_teams STORED AS ORC AS SELECT 1 AS id, 'a' AS team, 5 AS budget
CREATE TABLE secret.plans USING parquet AS SELECT 1 AS id
CREATE VIEW hr.public_total AS SELECT sum(salary) AS total FROM hr.people
INSERT OVERWRITE DIRECTORY 'FOLDER/open/numbers' USING json SELECT 7 AS n
INSERT OVERWRITE DIRECTORY 'FOLDER/open/closed' USING json SELECT 8 AS n
INSERT OVERWRITE DIRECTORY 'FOLDER/opened' USING json SELECT 9 AS hidden_name
"""


@pytest.fixture(scope="module")
def gateway(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rules")
    (folder / "rules.toml").write_text(RULES.replace("FOLDER", str(folder)))
    config = {
        "server": {"rules": "rules.toml"},
        "engines": {"isolation": "open"},
        "groups": {"analysts": ["analyst"]},
        "spark": {
            "spark.hadoop.javax.jdo.option.ConnectionURL": "jdbc:derby:memory:rules;create=true",
        },
    }
    with Gateway(folder, config, STORE_PASSWORD="sesame") as gateway:
        with closing(gateway.connect("owner")) as connection:
            rows_of(connection, *TABLES.replace("FOLDER", str(folder)).strip().splitlines())
        with closing(gateway.connect("analyst")) as connection:
            rows_of(connection, "CREATE DATABASE analyst_db", "CREATE TABLE analyst_db.mine (n BIGINT) USING parquet")
        yield gateway


@pytest.fixture
def run(gateway):
    with closing(gateway.connect("analyst")) as connection:
        yield lambda sql: rows_of(connection, *sql.replace("FOLDER", str(gateway.folder)).split("; "))


@pytest.mark.parametrize(
    ("sql", "rows"),
    [
        ("SELECT name FROM hr.people WHERE id = 1", [("n1",)]),
        ("SELECT count(*) FROM hr.texts", [(3,)]),
        ("SELECT name, team FROM hr.people JOIN hr.public_teams USING (id)", [("n1", "a")]),
        ("SELECT rank() OVER (ORDER BY id) FROM (SELECT * FROM hr.people) ORDER BY name LIMIT 1", [(1,)]),
        ("WITH few AS (SELECT id FROM hr.people) SELECT max(id) FROM few", [(2,)]),
        ("SELECT * FROM hr.public_total", [(30,)]),
        ("SELECT * FROM json.`FOLDER/open/numbers`", [(7,)]),
        ("SELECT * FROM json.`FOLDER/open/numbers/*.json`", [(7,)]),
        ("CREATE TEMPORARY VIEW v USING json OPTIONS (path 'FOLDER/open/numbers'); SELECT * FROM v", [(7,)]),
        (
            "CREATE TEMPORARY TABLE t AS SELECT id FROM hr.people; INSERT INTO t VALUES (5); SELECT sum(id) FROM t",
            [(8,)],
        ),
        ("INSERT OVERWRITE analyst_db.mine SELECT id FROM hr.people; SELECT count(*) FROM analyst_db.mine", [(3,)]),
        (
            "USE analyst_db; CREATE TABLE a (n INT) PARTITIONED BY (path STRING)"
            " STORED AS ORC LOCATION 'FOLDER/analyst/a'"
            "; INSERT INTO a PARTITION (path = 'x') VALUES (1); ALTER TABLE a ADD PARTITION (path = 'y')"
            "; ALTER TABLE a RENAME TO b"
            "; ANALYZE TABLE b COMPUTE STATISTICS; DESCRIBE b; SHOW PARTITIONS b; DROP TABLE b; SELECT 1",
            [(1,)],
        ),
        (
            "CREATE VIEW analyst_db.names AS SELECT name FROM hr.people"
            "; SELECT min(name) FROM analyst_db.names; DROP VIEW analyst_db.names",
            None,
        ),
        (
            "SET spark.sql.shuffle.partitions = 3; SET input_path = /x"
            "; EXPLAIN SELECT id FROM hr.people; SHOW DATABASES; SHOW TABLES IN hr; RESET",
            None,
        ),
        (
            "CACHE TABLE c AS SELECT id FROM hr.people; UNCACHE TABLE c; DROP VIEW c"
            "; DROP TABLE IF EXISTS analyst_db.absent",
            None,
        ),
    ],
)
def test_what_a_rule_allows_runs(run, sql, rows):
    assert run(sql) == rows


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT salary FROM hr.people",
        "SELECT * FROM hr.people",
        "SELECT SALARY FROM hr.texts",
        "SELECT id FROM hr.people WHERE salary > 10",
        "SELECT id FROM hr.people ORDER BY salary",
        "SELECT count(*) FROM hr.people GROUP BY salary",
        "SELECT max(id) FROM hr.people HAVING max(salary) > 0",
        "SELECT rank() OVER (ORDER BY salary) FROM hr.people",
        "SELECT count(*) FROM hr.people a NATURAL JOIN hr.people b",
        "SELECT count(*) FROM (SELECT DISTINCT * FROM hr.people)",
        "SELECT c FROM (SELECT 1 a, 'x' b, 1 c UNION ALL SELECT * FROM hr.people)",
        "SELECT (SELECT max(salary) FROM hr.people)",
        "SELECT id FROM hr.people p WHERE EXISTS (SELECT 1 FROM range(20) r WHERE r.id = p.salary)",
        "SELECT x FROM hr.people, LATERAL (SELECT salary AS x)",
        "SELECT x FROM hr.people LATERAL VIEW explode(array(salary)) v AS x",
        "SELECT to_json(struct(*)) FROM hr.people",
        "WITH everything AS (SELECT * FROM hr.people) SELECT salary FROM everything",
        "CREATE TEMPORARY VIEW v AS SELECT salary FROM hr.people",
        "CREATE TEMPORARY TABLE t AS SELECT salary FROM hr.people",
        "CREATE VIEW analyst_db.v AS SELECT salary FROM hr.people",
        "CREATE TABLE analyst_db.t USING parquet AS SELECT salary FROM hr.people",
        "CREATE TABLE analyst_db.t STORED AS TEXTFILE AS SELECT salary FROM hr.people",
        "INSERT INTO analyst_db.mine SELECT salary FROM hr.people",
        "FROM hr.people INSERT INTO analyst_db.mine SELECT id INSERT INTO analyst_db.mine SELECT salary",
        "INSERT OVERWRITE DIRECTORY 'FOLDER/analyst/x' USING csv SELECT salary FROM hr.people",
        "CACHE TABLE hr.people",
        "EXPLAIN COST SELECT salary FROM hr.people",
        "DESCRIBE EXTENDED hr.people salary",
        "EXPORT TABLE hr.people TO 'FOLDER/analyst/export'",
    ],
)
def test_a_column_is_denied_however_it_is_reached(run, sql):
    with pytest.raises(hive.OperationalError, match="analyst lacks select on the column salary of hr"):
        run(sql)


@pytest.mark.parametrize(
    ("sql", "lack"),
    [
        ("SELECT budget FROM hr.public_teams", "select on the column budget"),
        ("SELECT count(*) FROM secret.plans", "select on secret.plans"),
        ("DESCRIBE secret.plans", "see on secret.plans"),
        ("SHOW TABLES IN secret", "see on secret"),
        ("INSERT INTO hr.people VALUES (1, 'a', 1)", "insert on hr.people"),
        ("INSERT INTO hr.texts VALUES (1, 'a', 1)", "insert on hr.texts"),
        ("TRUNCATE TABLE hr.texts", "insert on hr.texts"),
        ("ALTER TABLE hr.public_teams CONCATENATE", "insert on hr.public_teams"),
        ("DROP TABLE hr.people", "define on hr.people"),
        ("USE hr; CREATE TEMPORARY VIEW people AS SELECT 1; DROP TABLE hr.people", "define on hr.people"),
        ("ALTER TABLE hr.texts CHANGE salary name2 BIGINT", "define on hr.texts"),
        ("ALTER TABLE analyst_db.mine RENAME TO hr.mine", "define on hr.mine"),
        ("CREATE TABLE hr.t (n INT) USING parquet", "define on hr.t"),
        ("CREATE DATABASE other", "define on other"),
        ("DROP DATABASE hr CASCADE", "define on hr"),
        ("SELECT * FROM parquet.`FOLDER/people`", "select on the path"),
        ("SELECT * FROM parquet.`FOLDER/open/../people`", "select on the path"),
        ("SELECT * FROM parquet.`FOLDER/{open/numbers,people}`", "select on the path"),
        ("SELECT absent FROM json.`FOLDER/opened`", "select on the path"),
        ("SELECT * FROM json.`FOLDER/open/closed`", "select on the path"),
        ("SELECT * FROM json.`FOLDER/open`", "select on the path"),
        ("CREATE TEMPORARY VIEW v USING parquet OPTIONS (PATH 'FOLDER/people')", "select on the path"),
        ("CREATE TEMPORARY TABLE t (s STRING) LOCATION 'FOLDER/people'", "select on the path"),
        ("CREATE TABLE analyst_db.t USING parquet LOCATION 'FOLDER/people'", "select on the path"),
        ("CREATE TABLE analyst_db.t USING parquet OPTIONS (path 'FOLDER/people')", "select on the path"),
        ("CREATE TABLE analyst_db.t LIKE hr.people LOCATION 'FOLDER/people'", "select on the path"),
        ("CREATE TABLE analyst_db.t (n INT) USING json LOCATION 'FOLDER/analyst/{../opened}'", "without a pattern"),
        ("ALTER TABLE analyst_db.mine SET LOCATION 'FOLDER/people'", "select on the path"),
        ("ALTER TABLE analyst_db.mine SET SERDEPROPERTIES ('path' = 'FOLDER/people')", "select on the path"),
        ("ALTER TABLE analyst_db.mine ADD PARTITION (d = 1) LOCATION 'FOLDER/people'", "select on the path"),
        ("ALTER DATABASE analyst_db SET LOCATION 'FOLDER'", "select on the path"),
        ("LOAD DATA LOCAL INPATH 'FOLDER/people' INTO TABLE analyst_db.mine", "select on the path"),
        ("INSERT OVERWRITE DIRECTORY 'FOLDER/open/numbers' USING json SELECT 1", "insert on the path"),
        ("INSERT OVERWRITE LOCAL DIRECTORY 'FOLDER/open/numbers' SELECT 1", "insert on the path"),
        (
            "CREATE TEMPORARY VIEW v USING json OPTIONS (path 'FOLDER/open/numbers'); INSERT INTO v VALUES (1)",
            "insert on the path",
        ),
        ("SELECT TRANSFORM (id) USING 'cat' FROM hr.people", "code"),
        ("SELECT java_method('java.lang.System', 'getenv', 'HOME')", "code"),
        ("SELECT in_file('a', 'FOLDER/rules.toml')", "code"),
        ("CREATE TEMPORARY FUNCTION f AS 'org.apache.hadoop.hive.ql.udf.generic.GenericUDFInFile'", "code"),
        ("CREATE TEMPORARY VIEW v USING jdbc OPTIONS (dbtable 't')", "code"),
        ("SET spark.sql.catalog.other = x", "code"),
        ("SELECT '${env:STORE_PASSWORD}'", "code for reading a secret"),
        ("CREATE TEMPORARY VIEW v USING json OPTIONS ('fs.file.impl' 'x')", "code"),
        (
            "CREATE TABLE analyst_db.t (s STRING) STORED AS"
            " INPUTFORMAT 'org.apache.hadoop.hive.ql.io.SymlinkTextInputFormat' OUTPUTFORMAT 'x'",
            "code for the format",
        ),
        ("SET hivevar:fs.file.impl = x", "code"),
    ],
)
def test_what_no_rule_allows_is_denied(run, sql, lack):
    with pytest.raises(hive.OperationalError, match=f"PERMISSION_DENIED.*{lack}"):
        run(sql)


@pytest.mark.needs_spark(4, 0)
@pytest.mark.parametrize(
    "sql",
    [
        "EXECUTE IMMEDIATE 'DROP TABLE secret.plans'",
        "EXPLAIN EXECUTE IMMEDIATE 'DROP TABLE secret.plans'",
        "SELECT salary FROM IDENTIFIER('hr.people')",
        "SELECT * FROM IDENTIFIER('json.`FOLDER/opened`')",
        "DECLARE x BIGINT; SET VAR x = (SELECT max(salary) FROM hr.people)",
        "DECLARE x = (SELECT max(salary) FROM hr.people)",
        "CREATE TEMPORARY FUNCTION f() RETURNS BIGINT RETURN SELECT max(salary) FROM hr.people; SELECT f()",
        "FROM hr.people |> SELECT salary",
        "CREATE VIEW analyst_db.v AS SELECT id FROM IDENTIFIER('hr.people')",
        "SELECT * FROM hr.people UNPIVOT (v FOR k IN (id, salary))",
    ],
)
def test_newer_syntax_is_no_way_around(run, sql):
    with pytest.raises(hive.OperationalError, match=r"PERMISSION_DENIED|DEFAULT_VALUE.SUBQUERY"):
        run(sql)


def columns_shown(gateway, catalog):
    with closing(gateway.connect("analyst")) as connection:
        asked = TGetColumnsReq(connection.sessionHandle, catalog, "%", "p%", "%")
        request = TFetchResultsReq(
            connection.client.GetColumns(asked).operationHandle, TFetchOrientation.FETCH_NEXT, 99
        )
        return connection.client.FetchResults(request).results.columns[3].stringVal.values


def test_metadata_shows_only_what_may_be_used(gateway):
    assert columns_shown(gateway, None) == ["id", "name", "id", "team", "total"]


@pytest.mark.skipif(not HAS_ICEBERG, reason="Iceberg has no runtime for this Spark")
@pytest.mark.needs_spark(3, 5)
def test_rules_hold_in_the_lake(gateway, run):
    with closing(gateway.connect("owner")) as connection:
        rows_of(
            connection, "CREATE TABLE lake.hr.people AS SELECT * FROM hr.people", "CREATE TABLE lake.hr.pay (n INT)"
        )
    assert columns_shown(gateway, "lake") == ["id", "name"]
    merge = "MERGE INTO lake.analyst_db.t t USING lake.hr.people s ON t.id = s.id WHEN MATCHED THEN UPDATE SET id = "
    run(f"CREATE TABLE lake.analyst_db.t AS SELECT id FROM lake.hr.people; {merge} length(s.name)")
    run("ALTER TABLE lake.analyst_db.t CREATE TAG merged; ALTER TABLE lake.analyst_db.t WRITE ORDERED BY id")
    assert run("SELECT sum(id), (SELECT count(*) FROM lake.analyst_db.t.snapshots) FROM lake.analyst_db.t") == [(6, 2)]
    for sql in [
        "SELECT salary FROM lake.hr.people VERSION AS OF 'main'",
        "SELECT salary FROM lake.hr.people.branch_main",
        "SELECT upper_bounds FROM lake.hr.people.files",
        f"{merge} s.salary",
        "UPDATE lake.analyst_db.t SET id = 0 WHERE id IN (SELECT salary FROM lake.hr.people)",
        "UPDATE lake.hr.people SET name = ''",
        "DELETE FROM lake.hr.people WHERE id = 1",
        "INSERT INTO lake.hr.pay VALUES (1)",
        "ALTER TABLE lake.hr.people CREATE BRANCH mine",
        "USE lake.hr; ALTER TABLE people ADD PARTITION FIELD id",
        "ALTER TABLE lake.analyst_db.t RENAME TO hr.t",
        "ALTER TABLE lake.analyst_db.t SET TBLPROPERTIES ('write.data.path' = 'FOLDER/people')",
        "CALL lake.system.expire_snapshots('hr.people')",
        "DROP TABLE lake.hr.pay",
    ]:
        with pytest.raises(hive.OperationalError, match="PERMISSION_DENIED"):
            run(sql)


def test_a_denial_is_audited_and_a_changed_file_counts_at_once(gateway, run):
    sql, file = "SELECT id FROM secret.plans", gateway.folder / "rules.toml"
    original = file.read_text()
    with pytest.raises(hive.OperationalError):
        run(sql)
    assert gateway.audit("statement_denied")[-1]["user"] == "analyst"
    file.write_text(original + '[[allow]]\nusers = ["analyst"]\nprivileges = ["select"]\ndatabases = ["secret"]')
    eventually(lambda: "read again" in gateway.log())
    assert run(sql) == [(1,)]
    file.write_text("[[allow")
    eventually(lambda: "earlier rules stay" in gateway.log())
    assert run(sql) == [(1,)]
    file.write_text(original)
    eventually(lambda: gateway.log().count("read again") == 2)
    with pytest.raises(hive.OperationalError, match="PERMISSION_DENIED"):
        run(sql)


@pytest.mark.long
def test_another_authorizer_decides(tmp_path):
    own = {
        "spark.jars": str(jar_of(Path(__file__).with_name("NoSalaries.java"), tmp_path)),
        "spark.stoker.authorizer": "NoSalaries",
    }
    with Gateway(tmp_path, {"spark": IN_MEMORY | own}) as gateway, closing(gateway.connect()) as connection:
        assert rows_of(connection, "CREATE TABLE t USING parquet AS SELECT 1 id, 2 salary", "SELECT id FROM t") == [
            (1,)
        ]
        with pytest.raises(hive.OperationalError, match="user1 lacks select on the column salary"):
            rows_of(connection, "SELECT salary FROM t")
