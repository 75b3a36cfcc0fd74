"""Says where two results differ. Values are compared as text, which tells -0.0 from 0.0 and 1 from true."""

import math
from collections import Counter

# Pairing rows by likeness takes quadratic time.
MOST_ROWS_TO_PAIR = 100


def differences(expected, actual, *, in_order=False, approximate=False):
    """Of two runs, stock Spark's first. Empty if they agree."""
    if expected.failure or actual.failure:
        if expected.failure and actual.failure and expected.failure.error_class == actual.failure.error_class:
            return []
        return [f"Spark {_outcome(expected)}, but Stoker {_outcome(actual)}"]
    if len(expected.rows) != len(actual.rows):
        missing, extra = _unmatched(expected.rows, actual.rows)
        return [
            f"Spark {_outcome(expected)}, but Stoker {_outcome(actual)}",
            *(f"only Spark has row {number}: {_short(row)}" for number, row in missing[:3]),
            *(f"only Stoker has row {number}: {_short(row)}" for number, row in extra[:3]),
        ]
    if in_order or expected.is_sorted:
        pairs = zip(enumerate(expected.rows, 1), actual.rows, strict=True)
    elif approximate:
        numbered = sorted(enumerate(expected.rows, 1), key=lambda pair: _exact_parts_first(pair[1]))
        pairs = zip(numbered, sorted(actual.rows, key=_exact_parts_first), strict=True)
    else:
        pairs = _most_alike(*_unmatched(expected.rows, actual.rows))
    return _first_in_each_column(expected.columns, pairs, approximate)


def _outcome(run):
    return f"raises {run.failure}" if run.failure else f"gives {len(run.rows)} rows"


def _short(value):
    text = repr(value)
    return text if len(text) <= 200 else text[:200] + "…"


def _exact_parts_first(row):
    return repr([value for value in row if not isinstance(value, float)]), [v for v in row if isinstance(v, float)]


def _unmatched(left, right):
    def only_in(rows, others):
        remaining = Counter(map(repr, others))
        for number, row in enumerate(rows, 1):
            remaining[repr(row)] -= 1
            if remaining[repr(row)] < 0:
                yield number, row

    return list(only_in(left, right)), list(only_in(right, left))


def _most_alike(missing, extra):
    candidates = [row for _, row in extra]
    for number, row in missing[:MOST_ROWS_TO_PAIR]:
        likeness = [sum(map(_same, row, other)) for other in candidates[: 10 * MOST_ROWS_TO_PAIR]]
        yield (number, row), candidates.pop(likeness.index(max(likeness)))


def _same(left, right, approximate=False):
    if approximate and isinstance(left, float) and isinstance(right, float):
        return math.isclose(left, right, rel_tol=1e-9)
    if approximate and isinstance(left, list) and isinstance(right, list):
        return len(left) == len(right) and all(_same(*pair, approximate) for pair in zip(left, right, strict=True))
    return repr(left) == repr(right)


def _first_in_each_column(columns, pairs, approximate):
    found = {}
    for (number, row), other in pairs:
        for index, (left, right) in enumerate(zip(row, other, strict=True)):
            if index not in found and not _same(left, right, approximate):
                found[index] = (
                    f"column {index + 1} `{columns[index]}`, row {number}: Spark gives {_short(left)}, "
                    f"Stoker {_short(right)}; Spark's row is {_short(row)}"
                )
    return [found[index] for index in sorted(found)]
