"""`dquob pub` and `dquob sub`, as two or more processes."""

import json
import os
import signal

from rig import ToolTest


class DeliveryTest(ToolTest):
    def test_the_answer_is_the_same_at_the_source_and_the_sink(self):
        publisher, endpoint = self.listen("pub", self.numbers(100), "--wait", 2)
        sql = "SELECT n FROM ns WHERE n % $k = 0"
        subscribers = [
            self.subscribe(endpoint, sql, "--at", place, "--param", "k=40")
            for place in ("source", "sink")
        ]
        for subscriber in subscribers:
            self.assertEqual(subscriber.finish().column("n"), [0, 40, 80])
        self.assertEqual(publisher.finish().err, "")

    def test_the_subscriber_may_start_first(self):
        subscriber = self.subscribe("ipc://feed", "SELECT * FROM ns")
        publisher = self.start("pub", self.numbers(3), "--listen", "ipc://feed")
        self.assertEqual(subscriber.finish().column("n"), [0, 1, 2])
        self.assertEqual(publisher.finish().out, "")

    def test_a_refused_query_does_not_count_as_a_subscriber(self):
        publisher, endpoint = self.listen("pub", self.numbers(2))
        self.assertIn("nosuch", self.subscribe(endpoint, "SELECT nosuch FROM ns").finish(2).err)
        self.assertEqual(self.subscribe(endpoint, "SELECT n FROM ns").finish().column("n"), [0, 1])
        publisher.finish()

    def test_a_subscriber_that_has_its_count_releases_the_publisher(self):
        publisher, endpoint = self.listen("pub", self.numbers(20_000))
        subscriber = self.subscribe(endpoint, "SELECT * FROM ns", "--count", 2, "--queue", "4KiB")
        self.assertEqual(subscriber.finish().column("n"), [0, 1])
        publisher.finish()

    def test_a_silent_input_does_not_hold_up_another(self):
        os.mkfifo(self.folder / "pipe")
        piped = ("piped=pipe", "--schema", "piped=feed.fbs")
        publisher, endpoint = self.listen("pub", *self.live_feed(), *piped)
        subscriber = self.subscribe(endpoint, "SELECT * FROM piped")
        with (self.folder / "pipe").open("w") as pipe:
            print('{"n": 7}', file=pipe, flush=True)
            self.assertEqual(subscriber.event(), {"n": 7})
        publisher.end_input()
        subscriber.finish()
        publisher.finish()

    def test_a_late_subscriber_gets_the_retained_events(self):
        publisher, endpoint = self.listen("pub", *self.live_feed(), "--retain", "feed=n")
        first = self.subscribe(endpoint, "SELECT * FROM feed", "--count", 3)
        publisher.feed({"n": 1}, {"n": 2}, {"n": 1})
        first.finish()
        late = self.subscribe(endpoint, "SELECT n, _seq FROM feed", "--count", 2).finish()
        self.assertCountEqual(late.events(), [{"n": 2, "_seq": 1}, {"n": 1, "_seq": 2}])

    def test_dropped_events_are_counted_and_make_the_exit_code_3(self):
        sent = 5000
        self.write("ns.fbs", "table Row { n: long; pad: string; }")
        publisher, endpoint = self.listen("pub", "ns=-", "--schema", "ns.fbs")
        options = ("--on-slow", "drop", "--queue", "8KiB", "--summary", "s.json")
        subscriber = self.subscribe(endpoint, "SELECT * FROM ns", *options)
        # Its output is left unread until everything has been published.
        publisher.feed(*({"n": n, "pad": "x" * 200} for n in range(sent)))
        self.stats_when(endpoint, lambda stats: stats["channels"][0]["events_in"] == sent)
        publisher.end_input()
        got = subscriber.finish(3).column("n")
        summary = self.read_json("s.json")
        self.assertEqual((summary["received"], summary["lost"]), (len(got), sent - len(got)))
        self.assertEqual(got[-1], sent - 1)
        self.assertIn("incomplete", subscriber.err)

    def test_with_no_wait_nobody_may_block_unless_allowed(self):
        block = ("SELECT * FROM feed", "--on-slow", "block", "--count", 0)
        _, endpoint = self.listen("pub", *self.live_feed(), "--wait", 0)
        self.assertIn("block", self.subscribe(endpoint, *block).finish(2).err)
        _, endpoint = self.listen("pub", *self.live_feed(), "--wait", 0, "--allow-blocking")
        self.subscribe(endpoint, *block).finish()


class FailureTest(ToolTest):
    def live_pair(self, *more):
        publisher, endpoint = self.listen("pub", *self.live_feed())
        subscriber = self.subscribe(endpoint, "SELECT * FROM feed", *more)
        publisher.feed({"n": 1})
        self.assertEqual(subscriber.event(), {"n": 1})
        return publisher, subscriber

    def test_the_end_of_the_input_is_a_clean_end(self):
        publisher, subscriber = self.live_pair()
        publisher.end_input()
        self.assertEqual(subscriber.finish().err, "")
        publisher.finish()

    def test_an_interrupted_publisher_is_not_a_clean_end(self):
        for number in (signal.SIGINT, signal.SIGTERM):
            publisher, subscriber = self.live_pair()
            publisher.child.send_signal(number)
            self.assertIn("the stream failed", subscriber.finish(1).err)
            publisher.finish(-number)

    def test_a_publisher_that_waits_can_be_interrupted(self):
        publisher, endpoint = self.listen("pub", self.numbers(1))
        self.await_channel(endpoint)
        publisher.child.send_signal(signal.SIGINT)
        self.assertEqual(publisher.finish(-signal.SIGINT).err, "")

    def test_a_bad_line_ends_the_stream_with_its_error(self):
        publisher, subscriber = self.live_pair()
        publisher.send('{"n": 2}\n{"n": "many"}\n')
        self.assertEqual(subscriber.finish(1).column("n"), [2])
        self.assertIn(":3", subscriber.err)
        self.assertIn(":3", publisher.finish(2).err)

    def test_an_interrupted_subscriber_leaves_the_publisher_unharmed(self):
        publisher, subscriber = self.live_pair("--summary", "s.json")
        subscriber.child.send_signal(signal.SIGINT)
        self.assertEqual(subscriber.finish(-signal.SIGINT).err, "")
        self.assertEqual(self.read_json("s.json")["received"], 1)
        publisher.end_input()
        publisher.finish()

    def test_an_idle_subscriber_notices_a_closed_pipe(self):
        publisher, subscriber = self.live_pair()
        subscriber.child.stdout.close()
        self.assertEqual(subscriber.finish().err, "")
        publisher.end_input()
        publisher.finish()

    def test_an_absent_node_is_a_failure_that_names_it(self):
        for args in [
            ("sub", "--from", "ipc://nobody", "-e", "SELECT * FROM ns"),
            ("pub", self.numbers(1), "--to", "ipc://nobody"),
            ("ls", "ipc://nobody"),
        ]:
            self.assertIn("ipc://nobody", self.tool(*args, "--timeout", "50ms", code=1).err)

    def test_an_absent_channel_is_refused_with_those_that_exist(self):
        _, endpoint = self.listen("pub", self.events_file("pressure", [{"p": 1}]))
        self.await_channel(endpoint)
        sub = ("sub", "--from", endpoint, "-e", "SELECT * FROM presure", "--timeout", "2s")
        self.assertIn("pressure", self.refusal(*sub))


class InspectionTest(ToolTest):
    def test_ls_shows_channels_and_their_fields(self):
        _, endpoint = self.listen("pub", *self.live_feed(), "--name", "probe")
        self.await_channel(endpoint)
        self.assertRegex(self.tool("ls", endpoint).out, r"(?s)^feed: published by probe.* n: ?long")
        (channel,) = self.tool("ls", endpoint, "--json").events()
        self.assertEqual((channel["name"], channel["type"]), ("feed", "Feed"))

    def test_explain_says_where_the_query_runs_and_subscribes_to_nothing(self):
        publisher, endpoint = self.listen("pub", self.numbers(2), "--name", "probe")
        sql = "SELECT * FROM ns WHERE n > 0"
        plan = self.tool("explain", "--from", endpoint, "-e", sql, "--at", "source").out
        self.assertRegex(plan, "source.*probe|probe.*source")
        self.assertEqual(self.subscribe(endpoint, sql).finish().column("n"), [1])
        publisher.finish()

    def test_stats_count_what_a_subscriber_was_offered_and_sent(self):
        publisher, endpoint = self.listen("pub", *self.live_feed())
        sql = "SELECT * FROM feed WHERE n = 3"
        subscriber = self.subscribe(endpoint, sql, "--at", "source", "--name", "viewer")
        publisher.feed(*({"n": n} for n in range(4)))
        subscriber.event()
        stats = json.loads(self.tool("stats", endpoint, "--json").out)
        (viewer,) = stats["subscribers"]
        self.assertEqual(stats["channels"][0]["events_in"], 4)
        self.assertEqual((viewer["events_in"], viewer["events_out"]), (4, 1))
        self.assertRegex(self.tool("stats", endpoint).out, r"\nviewer +block +4 .* 1 .* 0\.25 ")
