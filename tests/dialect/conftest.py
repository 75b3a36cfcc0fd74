import pytest

from tests.harness.jvm import JAVA_OPTIONS, Spark

HIVE = {
    "spark.sql.catalogImplementation": "hive",
    "spark.hadoop.javax.jdo.option.ConnectionURL": "jdbc:derby:memory:dialect;create=true",
    "spark.sql.session.timeZone": "UTC",
    "spark.driver.extraJavaOptions": " ".join([*JAVA_OPTIONS, "-Duser.timezone=UTC"]),
}


@pytest.fixture(scope="session")
def hive_spark(tmp_path_factory):
    with Spark(tmp_path_factory.mktemp("spark"), HIVE) as spark:
        yield spark


def lines_of(session, sql):
    """The rows as Hive's command line prints them."""
    plan = session.java.sql(sql).queryExecution().executedPlan()
    session.spark.packages.sql.SparkSession.setActiveSession(session.java)
    lines = session.spark.packages.sql.execution.HiveResult.hiveResultString(plan)
    return [lines.apply(index) for index in range(lines.size())]
