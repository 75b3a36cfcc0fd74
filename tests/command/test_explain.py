JOB = """
SET spark.stoker.disable=upper;
CREATE TEMP VIEW numbers AS SELECT id, string(id) AS text FROM range(100);
CREATE TABLE loud USING parquet AS SELECT id, upper(text) AS text FROM numbers;
SELECT max(text), sum(sin(id)) FROM loud;
SELECT id FROM numbers ORDER BY id, 9 DIV (id + 1);
INSERT OVERWRITE DIRECTORY 'out' USING parquet SELECT * FROM numbers;
CREATE TABLE later (id INT) USING parquet;
INSERT INTO later VALUES (1);
"""


def test_explain_gives_reasons_and_writes_nothing(stoker):
    result = stoker(
        "explain",
        "-c",
        "spark.sql.catalogImplementation=in-memory",
        "-c",
        "spark.sql.ansi.enabled=true",
        "-f",
        stoker.write("job.sql", JOB),
    )
    assert (result.returncode, result.stderr) == (0, "")
    _, _, _, creating, grouping, sorting, writing, command, later = result.stdout.split("-- job.sql, statement")
    assert "spark.stoker.disable names it" in creating
    assert "StokerHashAggregate" in grouping
    assert "no kernel" in grouping
    assert "Sort: the secondary sort key" in sorting
    assert "No operator is left to Spark" in writing
    assert "a command" in command
    assert "cannot be planned until" in later
    assert not (stoker.folder / "out").exists()
    assert not list(stoker.folder.glob("home/warehouse/*"))
