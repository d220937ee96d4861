"""`dquob serve` as a relay and a hub, and `dquob rules`."""

import signal

from rig import ToolTest


class ServeTest(ToolTest):
    def test_a_relay_gives_the_same_answer_at_every_place(self):
        for place in ("source", "relay", "sink"):
            publisher, source = self.listen("pub", self.numbers(10))
            relay, endpoint = self.listen("serve", "--from", source)
            subscriber = self.subscribe(endpoint, "SELECT n FROM ns WHERE n > 7", "--at", place)
            self.assertEqual(subscriber.finish().column("n"), [8, 9])
            publisher.finish()
            relay.child.terminate()
            self.assertEqual(relay.finish().err, "")

    def test_rules_wait_for_a_channel_that_is_pushed_later(self):
        rule = "CREATE VIEW large AS SELECT * FROM feed WHERE n > $least"
        _, hub = self.listen("serve", "-e", rule, "--param", "least=1")
        publisher = self.start("pub", *self.live_feed(), "--to", hub)
        subscriber = self.subscribe(hub, "SELECT * FROM large", "--count", 2)
        self.await_subscribers(hub)
        publisher.feed(*({"n": n} for n in range(4)))
        publisher.end_input()
        publisher.finish()
        self.assertEqual(subscriber.finish().column("n"), [2, 3])

    def test_a_signal_ends_the_wait_for_a_channel(self):
        server, endpoint = self.listen("serve", "-e", "CREATE VIEW v AS SELECT * FROM never")
        self.assertEqual(self.tool("ls", endpoint).out, "")
        server.child.send_signal(signal.SIGINT)
        server.finish()

    def test_a_rule_that_does_not_compile_stops_the_server(self):
        _, source = self.listen("pub", self.numbers(1))
        server, _ = self.listen(
            "serve", "--from", source, "-e", "CREATE VIEW v AS SELECT m FROM ns"
        )
        self.assertIn("'m'", server.finish(2).err)

    def test_a_port_in_use_is_a_failure(self):
        _, endpoint = self.listen("serve")
        self.assertIn(endpoint, self.tool("serve", "--listen", endpoint, code=1).err)


class RulesTest(ToolTest):
    RULE = "CREATE OR REPLACE RULE tagged IF SELECT n, {} AS version FROM feed"

    def setUp(self):
        super().setUp()
        self.publisher, self.endpoint = self.listen("pub", *self.live_feed(), "--wait", 0)
        self.assertEqual(self.rules("add", "-e", self.RULE.format(1)).out, "tagged\n")

    def rules(self, *args, code=0):
        return self.tool("rules", self.endpoint, *args, code=code)

    def states(self):
        rules = self.rules("list", "--json").events()
        return {rule["name"]: rule["enabled"] for rule in rules if "sys." not in rule["name"]}

    def test_a_rule_is_listed_switched_and_dropped(self):
        self.assertRegex(self.rules("list").out, r"\ntagged +enabled +CREATE .* FROM feed")
        self.assertIn("feed", self.rules("explain", "tagged").out)
        self.rules("disable", "tagged")
        self.assertEqual(self.states(), {"tagged": False})
        self.rules("enable", "tagged")
        self.assertEqual(self.states(), {"tagged": True})
        self.rules("drop", "tagged")
        self.assertEqual(self.states(), {})
        self.assertIn("tagged", self.rules("drop", "tagged", code=2).err)

    def test_a_replacement_takes_over_and_a_bad_one_does_not(self):
        subscriber = self.subscribe(self.endpoint, "SELECT * FROM tagged")
        self.await_subscribers(self.endpoint)
        for version, code, running in [(1, 0, 1), (2, 0, 2), ("nosuch", 2, 2)]:
            self.rules("add", "-e", self.RULE.format(version), code=code)
            self.publisher.feed({"n": 0})
            self.assertEqual(subscriber.event()["version"], running)
