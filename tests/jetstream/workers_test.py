"""Groups and partitions, on one server."""

import base64
import signal

from nats_rig import NatsTest
from nats_servers import until

EVEN = "CREATE VIEW even AS SELECT n, n * n AS square FROM ns WHERE n % 2 = 0"


def squares(count):
    return [{"n": n, "square": n * n} for n in range(0, count, 2)]


class WorkersTest(NatsTest):
    def setUp(self):
        super().setUp()
        self.serve_nats()

    def refusal_of(self, sql, *more):
        return self.refusal("serve", "--from", self.nats, "-e", sql, *more)

    def store_pairs(self):
        a = self.events_file("a", ({"t": n, "k": n % 50, "v": n % 7} for n in range(3000)))
        b = self.events_file("b", ({"t": 2 * n, "k": n % 40 * 1.0, "v": n} for n in range(1500)))
        inputs = a, b, "--time", "a=t", "--time", "b=t"
        self.store(*inputs, "--partition-by", "k")
        return inputs

    def test_a_groups_results_carry_progress_and_the_end(self):
        members = [self.worker(EVEN, "--group", "g", "--lease", "100s") for _ in range(2)]
        self.store(self.numbers(20000), "--time", "ns=n", "--partition-by", "n % 5")
        self.assert_same_bag(self.read("SELECT * FROM even").events(), squares(20000))
        windows = self.read("SELECT count(*) AS n FROM even GROUP BY TUMBLE(1000ns)")
        self.assertEqual(windows.column("n"), [500] * 20)
        for member in members:
            member.child.send_signal(signal.SIGTERM)
            self.assertEqual(member.finish().err, "")

    def test_progress_passes_through_a_live_worker(self):
        source = self.start("pub", *self.live_feed(), "--to", self.nats)
        source.feed({"n": 7})
        for name, how in [("shared", ("--group", "g")), ("whole", ("--to", self.nats))]:
            self.worker(f"CREATE VIEW {name} AS SELECT * FROM feed", *how)
            reader = self.follow(f"SELECT sum(n) AS total FROM {name} GROUP BY TUMBLE(100ms)")
            self.assertEqual(reader.event(), {"total": 7})

    def test_input_that_expired_unread_is_a_gap_in_the_results(self):
        self.store(self.numbers(20000))
        self.expire("ns", keep=3)
        for name, how in [("shared", ("--group", "g")), ("whole", ("--partition", "0/1"))]:
            self.worker(f"CREATE VIEW {name} AS SELECT * FROM ns", *how)
            reader = self.read(f"SELECT n FROM {name}", code=3)
            self.assertIn("expired", reader.err)
            self.assertEqual(reader.column("n")[-1], 19999)

    def test_input_that_expires_while_a_group_is_away_is_a_gap(self):
        self.store(self.numbers(10))
        member = self.worker(EVEN, "--group", "g")
        self.read("SELECT * FROM even")
        member.stop()
        self.store(self.numbers(20000))
        self.expire("ns", keep=3)
        self.worker(EVEN, "--group", "g", "--lease", "2s")
        self.until_stored("even", 19998)
        self.assertIn("expired", self.read("SELECT * FROM even", code=3).err)

    def test_a_worker_starts_afresh_with_each_run(self):
        self.store(self.numbers(4))
        self.store(self.numbers(3))
        self.worker("CREATE VIEW sizes AS SELECT count(*) AS n FROM ns", "--to", self.nats)
        self.until_stored("sizes", 3)
        self.assertEqual(self.read("SELECT n FROM sizes").column("n"), [4, 3])

    def test_partitions_give_the_whole_answer_and_can_be_chained(self):
        inputs = self.store_pairs()
        pairs = (
            "CREATE VIEW low AS SELECT t, k AS key FROM a WHERE v < 5;"
            "CREATE VIEW pairs AS SELECT l.key, b.v FROM low l LEFT JOIN b"
            " ON b.k = l.key AND abs(l._time - b._time) <= 60ns"
        )
        sums = "CREATE VIEW sums AS SELECT key, sum(v) AS s FROM pairs GROUP BY TUMBLE(500ns), key"
        for i in range(4):
            self.worker(pairs, "--partition", f"{i}/4")
        for i in range(2):
            self.worker(sums, "--partition", f"{i}/2")
        wanted = self.tool("run", *inputs, "-e", f"{pairs}; {sums}").events()
        self.assert_same_bag(self.read("SELECT * FROM sums").events(), wanted)
        shares = [
            self.read("SELECT k FROM a", "--partition", f"{i}/3").column("k") for i in range(3)
        ]
        self.assertEqual(sum(len(set(share)) for share in shares), 50)
        self.assertEqual(sum(map(len, shares)), 3000)
        self.assertTrue(all(shares))

        self.assertIn("written by 4 workers", self.refusal_of(pairs, "--partition", "0/2"))

    def cut_short(self, channel, fraction):
        """Leaves the channel as it was when its writer had stored that much of it."""
        events, notes = f"dquob_{channel}", f"dquob-notes_{channel}"
        count = int(self.server.api(f"STREAM.INFO.{events}")["state"]["last_seq"] * fraction)
        wanted = [(events, {"seq": n + 1}) for n in range(count)]
        wanted.append((notes, {"last_by_subj": f"dquob.{channel}.notes.channel"}))
        kept = [self.server.api(f"STREAM.MSG.GET.{name}", how)["message"] for name, how in wanted]
        for name in (events, notes):
            config = self.server.api(f"STREAM.INFO.{name}")["config"]
            self.server.api(f"STREAM.DELETE.{name}")
            self.server.api(f"STREAM.CREATE.{name}", config)
        for message in kept:
            self.server.request(message["subject"], base64.b64decode(message["data"]))

    def test_a_worker_goes_on_exactly_from_any_message_that_it_stored(self):
        # Messages are small here, so most steps' results are split over several.
        self.serve_nats("max_payload: 16KB", name="small")
        inputs = self.store_pairs()
        joined = "a LEFT JOIN b ON a.k = b.k AND abs(a._time - b._time) <= 100ns"
        for name, select in [
            ("pairs", f"SELECT a.t, b.t FROM {joined}"),
            ("sums", f"SELECT a.k, count(b.t) AS n FROM {joined} GROUP BY HOP(200ns, 50ns), a.k"),
        ]:
            rule = f"CREATE VIEW {name} AS {select}"
            wanted = self.tool("run", *inputs, "-e", rule).events()
            for fraction in (0.1, 0.4, 0.7, 0.9, None):
                worker = self.worker(rule, "--to", self.nats)
                self.assert_same_bag(self.read(f"SELECT * FROM {name}").events(), wanted)
                worker.stop()
                if fraction:
                    self.cut_short(name, fraction)

    def test_input_that_a_group_is_given_twice_is_stored_once(self):
        self.store(self.numbers(5000))
        member = self.worker(EVEN, "--group", "g")
        self.read("SELECT * FROM even")
        member.stop()
        before = self.server.api("STREAM.INFO.dquob_even")["state"]["bytes"]
        self.server.api("CONSUMER.DELETE.dquob_ns.dquob-group_g")
        self.worker(EVEN, "--group", "g")
        last = self.server.api("STREAM.INFO.dquob_ns")["state"]["last_seq"]
        consumer = "CONSUMER.INFO.dquob_ns.dquob-group_g"
        until(lambda: self.server.api(consumer)["ack_floor"]["stream_seq"] == last, "the repeat")
        self.assertLess(self.server.api("STREAM.INFO.dquob_even")["state"]["bytes"], 1.1 * before)

    def test_a_rule_that_cannot_be_split_is_refused_with_the_reason(self):
        self.store_pairs()
        self.store(self.numbers(1))
        group, half = ("--group", "g"), ("--partition", "0/2")
        for select, how, why in [
            ("SELECT count(*) AS n FROM a", group, "cannot share a join, an aggregate"),
            ("SELECT a.t FROM a, b WHERE a.k = b.k", group, "cannot share a join, an aggregate"),
            ("SELECT t FROM a UNION ALL SELECT t FROM b", group, "reads one channel"),
            ("SELECT a.t FROM a, b WHERE a.v = b.v", half, "'a' is partitioned by k, and 'b' is"),
            ("SELECT a.t FROM a, b WHERE a.k = b.v", half, "partition keys equal"),
            ("SELECT a.t FROM a, b WHERE a.k = b.k + 1", half, "partition keys equal"),
            ("SELECT a.t FROM a, b WHERE a.k = b.k OR a.v = 1", half, "partition keys equal"),
            ("SELECT a.t FROM a, b, a c WHERE a.k = b.k AND b.v = c.v", half, "keys equal"),
            ("SELECT v, count(*) AS n FROM a GROUP BY v", half, "must hold the partition key"),
            ("SELECT b.k, count(*) AS n FROM a LEFT JOIN b ON a.k = b.k GROUP BY b.k", half,
             "must hold the partition key"),
            ("SELECT a.t FROM a, b [LATEST] WHERE a.k = b.k", half, "LATEST BY the partition key"),
            ("SELECT a.t FROM a, b [ROWS 3] WHERE a.k = b.k", half, "use a time bound"),
            ("SELECT * FROM ns", half, "needs --partition-by"),
            ("SELECT * FROM a", ("--partition", "0/5"), "divide only by 1, 2, 3, 4, 6, 12"),
        ]:  # fmt: skip
            self.assertIn(why, self.refusal_of(f"CREATE VIEW r AS {select}", *how), select)
        renamed = (
            "CREATE VIEW w AS SELECT v AS k FROM a; CREATE VIEW r AS SELECT k FROM w GROUP BY k"
        )
        self.assertIn("no column that holds the partition key", self.refusal_of(renamed, *half))
        for second in ("v, k FROM a", "k, v FROM b"):
            both = f"CREATE VIEW w AS SELECT k, v FROM a UNION ALL SELECT {second}"
            error = self.refusal_of(f"{both}; CREATE VIEW r AS SELECT k FROM w GROUP BY k", *half)
            self.assertIn("no column that holds the partition key", error)
        once = "CREATE RULE r IF SELECT * FROM a THEN DISABLE RULE r"
        self.assertIn("would switch", self.refusal_of(once, *group))
        self.assertIn("cannot be split by key", self.refusal_of(once, *half))
        self.assertIn("need a name", self.refusal_of("SELECT * FROM a", *group))
        self.assertIn("nothing reads this", self.refusal_of(f"{EVEN}; {once}", *group))
        self.assertEqual(self.tool("ls", self.nats, "--json").column("name"), ["a", "b", "ns"])

    def test_other_spellings_of_a_matching_key_are_accepted(self):
        inputs = self.store_pairs()
        for sql in [
            "SELECT x.t, y.t FROM b y JOIN a x ON x.t = y.t AND (y.K = x.k)",
            "SELECT c.t FROM a, b, a c WHERE a.k = b.k AND c.k = b.k AND a.t = b.t AND c.t = b.t",
            "SELECT a.t, b.t FROM a NEAREST JOIN b ON a.k = b.k WITHIN 30ns",
            "SELECT v, k AS key, count(*) AS n FROM a GROUP BY v, key",
            "SELECT b.k, count(*) AS n FROM a, b WHERE a.k = b.k GROUP BY 1",
            "CREATE VIEW u AS SELECT * FROM a UNION ALL SELECT t, k AS key, 0 FROM a;"
            "SELECT u.k, count(*) AS n FROM u, b WHERE u.t = b.t AND u.k = b.k GROUP BY 1",
        ]:
            halves = [self.read(sql, "--partition", f"{i}/2").events() for i in range(2)]
            self.assert_same_bag(
                halves[0] + halves[1], self.tool("run", *inputs, "-e", sql).events()
            )
        latest = "SELECT a.t, b.v FROM a, b [LATEST BY k] WHERE a.k = b.k AND a.t = 0"
        halves = [self.read(latest, "--partition", f"{i}/2").events() for i in range(2)]
        self.assertEqual(halves[0] + halves[1], [{"t": 0, "v": 1480}])

    def test_a_name_stays_with_its_query(self):
        self.store(self.numbers(4))
        other = EVEN.replace("= 0", "= 1")
        first = self.worker(EVEN, "--group", "g")
        self.read("SELECT * FROM even")
        first.stop()
        self.assertIn("runs another query", self.refusal_of(other, "--group", "g"))
        self.assertIn("written by the group 'g'", self.refusal_of(EVEN, "--group", "h"))
        self.assertIn(
            "written by the group 'g'", self.store(self.events_file("even", squares(1)), code=2).err
        )

    def remove(self, channel):
        for stream in (f"dquob_{channel}", f"dquob-notes_{channel}"):
            self.server.api(f"STREAM.DELETE.{stream}")

    def test_the_workers_of_one_channel_must_run_one_query(self):
        self.store_pairs()
        rule = "CREATE VIEW r AS SELECT k FROM a WHERE v < $most"
        self.worker(rule, "--param", "most=3", "--partition", "0/2")
        self.read("SELECT * FROM r", "--count", "1")
        for text, most in [(rule, 4), (rule.replace("<", ">"), 3)]:
            error = self.refusal_of(text, "--param", f"most={most}", "--partition", "1/2")
            self.assertIn("results of another query", error)

        shared = "CREATE VIEW s AS SELECT t FROM a"
        self.worker(shared, "--group", "g")
        self.read("SELECT * FROM s", "--count", "1")
        error = self.refusal_of(shared.replace("FROM a", "FROM b"), "--group", "g")
        self.assertIn("results of another query", error)

    def test_a_channel_that_was_made_again_is_not_taken_for_the_old_one(self):
        self.store(self.numbers(3))
        self.store(self.events_file("first", [{"n": 1}]))
        workers = {"shared": ("--group", "g"), "whole": ("--to", self.nats)}
        rule = "CREATE VIEW {} AS SELECT * FROM ns".format
        for name, how in workers.items():
            worker = self.worker(rule(name), *how)
            self.read(f"SELECT * FROM {name}")
            worker.stop()
        durable = "SELECT n FROM first UNION ALL SELECT n FROM ns", "--durable", "d"
        self.read(*durable)
        self.remove("ns")
        self.store(self.numbers(9000))
        for name, how in workers.items():
            self.assertIn("deleted and made again", self.refusal_of(rule(name), *how))
        self.assertIn("deleted and made again", self.read(*durable, code=2).err)

    def test_a_group_keeps_to_the_channel_that_has_its_results(self):
        self.store(self.numbers(4))
        member = self.worker(EVEN, "--group", "g")
        self.read("SELECT * FROM even")
        member.stop()
        elsewhere = "--to", self.another_server().endpoint
        self.assertIn("on other servers", self.refusal_of(EVEN, "--group", "g", *elsewhere))
        self.remove("even")
        self.assertIn("have been deleted", self.refusal_of(EVEN, "--group", "g"))
        self.worker(EVEN, "--group", "h")
        self.assertEqual(self.read("SELECT * FROM even").events(), squares(4))

    def test_a_member_holds_only_the_message_that_it_is_working_on(self):
        self.store(self.numbers(9000))
        consumer = "CONSUMER.INFO.dquob_ns.dquob-group_g"
        rights = 'permissions: { publish: { deny: "dquob.*.events.>" } }'
        closed = self.another_server(
            f"authorization {{ users: [{{ user: me, password: pw, {rights} }}] }}"
        )
        to = closed.endpoint.replace("//", "//me:pw@")
        self.worker(EVEN, "--group", "g", "--to", to).finish(1)
        self.assertLessEqual(self.server.api(consumer)["num_ack_pending"], 1)

    def test_a_worker_says_which_channel_it_waits_for(self):
        self.store(self.numbers(1))
        worker = self.worker("CREATE VIEW r AS SELECT * FROM nss", "--group", "g", "--lease", "1s")
        self.assertIn("no channel 'nss'", worker.child.stderr.readline())
