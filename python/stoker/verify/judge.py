"""A session of stock Spark that reads what the runs wrote, and the steps of a job's verification."""

import tempfile
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from typing import Any

from pyspark.sql import DataFrame, SparkSession

from stoker.catalog import METASTORE_URL
from stoker.errors import StokerError, reason_of
from stoker.session import command_settings, open_session, stoker_home
from stoker.verify.comparison import compare
from stoker.verify.jobs import Job
from stoker.verify.runs import COPY, REPARTITIONED, STOCK, STOKER, FailedError, RefusedError, Run, Runner
from stoker.verify.verdicts import DIFFERENT, EQUAL, ERROR, INCONCLUSIVE, REFUSED, Comparison, Verification, worst

OWN_SETTINGS = {
    "spark.app.name": "stoker verify",
    "spark.eventLog.enabled": "false",
    "spark.stoker.enabled": "false",
    "spark.stoker.policy": "",
    "spark.sql.ansi.enabled": "false",
    "spark.sql.legacy.allowHashOnMapType": "true",
}


@contextmanager
def open_judge(chosen: Mapping[str, str], scratch: str | None, keeps_scratch: bool) -> Iterator["Judge"]:
    settings = command_settings(chosen)
    own = dict(OWN_SETTINGS)
    if settings.get(METASTORE_URL, "").startswith("jdbc:derby"):
        # The runs need the embedded catalog, which one process at a time can open.
        own[METASTORE_URL] = "jdbc:derby:memory:judge;create=true"
    with open_session(dict(chosen) | own, {}) as session:
        yield Judge(session, settings, scratch, keeps_scratch)


def _quoted(name: str) -> str:
    return "`" + name.replace("`", "``") + "`"


class Judge:
    def __init__(self, session: SparkSession, settings: dict[str, str], scratch: str | None, keeps: bool) -> None:
        self._session, self._settings, self._keeps_scratch = session, settings, keeps
        jvm: Any = session._jvm
        self._jvm = jvm
        hadoop, path = session._jsc.hadoopConfiguration(), self._jvm.org.apache.hadoop.fs.Path
        default = self._jvm.org.apache.hadoop.fs.FileSystem.get(hadoop)
        if scratch is None:
            is_local = default.getUri().getScheme() == "file"
            scratch = str(stoker_home() / "scratch") if is_local else f"{default.getHomeDirectory()}/.stoker-scratch"
        try:
            self._files = path(scratch).getFileSystem(hadoop)
            self._scratch = self._files.makeQualified(path(scratch))
        except Exception as error:
            raise StokerError(f"--scratch {scratch}: {reason_of(error)}") from None

    def verify(self, job: Job, result: Verification, logs: Path, against: list[str]) -> None:
        scratch = self._jvm.org.apache.hadoop.fs.Path(self._scratch, uuid.uuid4().hex)
        try:
            with tempfile.TemporaryDirectory() as work:
                self._verify(
                    job, result, Runner(self._settings, str(scratch), Path(work), logs, result.is_sampled), against
                )
        except RefusedError as refusal:
            result.verdict, result.reason = REFUSED, str(refusal)
        except FailedError as error:
            result.verdict, result.reason = ERROR, f"it fails in stock Spark: {error}"
        except StokerError as error:
            result.verdict, result.reason = ERROR, str(error)
        except Exception as error:
            result.verdict, result.reason = ERROR, f"its outputs cannot be compared: {reason_of(error)}"
        finally:
            if not self._keeps_scratch:
                self._files.delete(scratch, True)

    def _verify(self, job: Job, result: Verification, runner: Runner, against: list[str]) -> None:
        stock = runner.run(job, STOCK)
        result.application, result.complexity, result.spark_cost = stock.application, stock.complexity, stock.cost
        try:
            stoker = runner.run(job, STOKER)
        except FailedError as error:
            result.verdict, result.reason = DIFFERENT, f"it fails only with Stoker: {error}"
            return
        result.stoker_cost, result.fallbacks = stoker.cost, stoker.fallbacks

        @cache
        def repartitioned() -> Run | None:
            try:
                return runner.run(job, REPARTITIONED)
            except FailedError:
                return None

        def stock_pair(output: str) -> tuple[DataFrame, DataFrame] | None:
            first, second = self._read(stock, output), self._read(repartitioned(), output)
            return None if first is None or second is None else (first, second)

        cases = [(output, "Spark", self._read(stock, output)) for output in stock.outputs | stoker.outputs]
        cases += [self._copy_table(pair, stoker, runner) for pair in against]
        for output, source, expected in cases:
            result.comparisons.append(Comparison(output, source))
            compare(result.comparisons[-1], expected, self._read(stoker, output), partial(stock_pair, output))
        _conclude(result)

    def _read(self, run: Run | None, output: str) -> DataFrame | None:
        if run is None or output not in run.outputs:
            return None
        outputs = self._jvm.org.apache.spark.sql.execution.stoker.verify.Outputs
        return DataFrame(outputs.read(self._session._jsparkSession, run.outputs[output].handle), self._session)

    def _copy_table(self, pair: str, stoker: Run, runner: Runner) -> tuple[str, str, DataFrame]:
        """Takes [OUTPUT=]TABLE. A run of its own reads the table, in the partitions that the job has written."""
        named, _, table = pair.rpartition("=")
        outputs = [name for name in stoker.outputs if not named or named.lower() in (name, name.partition(".")[2])]
        written = self._read(stoker, outputs[0]) if len(outputs) == 1 else None
        if written is None:
            choices = ", ".join(stoker.outputs) or "nothing"
            raise StokerError(f"--against needs OUTPUT={table}, with one of the job's outputs. It wrote {choices}")
        parts = self._session._jsparkSession.sessionState().sqlParser().parseMultipartIdentifier(table)
        source = ".".join(_quoted(parts.apply(index)) for index in range(parts.size()))
        condition = _in_partitions_of(written, stoker.outputs[outputs[0]].partitioned_by)
        query = runner.work / "against.sql"
        query.write_text(f"SELECT {', '.join(map(_quoted, written.columns))} FROM {source} WHERE {condition}", "utf-8")
        try:
            copy = self._read(runner.run(Job(query), COPY), "statement 1")
        except FailedError as error:
            raise StokerError(f"--against {table}: {str(error).partition('(line 1): ')[2] or error}") from None
        assert copy is not None
        columns = [copy[index].cast(field.dataType).alias(field.name) for index, field in enumerate(written.schema)]
        return outputs[0], table, copy.select(*columns)


def _in_partitions_of(written: DataFrame, columns: list[str]) -> str:
    def test(column: str, value: str | None) -> str:
        return f"string({_quoted(column)}) <=> " + ("NULL" if value is None else f"string(X'{value.encode().hex()}')")

    partitions = written.select(*(written[_quoted(name)].cast("string") for name in columns)).distinct().collect()
    return " OR ".join(" AND ".join(map(test, columns, values)) for values in partitions) or "true"


def _conclude(result: Verification) -> None:
    result.verdict = worst([EQUAL, *(comparison.verdict for comparison in result.comparisons)])
    if result.verdict == EQUAL and not any(comparison.stoker_rows for comparison in result.comparisons):
        result.verdict, result.reason = INCONCLUSIVE, "it wrote no row, so nothing was compared"
    elif result.verdict == EQUAL and not result.stoker_cost.get("native_operators"):
        result.verdict, result.reason = INCONCLUSIVE, "Stoker ran none of its operators"
