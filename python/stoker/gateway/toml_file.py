"""Reads a TOML file into a typed structure."""

import re
from pathlib import Path
from typing import TypeVar

import msgspec

from stoker.errors import StokerError

Shape = TypeVar("Shape")


class Section(msgspec.Struct, forbid_unknown_fields=True, kw_only=True):
    """A misspelled key is an error."""


def read_toml(file: Path, shape: type[Shape]) -> Shape:
    try:
        return msgspec.toml.decode(file.read_text(encoding="utf-8-sig"), type=shape)
    except UnicodeDecodeError:
        raise StokerError(f"{file} is not in UTF-8. Save it again in that encoding") from None
    except msgspec.MsgspecError as error:
        reason = re.sub(r" - at `\$\.(.*)`", r", in \1", str(error)).replace(
            "Object contains unknown field", "unknown key"
        )
        raise StokerError(f"{file}: {reason}") from None
