"""Publishing, subscribing, gaps, rules and reports."""

import datetime as dt
import gc
import pickle
import re
import subprocess
import sys
import typing
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import dquob
from conftest import ANY_PORT, PATIENCE, ROOT


def xs(events):
    return [event["x"] for event in events]


def publish(publisher, values):
    for x in values:
        publisher.publish({"x": x})


@pytest.mark.parametrize("placement", ["source", "sink"])
def test_a_query_cuts_a_region_out_of_an_array(source, node, placement):
    grid = np.arange(24, dtype=np.float32).reshape(2, 3, 4)
    box = "reshape(grid, grid_shape)[1, :2, $west:]"
    with source.advertise("model", {"n": int, "grid": grid}) as model:
        regions = node.subscribe(
            source.endpoints[0],
            f"SELECT {box} AS box, shape({box}) AS box_shape FROM model WHERE n > 0",
            parameters={"west": np.int64(1)},
            placement=placement,
        )
        model.publish({"n": 0, "grid": grid})
        model.publish({"n": 1, "grid": grid})
        expected = grid[1, :2, 1:].copy()
        grid[:] = 0
    [event] = regions
    assert np.array_equal(event["box"], expected)
    assert regions.placement == placement and regions.placement_reason
    assert regions.receive() is None


def test_a_view_outlives_its_event_and_both_nodes():
    with dquob.Node(ANY_PORT) as source, dquob.Node() as sink:
        out = source.advertise("a", {"v": np.zeros(1)})
        events = sink.subscribe(source.endpoints, "SELECT * FROM a")
        for size in (3, 100_000):
            out.publish({"v": np.arange(size, dtype=float)})
        out.close()
        views = [event["v"] for event in events]
    del source, sink, out, events
    gc.collect()
    litter = [np.ones(100_000) for _ in range(8)]
    assert litter and all(np.array_equal(view, np.arange(len(view))) for view in views)
    assert [view.flags.owndata for view in views] == [False, False]


def test_a_local_subscriber_shares_a_large_record(node):
    record = dquob.Schema.infer({"v": [float]}).record({"v": np.ones(100_000)})
    out = node.advertise("a", record)
    events = node.subscribe("SELECT * FROM a")
    out.publish(record)
    assert np.shares_memory(next(events)["v"], record["v"])


def test_buffers_from_generated_code_pass_unchanged(node, tmp_path, monkeypatch):
    flatbuffers = pytest.importorskip("flatbuffers")
    (tmp_path / "s.fbs").write_text("table Sample { x: int; } root_type Sample;")
    # Without -o, flatc 2.0 writes an __init__.py into the root of the file system.
    subprocess.run(["flatc", "--python", "-o", tmp_path, tmp_path / "s.fbs"], check=True)
    monkeypatch.syspath_prepend(tmp_path)
    generated = __import__("Sample")
    builder = flatbuffers.Builder(0)
    generated.SampleStart(builder)
    generated.SampleAddX(builder, 7)
    builder.Finish(generated.SampleEnd(builder))
    with node.advertise("a", tmp_path / "s.fbs") as out:
        events = node.subscribe("SELECT * FROM a WHERE x = 7")
        for form in (bytes, bytearray, memoryview):
            out.publish(form(builder.Output()))
            with pytest.raises(dquob.Error):
                out.publish(form(builder.Output()[:9]))
        with pytest.raises(TypeError, match="not int"):
            out.publish(7)
    assert [generated.Sample.GetRootAs(event.buffer).X() for event in events] == [7, 7, 7]


def test_the_envelope_and_progress_arrive(node):
    marks = []
    with node.advertise("a", {"x": int}, own_clock=True, producer="probe") as out:
        events = node.subscribe("SELECT * FROM a", on_progress=marks.append)
        out.publish({"x": 1}, time=dt.datetime(2013, 1, 1), step=7)
        out.advance(step=9)
        out.publish({"x": 2}, time=5, step=9)
    first, second = (pickle.loads(pickle.dumps(event)) for event in events)
    assert (first.time, first.step, first.source) == (np.datetime64("2013-01-01"), 7, "probe")
    assert (second.time_ns, second.sequence, second.late_time) == (5, 1, True)
    assert first.epoch == second.epoch and not first.late_time and not second.late_step
    assert marks[-1].step == 9


def test_parameters_change_between_events(source, node):
    with source.advertise("a", {"x": int}) as out:
        sql = "SELECT * FROM a WHERE x > $least AND _time > $since"
        values = {"least": 2, "since": dt.date(2000, 1, 1)}
        events = node.subscribe(source.endpoints, sql, parameters=values, placement="source")
        publish(out, [1, 3])
        events.set_parameters(least=0)
        with pytest.raises(dquob.InvalidArgumentError):
            events.set_parameters({"least": "0 OR 1=1"})
        with pytest.raises(dquob.InvalidArgumentError, match=r"\$least is a list"):
            events.set_parameters(least=[1])
        with pytest.raises(TypeError, match=r"\$least cannot be a dict"):
            events.set_parameters(least={1: 2})
        publish(out, [0, 1])
    assert xs(events) == [3, 1]


@pytest.mark.parametrize(
    "ids",
    [
        [1, "3", None],
        (1, 3.0),
        {3, np.int8(1)},
        range(1, 4, 2),
        np.array([1, 3], np.uint16),
        np.ma.array([1, 2, 3], mask=[False, True, False]),
    ],
)
def test_a_parameter_may_be_a_list(source, node, ids):
    with source.advertise("a", {"x": int}) as out:
        sql = "SELECT * FROM a WHERE x IN $ids"
        events = node.subscribe(source.endpoints, sql, parameters={"ids": ids}, placement="source")
        publish(out, range(5))
        with pytest.raises(TypeError, match=r"\$ids\[1\] cannot be a list"):
            events.set_parameters(ids=[1, [2]])
        with pytest.raises(ValueError, match="2 dimensions"):
            events.set_parameters(ids=np.eye(2))
        with pytest.raises(dquob.InvalidArgumentError, match="IN needs a list"):
            events.set_parameters(ids="1,2")
        events.set_parameters(ids=[])
        publish(out, range(5))
        events.set_parameters(ids=np.array([4]))
        publish(out, range(5))
    assert xs(events) == [1, 3, 4]


def test_a_list_may_hold_times(node):
    days = np.array(["2020-01-02", "NaT"], "datetime64[D]")
    with node.advertise("a", {"x": int, "t": dt.datetime}) as out:
        events = node.subscribe("SELECT * FROM a WHERE t IN $days", parameters={"days": days})
        for day in (1, 2, 3):
            out.publish({"x": day, "t": dt.datetime(2020, 1, day)})
    assert xs(events) == [2]


def lossy(node, **options):
    with node.advertise("a", {"x": int}) as out:
        events = node.subscribe("SELECT * FROM a", on_slow="latest", **options)
        publish(out, range(5))
    return events


def test_a_result_has_its_axes_and_a_mismatch_only_warns(node):
    grid = np.arange(6.0).reshape(2, 3)
    out = node.advertise("a", {"x": grid, "y": grid})
    events = node.subscribe("SELECT transpose(x) + y AS z FROM a")
    out.publish({"x": grid, "y": grid.T})
    out.publish({"x": grid, "y": grid})
    out.close()
    with pytest.warns(dquob.GapWarning, match=r"\[3, 2\] and \[2, 3\]"):
        first, second = events
    assert list(first) == ["z"] and first["z"].tolist() == (2 * grid.T).tolist()
    assert second["z"] is None


def test_a_gap_raises_and_the_stream_goes_on(node):
    events = lossy(node)
    with pytest.raises(dquob.GapError, match="4") as caught:
        list(events)
    gap = pickle.loads(pickle.dumps(caught.value)).gap
    assert (gap.reason, gap.count) == ("superseded", 4)
    assert xs(events) == [4]


def test_a_gap_that_reads_like_an_earlier_one_warns_too(node):
    out = node.advertise("a", {"x": int})
    events = node.subscribe("SELECT * FROM a", on_slow="latest", on_gap="warn")
    with warnings.catch_warnings(record=True) as warned:
        warnings.simplefilter("default")
        for _ in range(3):
            publish(out, [1, 2])
            next(events)
    assert [warning.category for warning in warned] == [dquob.GapWarning] * 3


@pytest.mark.parametrize(
    ("duration", "nanoseconds"),
    [
        (dt.timedelta(days=40_000, microseconds=1), 40_000 * 86_400 * 10**9 + 1000),
        (dt.timedelta(milliseconds=-20), -20 * 10**6),
        (np.timedelta64(3, "ns"), 3),
        (np.timedelta64(2, "h"), 7200 * 10**9),
    ],
)
def test_a_parameter_may_be_a_duration(node, duration, nanoseconds):
    with node.advertise("a", {"t": dt.datetime}) as out:
        events = node.subscribe("SELECT t + $d AS t FROM a", parameters={"d": duration})
        for unfit in (np.timedelta64(1, "M"), np.timedelta64(10**6, "D"), dt.timedelta.max):
            with pytest.raises(ValueError):
                events.set_parameters(d=unfit)
        out.publish({"t": 0})
    assert next(events)["t"] == np.datetime64(nanoseconds, "ns")


def test_new_values_for_a_finished_producer_are_refused_and_cost_no_event(source, node):
    out = source.advertise("a", {"x": int})
    sql = "SELECT * FROM a WHERE x > $least"
    events = node.subscribe(source.endpoints, sql, parameters={"least": 0}, placement="source")
    publish(out, [1, 2])
    source.close()
    with pytest.raises((dquob.UnavailableError, dquob.FailedPreconditionError)):
        events.set_parameters(least=5)
    assert xs(events) == [1, 2]


def test_a_step_is_never_rounded_and_a_time_is_never_a_duration(node):
    out = node.advertise("a", {"x": int})
    for stamp in ({"step": np.float32(1.5)}, {"step": 1.5}, {"time": np.timedelta64(1, "ns")}):
        with pytest.raises(TypeError, match=r"as an integer|must be a datetime"):
            out.publish({"x": 1}, **stamp)
        with pytest.raises(TypeError, match=r"as an integer|must be a datetime"):
            out.advance(**stamp)


def test_a_gap_can_warn_or_call_but_not_be_ignored(node):
    with pytest.warns(dquob.GapWarning) as warned:
        assert xs(lossy(node, on_gap="warn")) == [4]
    assert warned[0].filename == __file__
    gaps = []
    assert xs(lossy(node, on_gap=gaps.append)) == [4] and gaps[0].count == 4
    for choice in ("ignore", None):
        with pytest.raises(ValueError, match="on_gap"):
            node.subscribe("SELECT * FROM a", on_gap=choice)


@pytest.mark.parametrize("inner_block", [True, False])
def test_an_exception_in_a_with_block_reaches_the_subscriber(node, inner_block):
    with pytest.raises(ZeroDivisionError), dquob.Node(ANY_PORT) as source:
        out = source.advertise("a", {"x": int})
        events = node.subscribe(source.endpoints, "SELECT * FROM a")
        reader = ThreadPoolExecutor(1).submit(list, events)
        if inner_block:
            with pytest.raises(ZeroDivisionError), out:
                _ = 1 / 0
            reader.exception(PATIENCE)
        _ = 1 / 0
    with pytest.raises(dquob.AbortedError, match="ZeroDivisionError: division by zero"):
        reader.result(PATIENCE)


def test_closing_a_node_completes_its_streams_but_dropping_a_publisher_does_not(node):
    with dquob.Node(ANY_PORT) as source:
        kept, dropped = (source.advertise(name, {"x": int}) for name in "ab")
        a, b = (node.subscribe(source.endpoints, f"SELECT * FROM {name}") for name in "ab")
        publish(kept, [1])
        del dropped
    assert xs(a) == [1]
    with pytest.raises(ConnectionError, match="without closing"):
        list(b)
    source.close()
    with pytest.raises(dquob.CancelledError, match="stopped"):
        source.subscribe("SELECT * FROM a")
    with pytest.raises(dquob.Error, match="closed"):
        publish(kept, [2])


def test_errors_carry_the_whole_message(node):
    out = node.advertise("a", {"level": int})
    with pytest.raises(ValueError, match=r"(?s)query:1:8: .*did you mean 'level'.*\^\^\^\^"):
        node.subscribe("SELECT levl FROM a")
    with pytest.raises(dquob.NotFoundError, match="nothing"):
        node.subscribe("SELECT * FROM nothing", timeout=0)
    with pytest.raises(dquob.AlreadyExistsError):
        node.advertise("a", out.schema)
    with pytest.raises(ValueError, match="choose from auto, source, relay, sink"):
        node.subscribe("SELECT * FROM a", placement="here")
    with pytest.raises(TypeError, match="workers cannot be -1"):
        dquob.Node(workers=-1)


def test_errors_name_keywords_and_not_flags():
    with pytest.raises(ValueError, match=r"give `key` and `allow`, or .* `insecure=True`$"):
        dquob.Node("tcp://0.0.0.0:*")
    with dquob.Node(limits={"event_bytes": 64}) as small:
        out = small.advertise("a", {"s": str})
        with pytest.raises(dquob.ResourceExhaustedError, match=r'`limits\["event_bytes"\]`$'):
            out.publish({"s": "x" * 100})


def test_a_missing_time_is_null_however_it_is_picked(node):
    times = np.array(["2024-01-01", "NaT"], "M8[ns]")
    event = {
        "v": times,
        "s": np.array([(time, 1.0) for time in times], [("t", "M8[ns]"), ("x", "f8")]),
    }
    with node.advertise("a", event) as out:
        picks = [
            node.subscribe(f"SELECT {path} AS t FROM a") for path in ("v[1]", "v[-1]", "s[1].t")
        ]
        out.publish(event)
    assert [next(pick)["t"] for pick in picks] == [None] * 3


def test_a_replaced_view_tells_new_readers_that_dates_are_now_times(node):
    out = node.advertise("a", {"t": np.datetime64})
    for column in ("t::DATE", "date_trunc('hour', t)"):
        node.deploy(f"CREATE OR REPLACE VIEW v AS SELECT {column} AS d FROM a")
    texts = node.subscribe("SELECT d || '' AS s FROM v")
    out.publish({"t": np.datetime64("2024-01-01T00:30")})
    assert next(texts)["s"] == "2024-01-01 00:00:00"


def test_timeouts_change_nothing(node):
    out = node.advertise("a", {"x": int}, allow_blocking=True)
    with pytest.raises(TimeoutError):
        out.wait_for_subscribers(timeout=np.timedelta64(10**7, "ns"))
    events = node.subscribe("SELECT * FROM a", queue_bytes=1)
    node.wait_for_subscribers(1)
    with pytest.raises(TimeoutError, match="no event"):
        events.receive(dt.timedelta(milliseconds=60))
    out.publish({"x": 1})
    with pytest.raises(TimeoutError):
        out.publish({"x": 2}, timeout=0.06)
    assert events.receive(0)["x"] == 1
    out.publish({"x": 3})
    assert events.receive()["x"] == 3


def test_waiting_releases_the_gil(source, node):
    """With no forced switches, a call that waited with the GIL would starve the other side."""
    interval = sys.getswitchinterval()
    sys.setswitchinterval(10 * PATIENCE)

    def produce():
        with source.advertise("a", {"x": int}, allow_blocking=True) as out:
            out.wait_for_subscribers(timeout=PATIENCE)
            for x in range(100):
                out.publish({"x": x}, timeout=PATIENCE)

    try:
        with ThreadPoolExecutor(1) as pool:
            produced = pool.submit(produce)
            events = node.subscribe(
                source.endpoints, "SELECT * FROM a", queue_bytes=1, timeout=PATIENCE
            )
            got = xs(iter(lambda: events.receive(PATIENCE), None))
            produced.result()
    finally:
        sys.setswitchinterval(interval)
    assert got == list(range(100))


def test_threads_share_a_subscription_and_close_ends_their_loops(node):
    out = node.advertise("a", {"x": int}, allow_blocking=True)
    shared = node.subscribe("SELECT * FROM a")
    with ThreadPoolExecutor(4) as pool, node.subscribe("SELECT * FROM a WHERE x < 0") as silent:
        readers = [pool.submit(xs, shared) for _ in range(3)]
        waiter = pool.submit(xs, silent)
        publish(out, range(2000))
        silent.close()
        assert waiter.result(PATIENCE) == []
        out.close()
        assert sorted(x for reader in readers for x in reader.result(PATIENCE)) == list(range(2000))


def test_rules_are_deployed_and_steered_from_another_node(source, node):
    [endpoint] = source.endpoints
    out = source.advertise("a", {"x": int})
    text = "CREATE RULE big IF SELECT * FROM a WHERE x > $n"
    [rule] = node.deploy(text, endpoint=endpoint, parameters={"n": 5})
    events = node.subscribe(endpoint, "SELECT * FROM big")
    publish(out, [1, 6])
    rule.disable()
    publish(out, [7])
    rule.enable()
    node.find_rule("big", endpoint=endpoint).replace("SELECT * FROM a WHERE x < 3")
    publish(out, [8, 2])
    assert rule.name == "big" and "x < 3" in rule.explain()
    assert [next(events)["x"], next(events)["x"]] == [6, 2]
    rule.remove()
    with pytest.raises(dquob.Error, match="big"):
        next(events)


def test_a_follower_reads_the_next_run(source, node):
    out = source.advertise("a", {"x": int})
    events = node.subscribe(source.endpoints[0], "SELECT sum(x) AS x FROM a", follow=True)
    publish(out, [1, 2])
    out.close()
    assert events.receive(PATIENCE)["x"] == 3
    with source.advertise("a", {"x": int}) as again:
        publish(again, [4])
    assert events.receive(PATIENCE)["x"] == 4


def test_independent_statements_start_with_their_own_channels(node):
    out = node.advertise("a", {"x": int})
    text = "CREATE VIEW of_a AS SELECT * FROM a; CREATE VIEW of_b AS SELECT * FROM b"
    with pytest.raises(dquob.Error, match="'b'"):
        node.deploy(text, timeout=0)
    rules = node.deploy(text, independent=True, timeout=0)
    assert [rule.name for rule in rules] == ["of_a", "of_b"]
    of_a = node.subscribe("SELECT * FROM of_a")
    publish(out, [1])
    assert of_a.receive(PATIENCE)["x"] == 1
    later = node.advertise("b", {"x": int})
    of_b = node.subscribe("SELECT * FROM of_b", timeout=PATIENCE)
    publish(later, [2])
    assert of_b.receive(PATIENCE)["x"] == 2


def test_a_gap_can_have_every_reason_that_the_library_gives():
    header = (ROOT / "include" / "dquob" / "item.h").read_text()
    names = re.findall(r"^ +k(\w+),", header.partition("enum class Reason")[2], re.MULTILINE)
    reasons = [re.sub(r"\B[A-Z]", r"_\g<0>", name).lower() for name in names]
    assert list(typing.get_args(typing.get_type_hints(dquob.Gap)["reason"])) == reasons


def test_a_hub_hosts_a_channel_and_a_relay_reports_it(source, node):
    out = node.advertise("a", {"x": int}, to=source.endpoints[0], retain=True)
    with dquob.Node(upstreams=source.endpoints) as relay:
        events = relay.subscribe("SELECT * FROM a")
        publish(out, [1])
        assert next(events)["x"] == 1
        assert "digraph" in relay.explain("SELECT x FROM a WHERE x > 1", dot=True)
    info = node.channels(source.endpoints[0])[0]
    assert (info.name, info.schema, info.is_rule) == ("a", out.schema, False)
    stats = node.stats(source.endpoints[0])
    [channel] = [channel for channel in stats["channels"] if channel["name"] == "a"]
    assert stats["name"] == "source" and channel["counters"]["events_in"] == 1


def test_stats_have_every_member_of_the_cpp_structs():
    header = (ROOT / "include" / "dquob" / "report.h").read_text().partition("struct Plan")[0]
    lines = [
        line.partition(";")[0].partition(" =")[0] for line in header.splitlines() if ";" in line
    ]
    members = {line.split()[-1] for line in lines if line.startswith("  ") and "//" not in line}
    bound = (ROOT / "python" / "native" / "reports.cc").read_text()
    assert "miss_probability" in members
    assert {member for member in members if f"DQUOB_REPORT({member})" not in bound} == set()


def test_keys_and_roles_decide_who_may_do_what(tmp_path):
    server, reader, stranger = (dquob.KeyPair.generate() for _ in range(3))
    reader.save(tmp_path / "reader")
    assert dquob.PublicKey.parse(str(reader.public_key)) == reader.public_key != server.public_key
    with dquob.Node(ANY_PORT, key=server, allow={"subscribe": tmp_path / "reader.pub"}) as source:
        [endpoint] = source.endpoints
        out = source.advertise("a", {"x": int}, retain=True)
        publish(out, [1])
        with dquob.Node(key=tmp_path / "reader.key", server_key=server.public_key) as client:
            assert next(client.subscribe(endpoint, "SELECT * FROM a"))["x"] == 1
            with pytest.raises(dquob.PermissionDeniedError):
                client.deploy("CREATE VIEW v AS SELECT * FROM a", endpoint=endpoint)
        client = dquob.Node(key=stranger, server_key={endpoint: server.public_key})
        with client, pytest.raises(dquob.UnauthenticatedError):
            client.subscribe(endpoint, "SELECT * FROM a")
    with pytest.raises(ValueError, match="choose from subscribe, publish, admin"):
        dquob.Node(ANY_PORT, key=server, allow={"reader": [reader.public_key]})
    with pytest.raises(ValueError, match="names no key"):
        dquob.Node(ANY_PORT, key=server, allow={"admin": []})


def test_a_key_is_limited_to_some_names_and_changed_while_the_node_runs(tmp_path):
    server, reader = dquob.KeyPair.generate(), dquob.KeyPair.generate()
    reader.save(tmp_path / "reader")
    source = dquob.Node(ANY_PORT, key=server, allow={"subscribe:a,x*": tmp_path})
    with source, dquob.Node(key=reader, server_key=server.public_key) as client:
        [endpoint] = source.endpoints
        outs = [source.advertise(name, {"x": int}) for name in "ab"]

        def listed():
            return [one.name for one in client.channels(endpoint) if "." not in one.name]

        assert listed() == ["a"]
        events = client.subscribe(endpoint, "SELECT * FROM a")
        source.set_allowed({"subscribe:b": reader.public_key, "subscribe:a": [tmp_path]})
        assert listed() == ["a", "b"]
        (tmp_path / "reader.pub").unlink()
        source.reload_keys()
        publish(outs[0], [1])
        with pytest.raises(dquob.PermissionDeniedError, match="withdrawn"):
            next(events)
        assert listed() == ["b"]
        with pytest.raises(ValueError, match="cannot be empty"):
            source.set_allowed({"subscribe:": reader.public_key})


def test_the_memory_cannot_be_zero():
    dquob.Node(memory=2**20).close()
    with pytest.raises(ValueError, match="memory"):
        dquob.Node(memory=0)


def test_limits_are_set_by_name():
    with dquob.Node(limits={"event_bytes": 1000}) as node:
        out = node.advertise("a", {"v": [float]})
        with pytest.raises(dquob.ResourceExhaustedError, match="event_bytes"):
            out.publish({"v": np.zeros(1000)})
    with pytest.raises(ValueError, match=r"no limit 'events'.*event_bytes"):
        dquob.Node(limits={"events": 1})


def test_dates_count_days_and_a_masked_time_is_missing(node):
    times = np.array(["2020-01-01T00", "2020-01-09T00", "2020-01-03T00"], "datetime64[h]")
    event = {
        "due": dt.date(2020, 3, 1),
        "paid": np.datetime64("2020-03-04"),
        "seen": np.ma.array(times, mask=[False, True, False]),
    }
    publisher = node.advertise("bills", event)
    results = node.subscribe("SELECT paid - due AS late, array_mean(seen) AS mean FROM bills")
    publisher.publish(event)
    publisher.close()
    assert [(r["late"], r["mean"]) for r in results] == [(3, np.datetime64("2020-01-02"))]
