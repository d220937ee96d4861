"""Borrowed arrays, and readers and producers in other processes that are killed or frozen."""

import os
import signal
import time
from pathlib import Path

import numpy as np
import pytest

import dquob
from conftest import ANY_PORT, PATIENCE, finish

FIELD = "table F { n: int; v: [float] (required); v_shape: [int]; w: [long]; }"
CELLS = 200_000

PRODUCER = f"""
node = dquob.Node("{ANY_PORT}", lease=1)
out = node.advertise("f", dquob.Schema.parse("{FIELD}"), allow_blocking=True)
print(node.endpoints[0])
out.wait_for_subscribers()
for n in range(1 << 30):
    draft = out.borrow(v={CELLS})
    draft["v"][:] = draft["n"] = n
    out.publish(draft)
"""

READER = """
node = dquob.Node()
events = node.subscribe(sys.argv[1], "SELECT * FROM f", on_slow="drop")
print("subscribed")
held = [next(events)["v"] for _ in range(5)]
print("holding")
sys.stdin.readline()
print([(int(v.min()), int(v.max())) for v in held])
"""


def advertise(node):
    return node.advertise("f", dquob.Schema.parse(FIELD))


def shared_files():
    """Each of this process's mappings of event memory: its range of addresses, and its file."""
    lines = [line.split() for line in Path("/proc/self/maps").read_text().splitlines()]
    return [
        (range(*(int(end, 16) for end in line[0].split("-"))), line[4])
        for line in lines
        if "/memfd:dquob" in line
    ]


def place_of(array):
    at = array.ctypes.data
    return next(((file, at - span.start) for span, file in shared_files() if at in span), None)


def until(holds):
    deadline = time.monotonic() + PATIENCE
    while not holds():
        assert time.monotonic() < deadline
        os.sched_yield()


def test_a_reader_views_the_very_bytes_that_were_borrowed(source, node):
    out = advertise(source)
    events = node.subscribe(source.endpoints[0], "SELECT * FROM f")
    draft = out.borrow(v=(400, 500), w=CELLS)
    draft["v"][:] = np.arange(500)
    draft["w"][:] = draft["n"] = 3
    out.publish(draft)
    event = next(events)
    assert (event["n"], event["v"].shape, event["w"].sum()) == (3, (400, 500), 3 * CELLS)
    assert (event["v"] == np.arange(500)).all()
    for name in "vw":
        assert place_of(event[name]) == place_of(draft[name]) is not None
    with pytest.raises(ValueError, match="read-only"):
        draft["v"][0] = 1
    with pytest.raises(ValueError, match="WRITEABLE"):
        draft["v"].flags.writeable = True


@pytest.mark.parametrize("view", [lambda v: v[:], lambda v: np.asarray(memoryview(v)), np.ma.array])
def test_a_view_that_is_kept_cannot_change_a_published_event(source, node, view):
    out = advertise(source)
    events = node.subscribe(source.endpoints[0], "SELECT * FROM f")
    draft = out.borrow(v=CELLS)
    part = view(draft["v"])
    part[:] = 1
    out.publish(draft)
    part[:] = 2
    assert next(events)["v"].max() == 1


def test_a_draft_is_a_dict_of_fields(node):
    out = advertise(node)
    events = node.subscribe("SELECT * FROM f")
    draft = out.borrow(v=2, w=2)
    draft["v"] = [1, 2, 3]
    del draft["w"]
    for n in (1, 2):
        draft["n"] = n
        out.publish(draft)
        event = next(events)
        assert (event["n"], list(event["v"]), event["w"]) == (n, [1, 2, 3], None)
    for shapes in ({"n": 1}, {"x": 1}, {"v": -1}, {"v": ()}, {"v": (1 << 40, 1 << 40)}):
        with pytest.raises(dquob.Error):
            out.borrow(**shapes)


def test_wants_tells_from_the_scalars(node):
    out = advertise(node)
    events = node.subscribe("SELECT * FROM f WHERE n % 3 = 2")
    wanted = []
    for n in range(6):
        if out.wants({"n": n}):
            wanted.append(n)
            out.publish({"n": n, "v": [n]})
    out.close()
    assert wanted == [event.step for event in events] == [2, 5]


def test_the_option_keeps_to_the_socket(source):
    out = advertise(source)
    with dquob.Node(shared_memory=False) as sink:
        events = sink.subscribe(source.endpoints[0], "SELECT * FROM f")
        out.publish({"v": np.ones(CELLS)})
        assert place_of(next(events)["v"]) is None
        assert [link["shared_memory"] for link in sink.stats()["links"]] == [False]


@pytest.mark.parametrize("fault", [signal.SIGKILL, signal.SIGSTOP])
@pytest.mark.parametrize("after", [1, 70])
def test_views_outlive_a_lost_producer(script, fault, after):
    before = shared_files()
    producer = script(PRODUCER)
    held = []
    with dquob.Node(lease=1) as node:
        events = node.subscribe(producer.stdout.readline().strip(), "SELECT * FROM f", rejoin=0)
        with pytest.raises(dquob.UnavailableError):
            for event in events:
                held.append(event["v"])
                if len(held) == after:
                    assert place_of(held[0]) is not None
                    producer.send_signal(fault)
    assert [(v.min(), v.max()) for v in held] == [(n, n) for n in range(len(held))]
    del held, event, events, node
    until(lambda: set(shared_files()) <= set(before))


@pytest.mark.parametrize("fault", [signal.SIGKILL, signal.SIGSTOP])
def test_a_lost_reader_holds_nobody_up_and_its_memory_goes_back(script, node, fault):
    with (
        pytest.raises(dquob.UnavailableError, match="did not get the whole stream"),
        dquob.Node(ANY_PORT, lease=1) as source,
        advertise(source) as out,
    ):
        others = node.subscribe(source.endpoints[0], "SELECT * FROM f")
        reader = script(READER, source.endpoints[0])
        assert reader.stdout.readline() == "subscribed\n"

        def publish(n):
            out.publish({"v": np.full(CELLS, n)})
            v = next(others)["v"]
            assert v.min() == v.max() == n
            return place_of(v)[0]

        (first_file,) = {publish(n) for n in range(5)}
        assert reader.stdout.readline() == "holding\n"
        reader.send_signal(fault)
        until(lambda: publish(9) and len(source.stats()["links"]) == 1)
        until(lambda: publish(9) and first_file not in [file for _, file in shared_files()])
        if fault == signal.SIGSTOP:
            reader.send_signal(signal.SIGCONT)
            assert finish(reader)[1] == f"{[(n, n) for n in range(5)]}\n"
