from tests.harness.checks import assert_same

MEGABYTE = 1 << 20


def test_megabyte_strings_made_from_small_rows_stream_through(session):
    sql = "SELECT sum(length(repeat(string(id % 10), 1000000 + int(id)))) FROM range(0, 300, 1, 1)"
    run = assert_same(session, sql, ansi_modes=(True,))
    assert run.metric("peakMemory", "StokerHashAggregate") < 32 * MEGABYTE


def test_explode_beside_a_megabyte_string_copies_nothing(session):
    rows = "SELECT repeat(string(id), 1000000) AS text, sequence(id, id + 99999) AS numbers FROM range(0, 3, 1, 1)"
    sql = f"SELECT sum(n), max(octet_length(text) + n) FROM ({rows}) LATERAL VIEW explode(numbers) AS n"
    run = assert_same(session.set({"spark.stoker.memory.limit": "128m"}), sql, ansi_modes=(True,))
    assert run.metric("numOutputRows", "StokerGenerate") == 300_000
    assert run.metric("peakMemory", "StokerHashAggregate") < 32 * MEGABYTE
