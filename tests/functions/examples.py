"""The examples in Spark's documentation of its functions, with the places where a column can stand for a constant."""

import re
from dataclasses import dataclass

QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
UNIT = r"(?:year|month|week|day|hour|minute|second)s?\b"
CONSTANT = re.compile(
    rf"""(?<![\w.`'"])(?:
        (?P<call>(?:array|map|named_struct|struct)\s*\()
      | interval(?:\s+[-+]?(?:{QUOTED}|[\d.]+)(?:\s+{UNIT}(?:\s+to\s+{UNIT})?)?)+
      | (?:(?:date|time|timestamp(?:_[ln]tz)?)\s*|[xr])?(?:{QUOTED})
      | (?:(?<=[(,])-|(?<=[(,]\s)-)?\d+(?:\.\d+)?(?:e[-+]?\d+)?(?:bd|[lsydf])?\b
      | true\b | false\b | null\b)""",
    re.IGNORECASE | re.VERBOSE | re.DOTALL,
)


@dataclass(frozen=True)
class Constant:
    start: int
    end: int
    text: str
    type: str


def closing_parenthesis(text, opening):
    depth = 0
    for token in re.finditer(rf"{QUOTED}|[()]", text[opening:], re.DOTALL):
        depth += {"(": 1, ")": -1}.get(token[0], 0)
        if depth == 0:
            return opening + token.end()
    return len(text)


def constants_in(text, type_of, function=""):
    """`type_of` gives None for what is not an expression on its own. A call of `function` is never a constant."""
    found, position = [], 0
    while match := CONSTANT.search(text, position):
        end = closing_parenthesis(text, match.end() - 1) if match["call"] else match.end()
        is_tested = match["call"] and match["call"].lower().rstrip("( ") == function
        data_type = None if is_tested else type_of(text[match.start() : end])
        if data_type:
            found.append(Constant(match.start(), end, text[match.start() : end], data_type))
        position = end if data_type else match.end()
    return found


def replaced(text, replacements):
    """`replacements` maps constants of the text to what stands in their place."""
    for constant in sorted(replacements, key=lambda constant: -constant.start):
        text = text[: constant.start] + replacements[constant] + text[constant.end :]
    return text


def function_names(session):
    return sorted(row[0] for row in session.run("SHOW SYSTEM FUNCTIONS").rows)


def statements_of(session, function):
    described = session.run(f"DESCRIBE FUNCTION EXTENDED `{function}`")
    text = "\n".join(row[0] for row in described.rows).partition("Examples:")[2]
    return [sql.strip() for sql in re.findall(r"^\s*> (.*?);\s*$", text, re.MULTILINE | re.DOTALL)]


def lone_expression(statement):
    """What a query with no FROM clause selects, or None."""
    match = re.fullmatch(r"SELECT\s+(.*)", statement, re.IGNORECASE | re.DOTALL)
    outside = re.sub(QUOTED, "", statement)
    while re.search(r"\([^()]*\)", outside):
        outside = re.sub(r"\([^()]*\)", "", outside)
    return match[1] if match and not re.search(r"(?i)\bFROM\b", outside) else None
