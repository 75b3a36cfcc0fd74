"""One run of a job, in a Spark application of its own whose writes go to a scratch folder."""

import json
import os
import re
import signal
import subprocess
import sys
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import javaproperties

from stoker.commands.submit import spark_submit
from stoker.errors import StokerError, first_line
from stoker.jar import jar_path
from stoker.plugin import JARS, PLUGIN, with_item
from stoker.verify import sql_driver
from stoker.verify.jobs import Job

VERIFY_PLUGIN = "org.apache.spark.sql.execution.stoker.verify.VerifyPlugin"
# Spark loads these too, so a job that sets spark.plugins cannot lose the redirection.
FIXED_PLUGINS = "spark.plugins.defaultList"

STOCK, STOKER, REPARTITIONED, COPY = "spark", "stoker", "spark-repartitioned", "copy"
ERROR_LINE = re.compile(r'^(?:Exception in thread "main" |Error: |(?=[\w.]*(?:Error|Exception): ))(.+)', re.MULTILINE)


class RefusedError(StokerError):
    """The job does what cannot be redirected."""


class FailedError(StokerError):
    """The job itself failed."""


@dataclass(frozen=True)
class Output:
    handle: str
    partitioned_by: list[str]


@dataclass(frozen=True)
class Run:
    application: str
    outputs: dict[str, Output]
    cost: dict[str, float]
    complexity: int
    fallbacks: list[str]


@dataclass(frozen=True)
class Runner:
    """For the runs of one job. `work` is a local folder, and `logs` the start of the logs' paths."""

    settings: Mapping[str, str]
    scratch: str
    work: Path
    logs: Path
    samples: bool

    def run(self, job: Job, side: str) -> Run:
        log, error_file = Path(f"{self.logs}-{side}.log"), self.work / f"{side}.error"
        status = self._submit(job, side, log, error_file)
        record_file = self._record_file(side)
        record = json.loads(record_file.read_bytes()) if record_file.exists() else {}
        if record.get("refusal"):
            raise RefusedError(record["refusal"])
        if record.get("lost_file"):
            raise StokerError(f"{record['lost_file']} was changed or deleted meanwhile. Verify the job again")
        if error_file.exists():
            raise FailedError(error_file.read_text(encoding="utf-8"))
        if status != 0:
            errors = ERROR_LINE.findall(log.read_text(encoding="utf-8", errors="replace"))
            raise FailedError(f"{first_line(errors[-1]) if errors else f'exit status {status}'}. See {log}")
        if not record:
            raise StokerError(f"it did not start Spark. See {log}")
        if side == STOCK:
            (self.work / "first.json").write_text(json.dumps(record["circumstances"]))
        return _run_of(record)

    def _record_file(self, side: str) -> Path:
        return self.work / f"{side}.json"

    def _settings_of(self, job: Job, side: str) -> dict[str, str]:
        plugins = with_item(self.settings.get(FIXED_PLUGINS, ""), VERIFY_PLUGIN)
        settings = {key: value for key, value in self.settings.items() if key != "spark.app.name"} | {
            JARS: with_item(self.settings.get(JARS, ""), jar_path().as_uri()),
            FIXED_PLUGINS: with_item(plugins, PLUGIN) if side == STOKER else plugins,
            "spark.stoker.enabled": str(side == STOKER).lower(),
            "spark.stoker.policy": "",
            "spark.submit.deployMode": "client",
            # Only the driver knows the snapshot.
            "spark.sql.sources.parallelPartitionDiscovery.threshold": str(2**31 - 1),
            "spark.stoker.verify.scratch": f"{self.scratch}/{side}",
            "spark.stoker.verify.record": str(self._record_file(side)),
            "spark.stoker.verify.samples": str(self.samples).lower(),
            "spark.stoker.verify.repartitions": str(side == REPARTITIONED).lower(),
        }
        if job.is_sql:
            settings["spark.app.name"] = job.file.stem
        if side in (STOKER, REPARTITIONED):
            settings["spark.stoker.verify.earlier"] = str(self.work / "first.json")
        if side == REPARTITIONED:
            settings["spark.sql.shuffle.partitions"] = str(int(settings.get("spark.sql.shuffle.partitions", 200)) + 3)
            settings["spark.sql.adaptive.coalescePartitions.enabled"] = "false"
        return settings

    def _submit(self, job: Job, side: str, log: Path, error_file: Path) -> int:
        properties = self.work / f"{side}.conf"
        properties.write_text(javaproperties.dumps(self._settings_of(job, side)), encoding="ascii")
        program, environment = spark_submit()
        if job.is_sql:
            application = [sql_driver.__file__, str(job.file), str(error_file)]
            environment["PYSPARK_DRIVER_PYTHON"] = sys.executable
        else:
            application = [*(["--class", job.main_class] if job.main_class else []), str(job.file.absolute())]
        command = [program, "--properties-file", str(properties), *application, *job.arguments]
        with log.open("wb") as output:
            process = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, env=environment, start_new_session=True
            )
        try:
            return process.wait()
        except KeyboardInterrupt:
            process.terminate()
            process.wait()
            raise
        finally:
            # A Python job would outlive the JVM that has refused it.
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def _run_of(record: dict[str, Any]) -> Run:
    outputs = {
        output["name"].removeprefix(sql_driver.RESULTS): Output(output["handle"], output["partitioned_by"])
        for output in record["outputs"]
    }
    return Run(record["application"], outputs, record["cost"], record["complexity"], record["fallbacks"])
