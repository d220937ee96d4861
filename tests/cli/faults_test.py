"""Processes that are killed, frozen, terminated and started again."""

import signal

from rig import ToolTest

SOURCE = "ipc://source"


class RestartTest(ToolTest):
    def publish(self, *more):
        return self.start("pub", *self.live_feed(), "--listen", SOURCE, *more)

    def test_a_subscriber_follows_a_publisher_that_was_killed(self):
        first = self.publish()
        subscriber = self.subscribe(SOURCE, "SELECT n FROM feed", "--rejoin", "inf")
        first.feed({"n": 1})
        self.assertEqual(subscriber.event(), {"n": 1})
        first.stop()
        second = self.publish()
        second.feed({"n": 2})
        second.end_input()
        self.assertEqual(subscriber.finish(3).column("n"), [2])
        self.assertIn("a producer was lost", subscriber.err)
        second.finish()

    def test_a_frozen_publisher_that_stays_away_is_a_failure(self):
        publisher = self.publish()
        subscriber = self.subscribe(
            SOURCE, "SELECT n FROM feed", "--lease", "2s", "--rejoin", "1ms"
        )
        publisher.feed({"n": 1})
        subscriber.event()
        publisher.child.send_signal(signal.SIGSTOP)
        self.assertIn("silent", subscriber.finish(1).err)

    def test_a_killed_blocking_subscriber_releases_the_publisher(self):
        publisher = self.start("pub", self.numbers(15_000), "--listen", SOURCE, "--lease", "2s")
        subscriber = self.subscribe(SOURCE, "SELECT * FROM ns", "--queue", "4KiB")
        subscriber.event()
        subscriber.stop()
        self.assertIn("silent", publisher.finish(1).err)

    def test_rules_survive_a_killed_server_and_follow_each_publisher(self):
        serve = ("serve", "--from", SOURCE, "--state", "state")
        server, relay = self.listen(*serve)
        self.start("pub", self.numbers(1), "--listen", SOURCE)
        rules = """CREATE VIEW large AS SELECT * FROM ns WHERE n > $least;
                   CREATE VIEW other AS SELECT * FROM ns"""
        self.tool("rules", relay, "add", "-e", rules, "--param", "least=1", "--timeout", "inf")
        self.tool("rules", relay, "disable", "other")
        self.assertIn("another node", self.tool(*serve, "--listen", "ipc://x", code=1).err)
        self.stats_when(relay, lambda stats: all(c["name"] != "ns" for c in stats["channels"]))
        server.stop()

        _, relay = self.listen(*serve)
        listed = self.tool("rules", relay, "list").out
        self.assertRegex(listed, r"(?s)\nlarge +waiting .*no channel 'ns'.*\nother +disabled")
        for _ in range(2):
            publisher = self.start("pub", "ns=-", "--schema", self.schema(), "--listen", SOURCE)
            subscriber = self.subscribe(relay, "SELECT * FROM large")
            self.await_subscribers(relay)
            publisher.feed({"n": 1}, {"n": 2})
            publisher.end_input()
            self.assertEqual(subscriber.finish().column("n"), [2])
            publisher.finish()
            self.stats_when(relay, lambda stats: all(c["name"] != "ns" for c in stats["channels"]))

    def schema(self):
        return self.write("ns.fbs", "table Row { n: long; }")

    def test_a_damaged_state_file_stops_the_server(self):
        self.write("rules", "dquob rules 1\nhalf a")
        self.assertIn("damaged", self.refusal("serve", "--listen", "ipc://x", "--state", "."))


class TerminationTest(ToolTest):
    SENT = 12_000  # More than a pipe holds.

    def feed_an_unread_subscriber(self, publisher, endpoint, *more):
        subscriber = self.subscribe(endpoint, "SELECT * FROM feed", *more)
        self.await_subscribers(endpoint)
        publisher.feed(*({"n": n} for n in range(self.SENT)))
        return subscriber

    def await_published(self, endpoint):
        self.stats_when(endpoint, lambda stats: stats["channels"][0]["events_in"] == self.SENT)

    def test_a_publisher_delivers_what_it_has_published(self):
        publisher, endpoint = self.listen("pub", *self.live_feed())
        subscriber = self.feed_an_unread_subscriber(publisher, endpoint, "--queue", "2MiB")
        self.await_published(endpoint)
        publisher.child.terminate()
        self.assertEqual(subscriber.finish(1).column("n"), list(range(self.SENT)))
        publisher.finish(-signal.SIGTERM)

    def test_a_hub_delivers_what_it_has_received(self):
        server, hub = self.listen("serve")
        publisher = self.start("pub", *self.live_feed(), "--to", hub)
        subscriber = self.feed_an_unread_subscriber(publisher, hub, "--queue", "64KiB")
        publisher.end_input()
        publisher.finish()
        server.child.terminate()
        self.assertEqual(subscriber.finish(1).column("n"), list(range(self.SENT)))
        server.finish()

    def test_a_subscriber_prints_what_it_has_received(self):
        publisher, endpoint = self.listen("pub", *self.live_feed())
        subscriber = self.feed_an_unread_subscriber(publisher, endpoint, "--summary", "s.json")
        # The publisher exits once the subscriber's node has acknowledged everything.
        self.await_published(endpoint)
        publisher.child.terminate()
        publisher.finish(-signal.SIGTERM)
        subscriber.child.terminate()
        self.assertEqual(subscriber.finish(-signal.SIGTERM).column("n"), list(range(self.SENT)))
        self.assertEqual(self.read_json("s.json")["received"], self.SENT)
