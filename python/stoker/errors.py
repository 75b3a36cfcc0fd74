"""Errors as the command shows them: a line or two, and no trace."""

import re
from typing import Any

LONGEST_LINE = 600

# They only say that something below them failed.
WRAPPERS = ("Job aborted", "Exception thrown in awaitResult", "Multiple failures in stage")


class StokerError(Exception):
    """Its message is all that the user needs."""


def first_line(text: str) -> str:
    line = next((line.strip() for line in text.splitlines() if line.strip()), "")
    line = re.sub(r" SQLSTATE: \w{5}", "", line).rstrip(";")
    return line if len(line) <= LONGEST_LINE else line[:LONGEST_LINE] + "..."


def _messages(throwable: Any) -> list[str]:
    messages = []
    while throwable is not None:
        messages.append(first_line(throwable.getMessage() or throwable.toString()))
        throwable = throwable.getCause()
    return [message for message in messages if not message.startswith(WRAPPERS)] or messages


def reason_of(error: Exception) -> str:
    """The message of one of Spark's errors, and that of its deepest cause if it says more."""
    throwable = getattr(error, "java_exception", None) or getattr(error, "_origin", None)
    if throwable is None:
        return first_line(str(error))
    outermost, *causes = _messages(throwable)
    if not causes or causes[-1] in outermost:
        return outermost
    return f"{outermost}\n  Cause: {causes[-1]}"
