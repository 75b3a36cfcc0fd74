from tests.harness.checks import assert_same

MEGABYTE = 1 << 20


def test_megabyte_strings_made_from_small_rows_stream_through(session):
    sql = "SELECT sum(length(repeat(string(id % 10), 1000000 + int(id)))) FROM range(0, 300, 1, 1)"
    run = assert_same(session, sql, ansi_modes=(True,))
    assert run.metric("peakMemory", "StokerHashAggregate") < 32 * MEGABYTE
