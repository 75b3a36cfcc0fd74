"""Writes files that others may be reading."""

import os
from pathlib import Path


def replace_text(file: Path, text: str) -> None:
    """A reader sees the old text or the new, and never a part."""
    target = file.resolve()
    unfinished = target.with_name(f".{target.name}.{os.getpid()}")
    unfinished.write_text(text, encoding="utf-8", errors="backslashreplace")
    if target.exists():
        unfinished.chmod(target.stat().st_mode)
    unfinished.replace(target)
