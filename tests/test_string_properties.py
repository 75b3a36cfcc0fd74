"""Random regular expressions, URLs and Base64 give Java's answers, and mostly without Java."""

import random

from tests.harness.checks import assert_same

CHARACTERS = [
    "a",
    "a",
    "b",
    "b",
    "A",
    "1",
    " ",
    "é",
    "\\n",
    "\\r",
    ".",
    ".",
    "[ab]",
    "[^a]",
    "\\w",
    "\\S",
    "[B-b]",
    "🐱",
]
ANCHORS = ["^", "$", "\\b", "\\Z", "\\z", "(?<=a)", "(?<!b|^)", "(?i)", "(?s)", "(?m)"]
OPENINGS = ["(", "(", "(", "(?:", "(?i:", "(?>", "(?=", "(?!"]
QUANTIFIERS = ["?", "*", "+", "{2}", "{1,2}", "{0,1}", "??", "*?", "+?", "*+"]
TEXT_PIECES = [*"aaaabbbAB1 é\n\r", "\r\n", "\u2028"]
URL_PIECES = [
    *"aab1..//:?#@&=-_",
    "%41",
    "%4",
    "%C3%A9",
    "%FF",
    "+",
    " ",
    "é",
    "\u3000",
    "[",
    "]",
    "1.2.3.",
    "q=",
    "com",
]


class Pattern:
    def __init__(self, rng):
        self.rng = rng
        self.groups = 0
        self.text = self.alternatives(0)

    def alternatives(self, depth):
        return "|".join(self.sequence(depth) for _ in range(self.rng.choice([1, 1, 1, 2])))

    def sequence(self, depth):
        return "".join(self.piece(depth) for _ in range(self.rng.randint(1, 3)))

    def piece(self, depth):
        kind = self.rng.random()
        if kind < 0.12:
            return self.rng.choice(ANCHORS)
        if kind < 0.16 and self.groups:
            atom = f"(?:\\{self.rng.randint(1, min(self.groups, 9))})"
        elif kind < 0.45 and depth < 2:
            opening = self.rng.choice(OPENINGS)
            self.groups += opening == "("
            atom = f"{opening}{self.alternatives(depth + 1)})"
        else:
            atom = self.rng.choice(CHARACTERS)
        return atom + (self.rng.choice(QUANTIFIERS) if self.rng.random() < 0.35 else "")


def literal(text):
    return f"CAST(X'{text.encode().hex()}' AS STRING)"


def random_texts(rng, pieces, count, starts=("",)):
    texts = (rng.choice(starts) + "".join(rng.choices(pieces, k=rng.randint(0, 9))) for _ in range(count))
    return "VALUES " + ", ".join(f"({literal(text)})" for text in texts) + " AS texts(s)"


def assert_mostly_native(session, table, calls):
    run = assert_same(session, f"SELECT *, {', '.join(calls)} FROM {table}", ansi_modes=(False,))
    assert run.metric("hostRows", "StokerProject") < len(run.rows) * len(calls) / 2


def test_regular_expressions(session):
    rng = random.Random(1)
    patterns = [Pattern(rng) for _ in range(400)]
    values = ", ".join(f"({literal(pattern.text)}, {rng.randint(0, pattern.groups)})" for pattern in patterns)
    texts = random_texts(rng, [*TEXT_PIECES, "🐱"], 24)
    session.execute(
        f"CREATE TABLE matches USING parquet AS SELECT * FROM VALUES {values} AS p(p, g), {texts} ORDER BY p"
    )
    assert_mostly_native(
        session, "matches", ["regexp_extract_all(s, p, g)", "regexp_replace(s, p, '<$0>')", "split(s, p, g)"]
    )


def test_urls(session):
    texts = random_texts(random.Random(2), URL_PIECES, 2000, starts=("", "http://", "http://", "a://b.c"))
    session.execute(f"CREATE TABLE urls USING parquet AS SELECT * FROM {texts}")
    parts = ["HOST", "PATH", "QUERY", "REF", "PROTOCOL", "FILE", "AUTHORITY", "USERINFO"]
    calls = [f"parse_url(s, '{part}')" for part in parts]
    assert_mostly_native(session, "urls", [*calls, "parse_url(s, 'QUERY', 'q')", "try_url_decode(s)", "url_encode(s)"])


def test_base64(session):
    texts = random_texts(random.Random(3), [*"AAQQzz09+/ \n", "=", "!"], 500)
    session.execute(f"CREATE TABLE encoded USING parquet AS SELECT * FROM {texts}")
    assert_mostly_native(session, "encoded", ["try_to_binary(s, 'base64')", "try_to_binary(s, 'utf-8')"])
