"""Publishing to and subscribing from one server."""

import base64
import itertools
import signal
import struct

from nats_rig import NatsTest

EVERYTHING = "SELECT *, _time AS t, _step AS s, _seq AS q FROM ns"


class StoredTest(NatsTest):
    def setUp(self):
        super().setUp()
        self.serve_nats()


class TransportTest(StoredTest):
    def test_events_keep_their_envelopes_across_a_crash_of_the_server(self):
        clocks = self.numbers(3000), "--time", "ns=n*1000", "--step", "ns=n//7"
        self.store(*clocks, "--name", "origin")
        self.server.kill()
        self.server.start()
        wanted = self.tool("run", *clocks, "-e", EVERYTHING).events()
        self.assertEqual(self.read(EVERYTHING).events(), wanted)
        source = self.read("SELECT _source AS who FROM NS WHERE n = 5")
        self.assertEqual(source.column("who"), ["origin"])

    def test_a_stored_channel_can_be_recorded_and_a_recording_stored(self):
        self.store(self.numbers(50), "--time", "ns=n*1000", "--step", "ns=n//7")
        wanted = self.read(EVERYTHING).events()[20:]
        recording = "--out", "ns.mcap", "--start", 20, "--timeout", "100s"
        self.tool("record", "--from", self.nats, "-e", "SELECT * FROM ns", *recording)
        self.assertEqual(self.tool("run", "ns=ns.mcap", "-e", EVERYTHING).events(), wanted)
        self.serve_nats(name="two")
        self.tool("replay", "ns.mcap", "--to", self.nats, "--timeout", "100s")
        self.assertEqual(self.read(EVERYTHING).events(), wanted)

    def test_a_subscriber_may_come_first_and_rides_out_a_restart(self):
        reader = self.follow("SELECT n FROM feed", "--lease", "100s")
        source = self.start("pub", *self.live_feed(), "--to", self.nats, "--lease", "100s")
        source.feed({"n": 0})
        self.assertEqual(reader.event(), {"n": 0})
        self.server.kill()
        source.feed({"n": 1})
        self.server.start()
        source.feed({"n": 2})
        source.end_input()
        source.finish()
        self.assertEqual(reader.finish().column("n"), [1, 2])

    def test_an_idle_channel_still_closes_windows(self):
        source = self.start("pub", *self.live_feed(), "--to", self.nats)
        source.feed({"n": 7})
        reader = self.follow("SELECT sum(n) AS total FROM feed GROUP BY TUMBLE(100ms)")
        self.assertEqual(reader.event(), {"total": 7})

    def test_it_starts_at_a_sequence_a_time_or_now(self):
        for more in ([], ["--partition-by", "n"]):
            name = f"ns{len(more)}"
            self.store(self.events_file(name, ({"n": n} for n in range(5000))),
                       "--time", f"{name}=n*1000000000", *more)  # fmt: skip
            for start, first in [("beginning", 0), ("3456", 3456), ("1970-01-01T01:00:00Z", 3600),
                                 ("5000", 5000), ("now", 5000), ("5m", 5000)]:  # fmt: skip
                got = self.read(f"SELECT n FROM {name}", "--start", start).column("n")
                self.assertEqual(sorted(got), list(range(first, 5000)), start)

    def test_a_later_producer_appends_and_may_add_fields(self):
        self.store(self.numbers(2))
        self.store(self.events_file("ns", [{"n": 2, "note": "new"}]))
        rows = self.read("SELECT n, note, _seq AS q, _step AS s FROM ns").events()
        self.assertEqual(
            rows, [{"n": n, "note": "new" if n == 2 else None, "q": n, "s": n} for n in range(3)]
        )
        other = self.store(self.events_file("ns", [{"n": "text"}]), code=2)
        self.assertRegex(other.err, "cannot write to 'ns'.*'n'")
        self.assertIn(
            "not partitioned", self.store(self.numbers(1), "--partition-by", "n", code=2).err
        )
        self.assertIn("maximum age", self.store(self.numbers(1), "--max-age", "1h", code=2).err)

    def test_an_added_number_is_null_in_the_stored_events(self):
        self.store(self.numbers(1))
        self.store(self.events_file("ns", [{"n": 1, "y": 0}]))
        self.store(self.events_file("ns", [{"n": 2, "y": 7}]))
        self.store(self.events_file("ns", [{"n": 3}]))
        self.assertEqual(self.read("SELECT y FROM ns").column("y"), [None, 0, 7, None])

    def test_a_channel_has_one_producer_and_a_lost_one_leaves_a_gap(self):
        reader = self.follow("SELECT n FROM feed")
        first = self.start("pub", *self.live_feed(), "--to", self.nats, "--partition-by", "n")
        first.feed({"n": 0})
        reader.event()
        rival = self.store(*self.live_feed(), "--partition-by", "n", code=2)
        self.assertIn("'feed' already has a producer", rival.err)
        first.stop()
        self.tool(
            "pub", *self.live_feed(), "--to", self.nats, "--partition-by", "n", stdin='{"n":1}'
        )
        self.assertEqual(reader.finish(3).column("n"), [1])
        self.assertEqual(reader.err.count("a producer was lost"), 1)

    def test_a_failed_end_is_stored(self):
        self.tool("pub", *self.live_feed(), "--to", self.nats, stdin='{"n":1}\n{"n":"x"}\n', code=2)
        reader = self.read("SELECT n FROM feed", code=1)
        self.assertEqual(reader.column("n"), [1])
        self.assertRegex(reader.err, "the stream failed: .*:2")

    def test_an_event_above_the_payload_limit_is_refused(self):
        texts = [{"text": "x" * size} for size in (1_040_000, 1_040_000, 1_100_000)]
        refusal = self.store(self.events_file("big", texts), code=2).err
        self.assertRegex(refusal, r"event of 11\d+ bytes is too large.*max_payload")
        got = self.read("SELECT length(text) AS n FROM big", code=1)
        self.assertEqual(got.column("n"), [1_040_000] * 2)

    def test_any_name_can_be_stored_listed_and_explained(self):
        self.store("lab.probe é*>=" + self.write("p.jsonl", '{"n": 1}'))
        listed = self.tool("ls", self.nats, "--json").events()
        self.assertEqual([each["name"] for each in listed], ["lab.probe é*>"])
        self.assertIn("n: long", listed[0]["schema"])
        sql = 'SELECT n FROM "lab.probe é*>" WHERE n > 0'
        self.assertEqual(self.read(sql).column("n"), [1])
        self.assertIn("stored channel", self.tool("explain", "--from", self.nats, "-e", sql).out)
        missing = self.refusal(
            "sub", "--from", self.nats, "-e", "SELECT * FROM x", "--timeout", "0s"
        )
        self.assertIn("The channels are: lab.probe", missing)

    def test_no_message_is_asked_of_a_stream_that_may_be_half_made(self):
        self.serve_nats("trace: true", name="traced")
        notes = {"name": "dquob-notes_b", "subjects": ["dquob.b.notes.>"]}
        self.server.api("STREAM.CREATE.dquob-notes_b", notes)
        for name in "ab":
            self.refusal(
                "sub", "--from", self.nats, "-e", f"SELECT * FROM {name}", "--timeout", "0s"
            )
        requests = (self.folder / "traced.log").read_text()
        self.assertIn("STREAM.NAMES", requests)
        self.assertNotIn("STREAM.MSG.GET", requests)

    def test_a_foreign_message_is_a_gap_and_a_newer_format_an_error(self):
        self.store(self.numbers(3))
        stored = self.server.api("STREAM.MSG.GET.dquob_ns", {"seq": 1})["message"]
        message = bytearray(base64.b64decode(stored["data"]))
        self.server.request(stored["subject"], b"not ours")
        self.assertEqual(self.read("SELECT n FROM ns").column("n"), [0, 1, 2])
        self.store(self.numbers(1))
        reader = self.read("SELECT n FROM ns", code=3)
        self.assertIn("not in dquob's format", reader.err)
        self.assertEqual(reader.column("n"), [0, 1, 2, 0])

        table = 4 + struct.unpack_from("<I", message, 4)[0]
        vtable = table - struct.unpack_from("<i", message, table)[0]
        struct.pack_into("<I", message, table + struct.unpack_from("<H", message, vtable + 4)[0], 2)
        self.server.request(stored["subject"], bytes(message))
        self.assertIn("has format 2", self.read("SELECT * FROM ns", code=1).err)

    def test_a_relay_offers_stored_channels_beside_live_ones(self):
        relay, endpoint = self.listen("serve", "--from", self.nats)
        early = self.subscribe(endpoint, "SELECT n FROM ns WHERE n % 1000 = 0")
        self.store(self.numbers(3000))
        self.assertEqual(early.finish().column("n"), [0, 1000, 2000])
        _, live = self.listen("pub", self.events_file("wanted", [{"n": 7}, {"n": 2999}]))
        sql = "SELECT ns.n FROM ns, wanted WHERE ns.n = wanted.n"
        joined = self.subscribe(endpoint, sql, "--from", live, "--queue", "4KiB")
        self.assertEqual(sorted(joined.finish().column("n")), [7, 2999])

        self.tool("rules", endpoint, "add", "-e", "CREATE VIEW low AS SELECT n FROM ns WHERE n < 0")
        low = self.subscribe(endpoint, "SELECT n FROM low")
        self.await_subscribers(endpoint)
        self.store(self.events_file("ns", [{"n": -1}]))
        self.assertEqual(low.event(), {"n": -1})
        relay.child.send_signal(signal.SIGTERM)
        relay.finish()

    def test_a_recording_can_be_made_and_stored_again(self):
        self.store(self.numbers(2000), "--time", "ns=n*1000", "--step", "ns=n//7")
        self.tool("record", "--from", self.nats, "-e", "SELECT * FROM ns", "--out", "ns.mcap")
        wanted = self.read(EVERYTHING).events()
        self.serve_nats(name="other")
        self.tool("replay", "ns.mcap", "--to", self.nats, "--partition-by", "n")
        self.assert_same_bag(self.read(EVERYTHING).events(), wanted)

    def test_options_that_cannot_apply_are_refused(self):
        sub = "sub", "-e", "SELECT * FROM ns", "--from"
        for words, why in [
            ((*sub, "ipc://none", "--durable", "d"), "needs a nats://"),
            ((*sub, "ipc://none", "--nats-tls"), "no effect"),
            ((*sub, "ipc://none", "--from", self.nats), "cannot mix"),
            ((*sub, self.nats, "--on-slow", "latest"), "only falls behind"),
            ((*sub, self.nats, "--start", "soon"), "--start: expected"),
            ((*sub, self.nats, "--partition", "2/2"), "--partition: expected"),
            (("pub", self.numbers(1), "--to", "ipc://none", "--replicas", "3"), "need a nats://"),
            (("pub", self.numbers(1), "--to", self.nats, "--replicas", "3"), "needs a cluster"),
            (("pub", self.numbers(1), "--to", self.nats, "--partition-by", "m"), "no field 'm'"),
            (("pub", self.numbers(1), "--to", self.nats, "--partition-by", "_seq"), "nothing else"),
            (("pub", self.numbers(1), "--listen", self.nats), "names a NATS server"),
            (("stats", self.nats), "names a NATS server"),
        ]:
            self.assertIn(why, self.refusal(*words))

    def test_a_server_that_is_gone_or_has_no_jetstream_is_named(self):
        self.server.kill()
        gone = self.tool("ls", self.nats, "--timeout", "0s", code=1)
        self.assertIn(f"{self.nats}: no NATS server answers", gone.err)
        self.serve_nats("jetstream: false", name="plain")
        self.assertIn("not enabled", self.tool("ls", self.nats, "--timeout", "0s", code=1).err)


class ExpiryTest(StoredTest):
    def test_expired_history_is_a_counted_gap_and_the_schema_and_end_outlive_it(self):
        for more in ([], ["--partition-by", "n"]):
            name = f"ns{len(more)}"
            self.store(self.events_file(name, ({"n": n} for n in range(20000))), *more)
            for keep in (17 if more else 5, 0):
                self.expire(name, keep)
                self.read(f"SELECT n FROM {name}", "--summary", "s.json", code=3)
                summary = self.read_json("s.json")
                self.assertEqual(summary["received"] + summary["lost"], 20000)
                self.assertEqual(summary["received"] > 0, keep > 0)
                self.assertIn(
                    "expired", self.read(f"SELECT n FROM {name}", "--start", "9", code=3).err
                )
            self.read(f"SELECT n FROM {name}", "--start", "20000")

    def test_limits_of_age_and_size_reach_the_stream(self):
        self.store(self.numbers(20000), "--max-bytes", "200KiB", "--max-age", "1h")
        reader = self.read("SELECT n FROM ns", code=3)
        self.assertEqual(reader.column("n")[-1], 19999)
        self.assertEqual(self.read("SELECT n FROM ns", "--start", "19999").column("n"), [19999])
        self.assertEqual(self.server.api("STREAM.INFO.dquob_ns")["config"]["max_age"], 3600 * 10**9)

    def test_a_producer_goes_on_after_its_last_message_has_expired(self):
        reader = self.follow("SELECT n FROM feed")
        source = self.start("pub", *self.live_feed(), "--time", "feed=n", "--to", self.nats)
        for n in range(3):
            source.feed({"n": n})
            self.assertEqual(reader.event(), {"n": n})
            self.expire("feed")
        source.end_input()
        source.finish()
        reader.finish()

    def test_a_durable_subscriber_loses_only_what_it_had_not_read(self):
        self.store(self.numbers(10))
        self.read("SELECT n FROM ns", "--durable", "d", "--count", "10")
        self.expire("ns")
        self.store(self.numbers(2))
        self.assertEqual(self.read("SELECT n FROM ns", "--durable", "d").column("n"), [0, 1])
        self.store(self.numbers(5))
        self.expire("ns")
        self.assertIn("5 events lost", self.read("SELECT n FROM ns", "--durable", "d", code=3).err)

    def test_windows_that_cannot_be_rebuilt_are_a_gap(self):
        self.store(self.numbers(5000), "--time", "ns=n")
        unbounded = "SELECT a.n FROM ns a, ns b WHERE a.n * 2 = b.n * 2"
        bounded = "SELECT count(*) AS n FROM ns GROUP BY TUMBLE(10ns)"
        self.read(unbounded, "--durable", "all", "--count", "4500")
        self.read(bounded, "--durable", "some", "--count", "450")
        self.server.api("STREAM.PURGE.dquob_ns", {"seq": 3})
        self.assertIn("could not be rebuilt", self.read(unbounded, "--durable", "all", code=3).err)
        self.assertEqual(self.read(bounded, "--durable", "some").column("n"), [10] * 50)


class DurableTest(StoredTest):
    def in_pieces(self, sql, name, counts):
        rows = []
        for count in itertools.cycle(counts):
            piece = self.read(sql, "--durable", name, "--count", count).events()
            rows += piece
            if len(piece) < count:
                return rows
        return rows

    def test_pieces_make_up_the_whole_answer(self):
        a = self.events_file("a", ({"t": 3 * n, "k": n % 5} for n in range(4000)))
        b = self.events_file("b", ({"t": 7 * n, "k": n % 3} for n in range(2500)))
        inputs = a, b, "--time", "a=t", "--time", "b=t"
        self.store(*inputs, "--partition-by", "k", "--partitions", "2")
        near = "a.k = b.k AND b.t BETWEEN a.t - 20 AND a.t + 9"
        for i, sql in enumerate([
            "SELECT t FROM a WHERE k > 0",
            "SELECT t, sum(t) OVER (PARTITION BY k ORDER BY t RANGE BETWEEN 40 PRECEDING AND 20 "
            "FOLLOWING) AS near, t - lag(t) OVER (PARTITION BY k) AS since FROM a",
            "SELECT t, count(*) OVER (ORDER BY t RANGE 50 PRECEDING) AS n FROM a",
            "SELECT k, count(*) AS n FROM a GROUP BY k EMIT EVERY 20ns",
            "SELECT k, min(t) AS t, count(*) AS n FROM a WHERE t % 7 > 1 GROUP BY SESSION(20ns), k",
            "SELECT t, k FROM a "
            "QUALIFY rank() OVER (PARTITION BY time_bucket(9ns, _time) ORDER BY k) < 2",
            "SELECT t FROM a UNION ALL SELECT t FROM b",
            f"SELECT a.t, b.t FROM a LEFT JOIN b ON {near}",
            "SELECT a.t, b.t FROM a ASOF JOIN b ON a.k = b.k AND a.t >= b.t",
            "SELECT window_start, k, sum(t) AS s FROM a GROUP BY HOP(30ns, 10ns), k",
            f"SELECT min(a.t), count(b.t) FROM a LEFT JOIN b ON {near} GROUP BY TUMBLE(8ns)",
            "SELECT t % 1000 AS r, count(*) AS n FROM b GROUP BY r",
        ]):  # fmt: skip
            with self.subTest(sql):
                wanted = self.tool("run", *inputs, "-e", sql).events()
                counts = [len(wanted) // 3, 1, len(wanted) // 5]
                self.assert_same_bag(self.in_pieces(sql, f"d{i}", counts), wanted)

    def test_it_starts_afresh_with_the_next_producer(self):
        count = "SELECT count(*) AS n FROM ns", "--durable", "d"
        self.store(self.numbers(4))
        self.assertEqual(self.read(*count).column("n"), [4])
        self.assertEqual(self.read(*count).column("n"), [])
        self.store(self.numbers(3))
        self.assertEqual(self.read(*count).column("n"), [3])
        self.assertEqual(self.read(count[0]).column("n"), [7])

    def test_a_name_serves_one_query_and_one_subscriber(self):
        source = self.start("pub", *self.live_feed(), "--to", self.nats)
        source.feed({"n": 0})
        first = self.follow("SELECT n FROM feed", "--durable", "d")
        first.event()
        self.assertIn("is in use", self.read("SELECT n FROM feed", "--durable", "d", code=2).err)
        first.child.send_signal(signal.SIGINT)
        first.finish(-signal.SIGINT)
        self.assertIn(
            "another query", self.read("SELECT * FROM feed", "--durable", "d", code=2).err
        )
        source.feed({"n": 1})
        source.end_input()
        self.assertEqual(self.read("SELECT n FROM feed", "--durable", "d").column("n"), [1])
