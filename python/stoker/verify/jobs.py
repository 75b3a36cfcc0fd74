"""What is verified: a file of SQL, a PySpark script or a jar."""

import csv
import hashlib
import shlex
from dataclasses import dataclass
from pathlib import Path

from stoker.errors import StokerError
from stoker.script import read_statements

SUFFIXES = (".sql", ".hql", ".py", ".jar")
TIERS = ("1", "2", "3")
COLUMNS = ("file", "tier", "name", "class", "arguments")


@dataclass(frozen=True)
class Job:
    file: Path
    # Those of a SQL job are KEY=VALUE, for its variables.
    arguments: tuple[str, ...] = ()
    main_class: str = ""

    @property
    def is_sql(self) -> bool:
        return self.file.suffix.lower() not in (".py", ".jar")

    def digest(self) -> str:
        try:
            return hashlib.sha256(self.file.read_bytes()).hexdigest()
        except OSError as error:
            raise StokerError(f"{self.file}: {error.strerror}") from None

    def check(self) -> None:
        """What can be told with no Spark."""
        self.digest()
        if self.is_sql and not read_statements(self.file):
            raise StokerError(f"{self.file} has no statement")
        for argument in self.arguments if self.is_sql else ():
            if "=" not in argument:
                raise StokerError(f"{self.file}: '{argument}' is not KEY=VALUE")


@dataclass(frozen=True)
class ListedJob:
    job: Job
    tier: int
    application: str


def jobs_in(folder: Path, variables: tuple[str, ...]) -> list[Job]:
    files = [file for file in sorted(folder.iterdir()) if file.suffix.lower() in SUFFIXES and file.name[0] not in "._"]
    if not files:
        raise StokerError(f"{folder} has no job: no file there ends in {', '.join(SUFFIXES)}")
    return [Job(file, variables if Job(file).is_sql else ()) for file in files]


def read_job_list(file: Path) -> list[ListedJob]:
    try:
        with file.open(encoding="utf-8-sig", newline="") as stream:
            reader = csv.reader(stream, skipinitialspace=True, strict=True)
            lines = [(reader.line_num, [cell.strip() for cell in row]) for row in reader if "".join(row).strip()]
    except UnicodeDecodeError:
        raise StokerError(f"{file} is not UTF-8 text. Save it as CSV in UTF-8") from None
    except csv.Error as error:
        raise StokerError(f"{file}, line {reader.line_num}: {error}") from None
    except OSError as error:
        raise StokerError(f"{file}: {error.strerror}") from None
    header = [name.lower() for name in lines[0][1]] if lines else []
    if header.count("file") != 1 or header.count("tier") != 1:
        raise StokerError(f"{file}: its first line should name the columns file and tier, with a comma between them")
    if len(lines) == 1:
        raise StokerError(f"{file} lists no job")
    return [_listed(file, number, header, cells) for number, cells in lines[1:]]


def _listed(file: Path, line: int, header: list[str], cells: list[str]) -> ListedJob:
    row = dict.fromkeys(COLUMNS, "") | dict(zip(header, cells, strict=False))
    try:
        if any(cells[len(header) :]):
            raise StokerError("it has more fields than the first line. Put a field that has a comma in double quotes")
        if row["tier"] not in TIERS:
            raise StokerError(f"the tier should be 1, 2 or 3, and is '{row['tier']}'")
        job = Job(file.parent / row["file"], tuple(shlex.split(row["arguments"])), row["class"])
        job.digest()
    except (StokerError, ValueError) as error:
        raise StokerError(f"{file}, line {line}: {error}") from None
    return ListedJob(job, int(row["tier"]), row["name"])
