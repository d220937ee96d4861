"""How streams start, follow one another, and share a channel."""

import os
import pty
import signal

from rig import ToolTest

SOURCE = "ipc://source"


class FollowTest(ToolTest):
    def publish(self, count):
        self.tool("pub", self.numbers(count), "--listen", SOURCE)

    def test_a_follower_reads_each_run_afresh_until_it_is_signalled(self):
        for ending in (signal.SIGINT, signal.SIGTERM):
            sql = "SELECT count(*) AS c FROM ns"
            subscriber = self.subscribe(SOURCE, sql, "--follow", "--summary", "s.json")
            for count in (3, 5):
                self.publish(count)
                self.assertEqual(subscriber.event(), {"c": count})
            subscriber.child.send_signal(ending)
            subscriber.finish(-ending)
            self.assertEqual(self.read_json("s.json")["gaps"], 0)

    def test_a_recording_keeps_every_run(self):
        record = ("record", "--from", SOURCE, "-e", "SELECT * FROM ns", "--out", "ns.mcap")
        recorder = self.start(*record, "--timeout", "inf", "--follow", "--count", 4)
        self.publish(2)
        self.start("pub", self.numbers(2), "--listen", SOURCE)
        recorder.finish()
        rows = self.tool("run", "ns=ns.mcap", "-e", "SELECT n FROM ns")
        self.assertEqual(rows.column("n"), [0, 1, 0, 1])

    def test_a_stored_channel_cannot_be_followed(self):
        # The refusal comes before any connection is made.
        query = ("--from", "nats://127.0.0.1:0", "-e", "SELECT * FROM ns", "--follow")
        for command in (("sub",), ("record", "--out", "ns.mcap")):
            self.assertIn("--follow is not for nats://", self.refusal(*command, *query))


class WaitTest(ToolTest):
    def publish_on_a_terminal(self, wait):
        near, far = pty.openpty()
        terminal = os.fdopen(near, encoding="utf-8")
        self.addCleanup(terminal.close)
        publisher = self.start(
            "pub", self.numbers(3), "--listen", SOURCE, "--wait", wait, stderr=far
        )
        os.close(far)
        self.assertIn("listening on", terminal.readline())
        return publisher, terminal

    def expect(self, terminal, count):
        self.assertRegex(
            terminal.readline(), f"waiting for subscribers on ipc://.*source: {count}\n"
        )

    def test_a_terminal_is_told_of_subscribers_as_they_come_and_go(self):
        publisher, terminal = self.publish_on_a_terminal(2)
        self.expect(terminal, "0 of 2")
        leaver = self.subscribe(SOURCE, "SELECT * FROM ns")
        self.expect(terminal, "1 of 2")
        leaver.child.terminate()
        self.expect(terminal, "0 of 2")
        first = self.subscribe(SOURCE, "SELECT * FROM ns")
        self.expect(terminal, "1 of 2")
        for subscriber in (self.subscribe(SOURCE, "SELECT * FROM ns"), first):
            self.assertEqual(subscriber.finish().column("n"), [0, 1, 2])
        self.assertIn("publishing to 2 subscribers", terminal.readline())
        publisher.finish()

    def test_a_signal_ends_the_wait_on_a_terminal(self):
        publisher, terminal = self.publish_on_a_terminal(1)
        self.expect(terminal, "0 of 1")
        publisher.child.send_signal(signal.SIGINT)
        publisher.finish(-signal.SIGINT)

    def test_a_pipe_is_told_nothing(self):
        publisher, endpoint = self.listen("pub", self.numbers(1))
        self.subscribe(endpoint, "SELECT * FROM ns").finish()
        self.assertEqual(publisher.finish().err, "")

    def test_subscribers_behind_a_relay_count(self):
        publisher, source = self.listen("pub", self.numbers(3), "--wait", 2)
        _, relay = self.listen("serve", "--from", source)
        subscribers = [self.subscribe(relay, "SELECT * FROM ns", "--at", "relay") for _ in range(2)]
        for subscriber in subscribers:
            self.assertEqual(subscriber.finish().column("n"), [0, 1, 2])
        publisher.finish()


class HubTest(ToolTest):
    def push(self, hub, event, code=0):
        return self.tool("pub", self.events_file("air", [event]), "--to", hub, code=code)

    def read(self, hub, sql):
        subscriber = self.subscribe(hub, sql)
        self.await_subscribers(hub)
        return subscriber

    def test_each_statement_starts_with_its_own_channels(self):
        rules = "CREATE VIEW gale AS SELECT * FROM wind; CREATE VIEW copy AS SELECT * FROM feed"
        _, hub = self.listen("serve", "-e", rules)
        publisher = self.start("pub", *self.live_feed(), "--to", hub)
        subscriber = self.read(hub, "SELECT * FROM copy")
        publisher.feed({"n": 1})
        self.assertEqual(subscriber.event(), {"n": 1})
        self.assertRegex(self.tool("rules", hub, "list").out, r"\ngale +waiting .*wind")

    def test_a_producer_that_lacks_a_readers_number_is_refused(self):
        _, hub = self.listen("serve")
        self.push(hub, {"site": "Oslo", "temp": 10})
        self.read(hub, "SELECT * FROM air")
        self.assertIn("field 'temp'", self.push(hub, {"site": "Rome"}, code=2).err)

    def test_a_column_that_a_running_producer_lacks_is_null(self):
        _, hub = self.listen("serve")
        older = self.start("pub", "air=-", "--to", hub)
        older.feed({"site": "Oslo"})
        self.await_channel(hub)
        self.push(hub, {"site": "Rome", "temp": 1})
        subscriber = self.read(hub, "SELECT site, temp FROM air WHERE site <> 'Oslo'")
        self.push(hub, {"site": "Rome", "temp": 0})
        self.assertEqual(subscriber.event(), {"site": "Rome", "temp": 0})
        older.feed({"site": "Bern"})
        self.assertEqual(subscriber.event(), {"site": "Bern", "temp": None})
