"""Finds event logs and reads their lines through Spark's own reader, which knows its codecs and file systems."""

import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from stoker.errors import StokerError, reason_of

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

ROLLED_PREFIX = "eventlog_v2_"
UNKNOWN_ENDING = "its name does not end in one of Spark's codecs. If it is an archive, unpack it"


@dataclass(frozen=True)
class EventLog:
    jvm: Any
    file_system: Any
    status: Any

    @property
    def path(self) -> str:
        return str(self.status.getPath().toString()).removeprefix("file:")

    def lines(self) -> Iterator[bytes]:
        readers = self.jvm.org.apache.spark.deploy.history.EventLogFileReader
        try:
            found = readers.apply(self.file_system, self.status)
            if found.isEmpty():
                raise StokerError("it lacks its events or its appstatus file")
            files = found.get().listEventLogFiles()
            for index in range(files.size()):
                yield from self._lines_of(readers.openEventLog(files.apply(index).getPath(), self.file_system))
        except StokerError:
            raise
        except Exception as error:
            reason = reason_of(error).splitlines()[0]
            raise StokerError(UNKNOWN_ENDING if "is not available" in reason else reason) from None

    def _lines_of(self, stream: Any) -> Iterator[bytes]:
        # Through a file, since bytes cross to Python slowly.
        with tempfile.TemporaryDirectory() as folder:
            copy = Path(folder, "events")
            self.jvm.org.apache.hadoop.io.IOUtils.copyBytes(
                stream, self.jvm.java.io.FileOutputStream(str(copy)), 1 << 16, True
            )
            with copy.open("rb") as file:
                yield from file


def find_logs(session: "SparkSession", location: str) -> Iterator[EventLog]:
    """The log at a path or URL, or all those in the folders beneath it."""
    jvm: Any = session._jvm
    path = jvm.org.apache.hadoop.fs.Path(location)

    def beneath(status: Any) -> Iterator[EventLog]:
        if not status.isDirectory() or status.getPath().getName().startswith(ROLLED_PREFIX):
            yield EventLog(jvm, file_system, status)
            return
        for child in sorted(file_system.listStatus(status.getPath()), key=str):
            if not child.getPath().getName().startswith("."):
                yield from beneath(child)

    try:
        file_system = path.getFileSystem(session._jsc.hadoopConfiguration())
        yield from beneath(file_system.getFileStatus(path))
    except Exception as error:
        raise StokerError(f"{location}: {reason_of(error)}") from None
