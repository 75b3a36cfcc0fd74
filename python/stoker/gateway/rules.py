"""Checks a file of access rules and prints it as JSON, which the gateway passes to the engines."""

import re
import sys
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, field

from stoker.errors import StokerError
from stoker.gateway.toml_file import Section, read_toml

PART = r"[^.\s`]+"


class Rule(Section):
    privileges: Annotated[list[Literal["select", "insert", "define", "code"]], Meta(min_length=1)]
    users: list[str] = field(default_factory=list)
    groups: list[str] = field(default_factory=list)
    databases: list[str] = field(default_factory=list)
    tables: list[str] = field(default_factory=list)
    columns: list[str] = field(default_factory=list)
    paths: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        # A name that can match nothing would make a denial do nothing.
        forms = (
            (self.users + self.groups, r"\S(.*\S)?", "a name without spaces around it"),
            (self.databases, rf"{PART}(\.{PART})?", "database or catalog.database"),
            (self.tables, rf"{PART}(\.{PART}){{1,2}}", "database.table or catalog.database.table"),
            (self.columns, r"[^.\s`]([^.`]*[^.\s`])?", "a column's name"),
            (self.paths, r"(\w+:)?/([^*?]*[^*?\s])?", "a whole path, without a pattern"),
        )
        for names, pattern, form in forms:
            for name in names:
                if not re.fullmatch(pattern, name):
                    raise ValueError(f"'{name}' is not {form}")
        if not self.users and not self.groups:
            raise ValueError("a rule needs users or groups")
        if bool(self.databases or self.tables or self.paths) == ("code" in self.privileges):
            raise ValueError(
                "a rule needs databases, tables or paths, unless it is for code, which is a rule of its own"
            )
        if "code" in self.privileges and len(self.privileges) > 1:
            raise ValueError("code needs a rule of its own")
        if self.columns and (self.privileges != ["select"] or self.databases or self.paths):
            raise ValueError("columns go only with tables and the privilege select")


class Rules(Section):
    allow: list[Rule] = field(default_factory=list)
    deny: list[Rule] = field(default_factory=list)


def main() -> None:
    try:
        sys.stdout.buffer.write(msgspec.json.encode(read_toml(Path(sys.argv[1]), Rules)))
    except (StokerError, OSError) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
