"""Real tables for jobs to be verified on."""

import json

NO_HIVE = ("--conf", "spark.sql.catalogImplementation=in-memory")

TABLES = """
CREATE TABLE sales USING parquet PARTITIONED BY (day) AS
SELECT id, id % 5 AS shop, id * 0.1D AS price, 'd' || id % 3 AS day FROM range(0, 600, 1, 2);
CREATE TABLE totals USING parquet PARTITIONED BY (day) AS SELECT shop, count(*) AS n, day FROM sales GROUP BY shop, day;
CREATE TABLE doomed USING orc AS SELECT 1 AS one;
CREATE TABLE notes (id BIGINT) PARTITIONED BY (day STRING) STORED AS TEXTFILE;
INSERT INTO notes PARTITION (day = 'old') VALUES (7), (8)
"""


def make_tables(stoker):
    stoker("sql", "-e", TABLES).check_returncode()


def files_of(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def verify(stoker, *arguments):
    """The exit status, and the report's jobs."""
    result = stoker("verify", "--format", "json", *arguments)
    assert result.stdout, result.stderr
    return result.returncode, json.loads(result.stdout)["jobs"]


def rows_by_output(job):
    return {output["output"]: (output["verdict"], output["stoker_rows"]) for output in job["comparisons"]}
