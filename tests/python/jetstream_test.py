"""Stored channels, on a real NATS server on loopback."""

import os
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import dquob
from conftest import PATIENCE, ROOT

sys.path.append(str(ROOT / "tests" / "jetstream"))
import nats_servers

pytestmark = pytest.mark.skipif(
    not nats_servers.PROGRAM or os.environ.get("DQUOB_JETSTREAM") == "false",
    reason="no nats-server, or a build without JetStream",
)


@pytest.fixture
def server(tmp_path, request):
    made = nats_servers.Server(tmp_path, settings=getattr(request, "param", ""))
    yield made
    made.kill()


def store(node, server, count, **options):
    how = dquob.StoreOptions(**options)
    example = {"n": int, "v": np.zeros((1, 1))}
    with node.advertise("ns", example, own_clock=True, to=server.endpoint, store=how) as out:
        for n in range(count):
            out.publish({"n": n, "v": np.full((2, 3), n)}, time=n * 10**9)


def read(node, server, sql="SELECT * FROM ns", **options):
    return [event["n"] for event in node.subscribe(server.endpoint, sql, **options)]


def test_a_stored_channel_is_read_from_where_one_chooses(server, node):
    store(node, server, 6, max_age=3600)
    assert server.api("STREAM.INFO.dquob_ns")["config"]["max_age"] == 3600 * 10**9
    assert (
        list(node.subscribe(server.endpoint, "SELECT * FROM ns"))[5]["v"].tolist() == [[5] * 3] * 2
    )
    assert read(node, server, start=4) == [4, 5]
    assert read(node, server, start=np.datetime64(3, "s")) == [3, 4, 5]
    with pytest.raises(ValueError, match="start cannot be 'soon'"):
        read(node, server, start="soon")


def test_a_durable_reader_goes_on_after_what_it_committed(server, node):
    store(node, server, 5)
    with node.subscribe(server.endpoint, "SELECT * FROM ns", durable="d") as events:
        assert [next(events)["n"] for _ in range(2)] == [0, 1]
        events.commit()
        next(events)
    assert read(node, server, durable="d") == [2, 3, 4]


def test_readers_share_out_the_keys(server, node):
    store(node, server, 40, partition_by="n", partitions=4)
    first, second = (read(node, server, partition=(index, 2)) for index in range(2))
    assert first and second and sorted(first + second) == list(range(40))


def test_expired_events_are_a_gap(server, node):
    store(node, server, 3000, max_bytes=100_000)
    gaps = []
    got = read(node, server, on_gap=gaps.append)
    assert {gap.reason for gap in gaps} == {"expired"}
    assert len(got) + sum(gap.count for gap in gaps) == 3000


def test_a_worker_runs_a_python_function_until_its_node_is_closed(server, node):
    store(node, server, 6)
    with ThreadPoolExecutor(1) as pool, dquob.Node() as worker:
        worker.register_function(
            lambda n: n * n, name="square", arguments=[int], result=int, pure=True
        )
        text = "CREATE VIEW squares AS SELECT square(n) AS n FROM ns WHERE n > $least"
        working = pool.submit(
            worker.work, server.endpoint, text, group="g", parameters={"least": 2}
        )
        assert sorted(read(node, server, "SELECT * FROM squares", timeout=PATIENCE)) == [9, 16, 25]
    assert working.result(PATIENCE) is None


@pytest.mark.parametrize("server", ["authorization { user: ann, password: sesame }"], indirect=True)
def test_credentials_come_from_a_file(server, node, tmp_path):
    (tmp_path / "login").write_text("ann:sesame\n")
    (tmp_path / "login").chmod(0o600)
    with dquob.Node(nats=dquob.NatsAccess(credentials=tmp_path / "login")) as known:
        store(known, server, 2)
        assert read(known, server) == [0, 1]
    with pytest.raises(dquob.UnauthenticatedError):
        read(node, server)
