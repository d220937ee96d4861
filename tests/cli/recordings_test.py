"""record, replay, and recordings as inputs."""

import os
import random
import shutil
import signal
import subprocess
from pathlib import Path

from rig import TOOL, ToolTest

FIXTURE = Path(__file__).resolve().parents[1] / "mcap" / "data" / "version-1.mcap"
ENVELOPES = "SELECT n, _time AS t, _step AS step, _seq AS seq, _source AS source FROM ns"


class RecordingsTest(ToolTest):
    def record(self, endpoint, sql, *more, out="r.mcap", under=()):
        args = "record", "--from", endpoint, "-e", sql, "--out", out, "--timeout", "inf", *more
        return self.start_program(*under, TOOL, *args)

    def record_numbers(self, count, *more):
        _, endpoint = self.listen("pub", self.numbers(count), "--time", "n")
        self.record(endpoint, "SELECT * FROM ns", *more).finish()

    def read(self, channel, *more, code=0):
        sql = f"SELECT * FROM {channel}"
        return self.tool("run", f"{channel}=r.mcap", "-e", sql, *more, code=code)

    def await_recorded(self, count):
        """Reads the recording of `feed`, while it is being written, until it has that many."""
        for _ in range(2000):
            reader = self.start("run", "feed=r.mcap", "-e", "SELECT * FROM feed")
            lines = reader.child.stdout.readlines()
            reader.stop()
            if len(lines) == count:
                return
        self.fail("the events did not reach the file")

    def test_envelopes_come_back_through_run_pub_replay_and_a_hub(self):
        _, endpoint = self.listen("pub", self.numbers(200), "--step", "n * 3", "--wait", 2)
        live = self.subscribe(endpoint, ENVELOPES)
        self.record(endpoint, "SELECT * FROM ns", "--summary", "s.json").finish()
        wanted = live.finish().events()
        self.assertEqual((len(wanted), self.read_json("s.json")["received"]), (200, 200))

        self.assertEqual(self.tool("run", "ns=r.mcap", "-e", ENVELOPES).events(), wanted)
        for command in (("pub", "ns=r.mcap"), ("replay", "r.mcap", "--speed", 1000)):
            source, endpoint = self.listen(*command)
            self.assertEqual(self.subscribe(endpoint, ENVELOPES).finish().events(), wanted)
            source.finish()
        _, hub = self.listen("serve")
        self.tool("replay", "r.mcap", "--to", hub, "--retain")
        last = self.subscribe(hub, ENVELOPES, "--count", 1)
        self.assertEqual(last.finish().events(), wanted[-1:])

    def test_a_replayed_join_gives_the_live_answer(self):
        rng = random.Random(2)
        inputs = [
            self.events_file(
                name, ({"t": 3 * n + rng.randrange(9), "k": n % 4} for n in range(300))
            )
            for name in "ab"
        ]
        times = "--time", "a=t", "--time", "b=t"
        sql = "SELECT a.t, b.t AS u FROM a LEFT JOIN b ON a.k = b.k AND abs(a.t - b.t) < 5"
        _, endpoint = self.listen("pub", *inputs, *times)
        wanted = self.subscribe(endpoint, sql).finish().events()
        self.assertGreater(len(wanted), 200)

        _, endpoint = self.listen("pub", *inputs, *times)
        self.record(endpoint, "SELECT * FROM a; SELECT * FROM b").finish()
        _, endpoint = self.listen("replay", "r.mcap")
        self.assertCountEqual(self.subscribe(endpoint, sql).finish().events(), wanted)
        self.assertCountEqual(self.tool("run", "a=r.mcap", "b=r.mcap", "-e", sql).events(), wanted)

    def test_each_statement_that_no_other_reads_is_a_topic(self):
        _, endpoint = self.listen("pub", self.numbers(10))
        sql = """CREATE VIEW low AS SELECT * FROM even WHERE n < $top;
                 CREATE VIEW even AS SELECT * FROM ns WHERE n % 2 = 0;
                 SELECT * FROM ns WHERE n > 7; -- the last
                 SELECT count(*) AS n FROM even"""
        self.record(endpoint, sql, "--param", "top=5", "--topic", "/sum/all").finish()
        self.assertEqual(self.read("low").column("n"), [0, 2, 4])
        self.assertEqual(self.read("ns").column("n"), [8, 9])
        self.assertEqual(self.read("x", "--topic", "x=sum/all").column("n"), [5])
        self.assertIn("among 'low', 'ns', 'sum/all'", self.read("even", code=2).err)

    def test_a_refused_query_leaves_no_file_and_an_existing_one_is_kept(self):
        _, endpoint = self.listen("pub", self.numbers(3))
        refused = self.record(endpoint, "SELECT n FROM ns;\nSELECT m FROM ns", "--topic", "x")
        self.assertIn("query:2:8", refused.finish(2).err)
        self.assertIn(
            "two statements", self.record(endpoint, "SELECT 1 FROM ns;" * 2).finish(2).err
        )
        self.assertFalse((self.folder / "r.mcap").exists())
        self.record(endpoint, "SELECT * FROM ns", out="absent/r.mcap").finish(1)
        self.write("r.mcap", "precious")
        self.assertIn("--overwrite", self.record(endpoint, "SELECT * FROM ns").finish(2).err)
        self.record(endpoint, "SELECT m FROM ns", "--overwrite").finish(2)
        self.record(endpoint, "SELECT * FROM ns", "--overwrite", "--summary", "r.mcap").finish(2)
        two = "SELECT * FROM ns; CREATE VIEW v AS SELECT n FROM ns"
        for topic in ("", "/", "a\tb", "/ns"):
            self.record(endpoint, two, "--overwrite", "--topic", topic).finish(2)
        self.assertEqual((self.folder / "r.mcap").read_text(), "precious")
        self.record(endpoint, "SELECT * FROM ns", "--overwrite", "--count", 2).finish()
        self.assertEqual(self.read("ns").column("n"), [0, 1])

    def test_a_slow_stream_outlasts_kill_9(self):
        source, endpoint = self.listen("pub", *self.live_feed())
        recorder = self.record(endpoint, "SELECT * FROM feed", "--flush", "20ms")
        for n in range(3):
            source.feed({"n": n})
            self.await_recorded(n + 1)
        recorder.child.kill()
        recorder.finish(-signal.SIGKILL)
        reader = self.read("feed", code=3)
        self.assertEqual(reader.column("n"), [0, 1, 2])
        self.assertIn("r.mcap: the recording is cut short", reader.err)
        for command in (("replay", "r.mcap"), ("pub", "feed=r.mcap")):
            replay, endpoint = self.listen(*command)
            reader = self.subscribe(endpoint, "SELECT count(*) AS n FROM feed").finish(3)
            self.assertEqual(reader.column("n"), [3])
            self.assertIn("cut short", reader.err)
            self.assertIn("cut short", replay.finish(3).err)

    def test_a_signal_ends_the_recording_well(self):
        for number in (signal.SIGINT, signal.SIGTERM):
            source, endpoint = self.listen("pub", *self.live_feed())
            recorder = self.record(endpoint, "SELECT * FROM feed", "--flush", "20ms")
            source.feed({"n": 7})
            self.await_recorded(1)
            recorder.child.send_signal(number)
            recorder.finish()
            reader = self.read("feed")
            self.assertEqual((reader.column("n"), reader.err), ([7], ""))
            os.remove(self.folder / "r.mcap")

    def test_a_producer_that_fails_does_so_again(self):
        source, endpoint = self.listen("pub", *self.live_feed())
        recorder = self.record(endpoint, "SELECT * FROM feed")
        source.send('{"n": 1}\n{"n": "one"}\n')
        self.assertIn("stdin:2", recorder.finish(1).err)
        reader = self.read("feed", code=1)
        self.assertEqual(reader.column("n"), [1])
        self.assertIn("stdin:2", reader.err)

    def check_running_out_of_room(self, under, out, said):
        _, endpoint = self.listen("pub", self.numbers(5000))
        small = "--chunk-size", "2KiB", "--compression", "none"
        recorder = self.record(endpoint, "SELECT * FROM ns", *small, out=out, under=under)
        self.assertRegex(recorder.finish(1).err, f"cannot write .*{said}.*last whole chunk")
        reader = self.read("ns", code=3)
        self.assertIn("cut short", reader.err)
        self.assertGreater(len(reader.events()), 100)
        self.assertEqual(reader.column("n"), list(range(len(reader.events()))))

    def test_a_full_disk(self):
        # A file system of its own, which only this process sees.
        os.mkdir(self.folder / "disk")
        shell, mount = ("unshare", "-rm", "sh", "-c"), "mount -t tmpfs -o size=64k none disk"
        if not shutil.which("unshare") or self.start_program(*shell, mount).child.wait() != 0:
            self.skipTest("this system does not let a test mount a small file system")
        script = f'{mount}; "$@"; code=$?; cp disk/r.mcap .; exit $code'
        self.check_running_out_of_room((*shell, script, "sh"), "disk/r.mcap", "No space left")

    def test_a_limit_on_the_size_of_files(self):
        under = "sh", "-c", 'ulimit -f 128; exec "$@"', "sh"
        self.check_running_out_of_room(under, "r.mcap", "File too large")

    def test_a_device_with_no_room_at_all(self):
        _, endpoint = self.listen("pub", self.numbers(1))
        recorder = self.record(endpoint, "SELECT * FROM ns", out="/dev/full")
        self.assertIn("No space left", recorder.finish(1).err)

    def test_through_a_pipe(self):
        _, endpoint = self.listen("pub", self.numbers(100))
        recorder = self.record(endpoint, "SELECT * FROM ns", out="-")
        query = "run", "ns=-", "-e", "SELECT * FROM ns"
        reader = self.start(*query, "--input-format", "mcap", stdin=recorder.child.stdout)
        self.assertEqual(reader.finish().column("n"), list(range(100)))
        recorder.finish()

        self.record_numbers(2)
        with open(self.folder / "r.mcap", "rb") as file:
            self.assertEqual(self.start(*query, stdin=file).finish().column("n"), [0, 1])
        cat = self.start_program("cat", "r.mcap", stdin=subprocess.DEVNULL)
        self.assertIn("--input-format", self.start(*query, stdin=cat.child.stdout).finish(2).err)

    def test_a_time_range_has_only_its_own_gaps(self):
        air = "run", f"air={FIXTURE}", "-e", "SELECT frame FROM air"
        self.assertEqual(self.tool(*air, code=3).column("frame"), [10, 10, 12, 14, 13, 16])
        early = self.tool(*air, "--until", "2024-05-01T12:00:00.2Z")
        self.assertEqual(early.column("frame"), [10, 10])
        _, endpoint = self.listen("replay", FIXTURE, "--since", "2024-05-01 12:00:00.7")
        self.assertEqual(self.subscribe(endpoint, air[-1]).finish().column("frame"), [16])

    def test_time_and_step_can_be_declared_afresh(self):
        self.record_numbers(6)
        sql = "SELECT sum(n) AS total, min(_step) AS step FROM ns GROUP BY TUMBLE(30ns)"
        again = "--time", "(5 - n) * 10", "--step", "n + 100"
        self.assertEqual(
            self.tool("run", "ns=r.mcap", "-e", sql, *again).events(),
            [{"total": 12, "step": 103}, {"total": 3, "step": 100}],
        )

    def test_ls_lists_the_topics(self):
        listed = self.tool("ls", FIXTURE).out
        for said in ("air: 6 events", "notes: 2 events", "quiet: 0 events", "ppb"):
            self.assertIn(said, listed)
        self.assertIn("00:00:00Z or earlier to 2024-05-01T12:00:00.8Z", listed)
        self.assertEqual(self.tool("ls", FIXTURE, "--json").column("events"), [6, 2, 3, 0])

    def test_ls_says_what_is_left_of_a_cut_recording(self):
        self.record_numbers(100, "--chunk-size", 1000)
        os.truncate(self.folder / "r.mcap", (self.folder / "r.mcap").stat().st_size // 2)
        kept = self.read("ns", code=3).column("n")
        listed = self.tool("ls", "r.mcap", code=3)
        self.assertIn("cut short", listed.err)
        self.assertIn(f"ns: {len(kept)} events", listed.out)
        self.assertIn("from 1970-01-01T00:00:00Z to ", listed.out)

    def test_a_time_range_with_no_event_is_spelt_out(self):
        air = "run", f"air={FIXTURE}", "-e", "SELECT frame FROM air"
        said = self.tool(*air, "--until", 171456480).err
        self.assertIn("no event of 'air' is in the time range up to 1970-01-01T00:00:00.17", said)

    def test_each_mistake_is_named(self):
        run = "run", f"air={FIXTURE}", "-e", "SELECT * FROM air"
        ns = "run", self.numbers(1), "-e", "SELECT * FROM ns"
        listen = "--listen", "ipc://node"
        for said, args in [
            ("--out FILE", ("record", "--from", "ipc://node", "-e", "SELECT * FROM ns")),
            ("64MiB", ("record", "--out", "r.mcap", "--chunk-size", "1GiB")),
            ("FILE.mcap", ("replay", *listen)),
            ("--listen EP", ("replay", FIXTURE)),
            ("not an MCAP", ("replay", "ns.jsonl", *listen)),
            ("did you mean 'notes'", ("replay", FIXTURE, "--topic", "note", *listen)),
            ("own schema", (*run, "--delimiter", "tab")),
            ("--since", (*run, "--since", "noon")),
            ("range is empty", (*run, "--since", 2, "--until", 1)),
            ("only for a recording", (*ns, "--since", 2)),
        ]:
            with self.subTest(args=args):
                self.assertIn(said, self.refusal(*args))
