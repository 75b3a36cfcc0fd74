"""Values of a user-defined type, here MLlib's vectors, pass through native operators."""

import pytest

from tests.harness.checks import assert_same

MOVING_QUERIES = [
    "SELECT /*+ REPARTITION(3, label) */ * FROM points ORDER BY label DESC",
    "SELECT /*+ MERGE(r) */ l.label, r.features FROM points l LEFT JOIN points r ON l.label = r.label * 2",
    """SELECT label, IF(label > 9, features, NULL), struct(features, label), get(array(features), int(label) % 2),
         map(1, features)[int(label)], transform(array_repeat(features, 2), x -> struct(x)).x FROM points""",
]


@pytest.mark.needs_spark(3, 4)
def test_vectors_are_carried_natively_and_read_by_spark(session, tmp_path):
    source = tmp_path / "points.txt"
    source.write_text("".join(f"{row} {row % 3 + 1}:0.5 {row + 4}:{row}\n" for row in range(40)))
    session.stock.execute(f"INSERT OVERWRITE DIRECTORY '{tmp_path}/points' USING parquet TABLE libsvm.`{source}`")
    session.add_views({"points": tmp_path / "points"})
    for query in MOVING_QUERIES:
        assert_same(session, query)
    assert_same(session, "SELECT label, CAST(array(features) AS STRING), hash(features) FROM points", bridged=True)
