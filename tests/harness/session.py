"""A Spark session, driven through its JVM object."""

from tests.harness.runs import Run

ENABLED = "spark.stoker.enabled"
ANSI = "spark.sql.ansi.enabled"


class Session:
    def __init__(self, spark, java):
        self.spark = spark
        self.java = java
        self._variants = {}

    def set(self, settings):
        self._variants.clear()
        conf = self.java.conf()
        for key, value in settings.items():
            conf.set(key, str(value).lower() if isinstance(value, bool) else str(value))
        return self

    def variant(self, settings):
        """A copy with other settings, kept until this session changes."""
        key = tuple(settings.items())
        if key not in self._variants:
            self._variants[key] = Session(self.spark, self.java.cloneSession()).set(settings)
        return self._variants[key]

    @property
    def stock(self):
        return self.variant({ENABLED: False})

    def execute(self, statement):
        """For set-up, which must not fail."""
        self._variants.clear()
        failure = self.run(statement).failure
        assert failure is None, f"{statement}\nfailed with {failure}"

    def add_views(self, paths):
        """A temporary view of each Parquet file or folder, by name."""
        self._variants.clear()
        for name, path in paths.items():
            self.java.read().parquet(str(path)).createOrReplaceTempView(name)
        return self

    def run(self, sql):
        return Run.parse(self.spark.probe.run(self.java, sql))

    def prepare(self, sql):
        """A function that runs the query. Its later calls read the shuffle files of the first."""
        query = self.java.sql(sql)
        return lambda: Run.parse(self.spark.probe.collect(query))

    def explain(self, sql, mode=""):
        run = self.run(f"EXPLAIN {mode} {sql}")
        return str(run.failure) if run.failure else "\n".join(row[0] for row in run.rows)
