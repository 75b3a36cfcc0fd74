"""When engines start and end."""

import signal
from contextlib import closing
from urllib.error import HTTPError

import pytest
from pyhive import hive

from bench.sides import BUILD
from tests.gateway.serving import IN_MEMORY, Gateway, eventually, is_gone, rows_of
from tests.harness.jvm import compiled

WHO = "SELECT '${spark.app.id}', reflect('org.apache.spark.util.Utils', 'getCurrentUserName')"
ENDLESS = "SELECT max(hash(id)) FROM range(0, 1000000000000, 1, 1)"


def engine_of(connection):
    """Its application, and whom Hadoop takes it for."""
    return rows_of(connection, WHO)[0]


def test_a_session_has_a_warm_engine_to_itself_which_ends_with_it(tmp_path):
    config = {
        "spark": IN_MEMORY,
        "engines": {"isolation": "session"},
        "pools": [{"isolation": "session", "user": "user1"}],
    }
    with Gateway(tmp_path, config) as gateway:
        eventually(lambda: gateway.metric("stoker_engines", state="ready") == 1)
        [warm] = gateway.children()
        with closing(gateway.connect()) as first:
            assert gateway.audit("session_opened")[0]["engine"] == gateway.audit("engine_started")[0]["engine"]
            eventually(lambda: gateway.metric("stoker_engines") == 2)
            with closing(gateway.connect()) as second:
                assert engine_of(first)[0] != engine_of(second)[0]
                assert engine_of(first)[1] == "user1"
        eventually(lambda: is_gone(warm))
        eventually(lambda: len(gateway.audit("engine_ended")) == 2)


def test_a_users_engine_is_shared_replaced_when_dead_and_never_orphaned(tmp_path):
    with Gateway(tmp_path, {"spark": IN_MEMORY}) as gateway:
        first, second = gateway.connect(), gateway.connect()
        dead = engine_of(first)
        assert dead == engine_of(second)
        cursor = second.cursor()
        cursor.execute(ENDLESS, async_=True)
        gateway.children()[0].kill()
        for act in (cursor.poll, lambda: rows_of(first, "SELECT 1")):
            with pytest.raises(hive.OperationalError, match="has ended, and this session with it"):
                act()
        first.close()
        assert engine_of(gateway.connect())[0] != dead[0]
        [engine] = gateway.children()
        gateway.process.kill()
        eventually(lambda: is_gone(engine))


@pytest.mark.long
def test_a_users_engines_grow_with_load_and_end_when_idle(tmp_path):
    config = {
        "spark": IN_MEMORY,
        "engines": {"statements_per_engine": 1, "idle_seconds": 20},
        "tenants": [{"users": ["*"], "max_engines": 2}],
    }
    with Gateway(tmp_path, config) as gateway:
        with closing(gateway.connect()) as busy:
            first = engine_of(busy)
            busy.cursor().execute(ENDLESS, async_=True)
            eventually(lambda: gateway.metric("stoker_engines", state="ready") == 2)
            with closing(gateway.connect()) as other:
                assert engine_of(other)[0] != first[0]
                with pytest.raises(hive.OperationalError, match="no more than 2 engines"):
                    gateway.connect(settings={"spark.executor.memory": "2g"})
        eventually(lambda: not gateway.children())


@pytest.mark.long
def test_an_engine_that_hangs_is_noticed_and_an_idle_session_ends(tmp_path):
    config = {"spark": IN_MEMORY, "engines": {"silence_seconds": 5}, "server": {"session_idle_seconds": 3}}
    with Gateway(tmp_path, config) as gateway:
        connection = gateway.connect()
        eventually(lambda: gateway.metric("stoker_sessions") == 0)
        with pytest.raises(hive.OperationalError, match="idle"):
            rows_of(connection, "SELECT 1")
        connection = gateway.connect()
        [engine] = gateway.children()
        engine.suspend()
        with pytest.raises(hive.OperationalError, match="silent for too long"):
            rows_of(connection, "SELECT 1")
        eventually(lambda: is_gone(engine))


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"spark.master": "nowhere"}, "Master must either be"),
        ({"spark.driver.memory": "1k"}, "Too small maximum heap"),
        ({"spark.stoker.memory.limit": "plenty"}, "spark.stoker.memory.limit should be a size"),
    ],
)
def test_a_failed_start_returns_its_cause(tmp_path, settings, cause):
    with Gateway(tmp_path, {"spark": IN_MEMORY | settings}) as gateway:
        with pytest.raises(hive.OperationalError, match=f"did not start.*{cause}"):
            gateway.connect()
        assert gateway.metric("stoker_sessions") == gateway.metric("stoker_engines") == 0


def test_sigterm_lets_open_sessions_finish(tmp_path):
    with Gateway(tmp_path, {"spark": IN_MEMORY}) as gateway:
        with closing(gateway.connect()) as connection:
            [engine] = gateway.children()
            gateway.process.send_signal(signal.SIGTERM)
            eventually(lambda: gateway.metric("stoker_draining"))
            with pytest.raises(HTTPError, match="503"):
                gateway.get("/health")
            with pytest.raises(hive.OperationalError, match="shutting down"):
                gateway.connect()
            assert rows_of(connection, "SELECT sum(id) FROM range(5)") == [(10,)]
        assert gateway.process.wait(60) == 0
        assert is_gone(engine)


@pytest.mark.long
def test_joins_leave_no_broadcasts_behind(tmp_path):
    census = {
        "spark.driver.extraClassPath": str(compiled(BUILD.parent / "bench" / "Census.java")),
        # So that no garbage collection does the work.
        "spark.cleaner.referenceTracking": "false",
        "spark.extraListeners": "Census",
        "spark.census.file": str(tmp_path / "peak"),
    }
    with Gateway(tmp_path, {"spark": IN_MEMORY | census}) as gateway, closing(gateway.connect()) as connection:
        for rows, tasks in [(10, 1), (20000, 400)] * 10:
            table = f"(SELECT id, md5(string(id)) AS text FROM range({rows}))"
            source = f"range(0, 30000, 1, {tasks}) JOIN {table} b USING (id)"
            join = f"SELECT /*+ BROADCAST(b) */ count(nullif(text, '')) FROM {source}"
            assert rows_of(connection, join) == [(rows,)]
    assert 2 <= int((tmp_path / "peak").read_text()) <= 5
