"""Recording to MCAP, reading the file, and replaying it."""

import os

import numpy as np
import pytest

import dquob
from conftest import ROOT, finish


def record(node, path, count=6, **options):
    """Two topics, whose events alternate in time."""
    with dquob.Recorder(path, **options) as recorder:
        for first, name in enumerate(["even", "odd"]):
            with node.advertise(name, {"v": np.zeros((1, 1))}, own_clock=True, producer="p") as out:
                events = node.subscribe(f"SELECT * FROM {name}", record=recorder, topic=name)
                for n in range(first, count, 2):
                    out.publish({"v": np.full((2, 2), n)}, time=n * 10**6, step=n)
            assert len(list(events)) == count // 2 and events.receive() is None
    return path


def test_what_is_read_is_recorded_and_reads_back_merged(node, tmp_path):
    path = record(node, tmp_path / "a.mcap")
    with dquob.Recording(path) as recording:
        assert list(recording.topics) == ["even", "odd"] and not recording.unreadable
        items = list(recording)
    assert [(topic, event.step) for topic, event in items] == [
        (["even", "odd"][n % 2], n) for n in range(6)
    ]
    assert items[5][1]["v"].tolist() == [[5, 5], [5, 5]] and items[5][1].source == "p"
    part = dquob.Recording(path, topics="odd", since=np.datetime64(2, "ms"), until=5 * 10**6)
    assert [event.step for _, event in part] == [3]
    with pytest.raises(dquob.AlreadyExistsError):
        dquob.Recorder(path)
    with pytest.raises(dquob.Error, match="none"):
        dquob.Recording(path, topics=["none"])


def test_a_replay_feeds_a_join(node, tmp_path):
    path = record(node, tmp_path / "a.mcap")
    with dquob.Node() as player:
        replay = player.replay(path, speed=1)
        pairs = player.subscribe(
            "SELECT e._step AS n FROM even e, odd o WHERE o._step = e._step + 1"
        )
        replay.run()
        assert [pair["n"] for pair in pairs] == [0, 2, 4] and replay.skipped == []


def test_a_slow_replay_times_out_and_fails_its_channels_when_dropped(node, tmp_path):
    replay = node.replay(record(node, tmp_path / "a.mcap"), topics="even", rate=1e-6)
    events = node.subscribe("SELECT * FROM even")
    with pytest.raises(TimeoutError):
        replay.run(timeout=0.06)
    del replay
    with pytest.raises(dquob.Error):
        list(events)


def test_gaps_and_failures_are_recorded(node, tmp_path):
    out = node.advertise("a", {"x": int})
    with pytest.raises(ZeroDivisionError), dquob.Recorder(tmp_path / "a.mcap") as recorder:
        events = node.subscribe("SELECT * FROM a", on_slow="latest", on_gap=id, record=recorder)
        for x in range(3):
            out.publish({"x": x})
        _ = next(events)["x"] / 0
    recording = dquob.Recording(tmp_path / "a.mcap")
    with pytest.raises(dquob.GapError):
        next(recording)
    assert next(recording) == ("results", {"x": 2})
    with pytest.raises(dquob.Error, match="ZeroDivisionError"):
        next(recording)
    assert list(recording) == []


def test_a_file_that_was_cut_gives_a_gap_and_a_warning(node, tmp_path, caplog):
    path = record(node, tmp_path / "a.mcap", 200, chunk_bytes=1000, compress=False)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 3])
    gaps = []
    events = list(dquob.Recording(path, topics="even", on_gap=gaps.append))
    assert 0 < len(events) < 100 and gaps and caplog.records


def test_a_topic_in_another_encoding_is_explained(caplog):
    path = ROOT.parent / "shared" / "data" / "mcap" / "ros2-talker-zstd.mcap"
    if not path.exists():
        pytest.skip("no recording from ROS")
    assert "cdr" in next(iter(dquob.Recording(path).unreadable.values()))
    assert "cdr" in caplog.text


def test_ctrl_c_ends_a_wait_for_a_silent_pipe(node, tmp_path, script):
    whole = record(node, tmp_path / "a.mcap", 200, chunk_bytes=1000, compress=False).read_bytes()
    os.mkfifo(tmp_path / "pipe")
    child = script(
        """
        signal.signal(signal.SIGINT, signal.default_int_handler)
        try:
            recording = dquob.Recording(sys.argv[1], topics="even")
            next(recording)
            threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGINT]).start()
            list(recording)
        except KeyboardInterrupt:
            print("interrupted")
        """,
        tmp_path / "pipe",
    )
    with (tmp_path / "pipe").open("wb", buffering=0) as pipe:
        pipe.write(whole[: len(whole) // 3])
        assert finish(child) == (0, "interrupted\n", "")
