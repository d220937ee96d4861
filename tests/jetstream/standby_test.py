"""Further workers for one partition, and what a node's statistics say of its workers."""

import signal
from functools import partial

from nats_rig import NatsTest
from nats_servers import until

# Each result needs an event from before it, which whoever takes over must replay.
STEPS = "CREATE VIEW steps AS SELECT b.n FROM feed a, feed b WHERE b.n = a.n + 1"


class StandbyTest(NatsTest):
    def setUp(self):
        super().setUp()
        self.serve_nats()
        self.source = self.start("pub", *self.live_feed(), "--time", "feed=n", "--to", self.nats)
        self.reader = self.follow("SELECT n FROM steps")

    def first_worker(self):
        worker = self.worker(STEPS, "--partition", "0/1")
        self.source.feed({"n": 0})
        self.step(1)
        return worker

    def standby(self):
        worker = self.worker(STEPS, "--partition", "0/1")
        self.await_warning(worker, "partition 0/1 of 'steps' already has a worker; standing by")
        return worker

    def await_warning(self, worker, words):
        self.assertTrue(any(words in line for line in worker.child.stderr), words)

    def step(self, n):
        self.source.feed({"n": n})
        self.assertEqual(self.reader.event(), {"n": n})

    def assert_nothing_more(self):
        self.source.end_input()
        self.assertEqual(self.reader.finish().out, "")

    def test_one_of_several_standbys_takes_over_from_a_dead_worker(self):
        worker = self.first_worker()
        standbys = [self.standby() for _ in range(3)]
        worker.stop()
        for n in range(2, 6):
            self.step(n)
        standbys[0].stop()
        standbys[1].stop()
        self.step(6)
        self.assert_nothing_more()

    def test_a_frozen_worker_is_replaced_and_stands_by_when_it_wakes(self):
        worker = self.first_worker()
        standby = self.standby()
        worker.child.send_signal(signal.SIGSTOP)
        self.step(2)
        self.await_warning(standby, "taking over")
        worker.child.send_signal(signal.SIGCONT)
        self.await_warning(worker, "standing by")
        standby.stop()
        self.step(3)
        self.assert_nothing_more()

    def listening_worker(self, sql, *how):
        return self.listen("serve", "--from", self.nats, "-e", sql, *how)[1]

    def waiting_of(self, endpoint, name):
        """Why the worker is not running; empty if it is, or is not listed yet."""
        rules = self.tool("rules", endpoint, "list", "--json").events()
        return next((rule.get("waiting", "") for rule in rules if rule["name"] == name), "")

    def stats_after(self, endpoint, name, results):
        def matches(stats):
            return [r for r in stats["rules"] if (r["name"], r["events_out"]) == (name, results)]

        return matches(self.stats_when(endpoint, matches))[0]

    def test_workers_appear_in_the_statistics(self):
        even = "CREATE VIEW even AS SELECT n FROM ns WHERE n % 2 = 0"
        endpoints = {
            "even (group g)": self.listening_worker(even, "--group", "g"),
            "e (partition 0/1)": self.listening_worker(
                even.replace("even", "e"), "--to", self.nats
            ),
        }
        for name, endpoint in endpoints.items():
            why = until(partial(self.waiting_of, endpoint, name), "the worker")
            self.assertIn("not there yet", why)
        self.store(self.numbers(3000))
        for name, endpoint in endpoints.items():
            rule = self.stats_after(endpoint, name, 1500)
            self.assertEqual((rule["events_in"], rule["pass_probability"]), (3000, 0.5))
            self.assertEqual(self.waiting_of(endpoint, name), "")
            self.assertIn("FROM ns", rule["text"])
            watcher = self.subscribe(endpoint, "SELECT name FROM sys.rules WHERE name LIKE 'e%'")
            self.assertEqual(watcher.event(), {"name": name})

    def test_a_key_sees_a_worker_as_it_would_a_rule(self):
        for name in ("node", "all", "even", "other"):
            self.tool("keygen", name)
        grants = ("subscribe=all.pub", "subscribe:even=even.pub", "subscribe:other=other.pub")
        keys = ["--key", "node.key", *(word for grant in grants for word in ("--allow", grant))]
        endpoint = self.listening_worker(
            "CREATE VIEW even AS SELECT n FROM ns", "--group", "g", *keys
        )

        def texts(key):
            as_key = "--key", f"{key}.key", "--server-key", "node.pub"
            rules = self.tool("stats", endpoint, "--json", *as_key).events()[0]["rules"]
            return [rule.get("text", "") for rule in rules if rule["name"] == "even (group g)"]

        self.assertIn("FROM ns", until(lambda: texts("all"), "the worker")[0])
        self.assertEqual(texts("even"), [""])
        self.assertEqual(texts("other"), [])

    def test_the_statistics_say_that_a_worker_stands_by(self):
        self.first_worker()
        endpoint = self.listening_worker(STEPS, "--partition", "0/1")
        name = "steps (partition 0/1)"
        until(lambda: "standing by" in self.waiting_of(endpoint, name), "the standby")
        self.assertEqual(self.stats_after(endpoint, name, 0)["events_in"], 0)
