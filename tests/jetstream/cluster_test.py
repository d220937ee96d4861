"""On three servers, a stream's leader and one of two workers are killed, or others pause."""

import random
import signal
import threading

from nats_rig import NatsTest
from nats_servers import Cluster, Server

COUNT = 30000
PATIENT = "--lease", "100s"


class ClusterTest(NatsTest):
    def setUp(self):
        super().setUp()
        self.cluster = Cluster(self.folder)
        self.addCleanup(self.cluster.kill)
        self.nats = self.cluster.endpoint

    def produce(self, name, events, *more):
        """Publishes steadily, and keeps the last third back until the result is called."""
        schema = self.write(f"{name}.fbs", "table Row { t: long; k: long; }")
        source = self.start(
            "pub", f"{name}=-", "--schema", f"{name}={schema}", "--time", f"{name}=t",
            "--to", self.nats, "--replicas", "3", "--rate", "8000", "--timeout", "100s",
            *PATIENT, *more,
        )  # fmt: skip
        released = threading.Event()

        def feed():
            source.feed(*events[: 2 * len(events) // 3])
            released.wait()
            source.feed(*events[2 * len(events) // 3 :])
            source.end_input()

        threading.Thread(target=feed, daemon=True).start()
        return source, released

    def survive(self, sources, workers, output, killed_stream, successor=None):
        """The output, as a subscriber saw it throughout, and as it is stored afterwards."""
        watcher = self.follow(f"SELECT * FROM {output}", *PATIENT)
        seen = [watcher.event()]
        leader = self.cluster.leader_of(killed_stream)
        seen += [watcher.event() for _ in range(1000)]
        leader.kill()
        workers[0].stop()
        if successor:
            successor()
        for _, released in sources:
            released.set()
        seen += watcher.finish().events()
        for source, _ in sources:
            source.finish()
        self.assertIsNot(self.cluster.leader_of(killed_stream), leader)
        return seen, self.read(f"SELECT * FROM {output}", *PATIENT).events()

    def check_group(self, killed_stream):
        events = [{"t": n, "k": n % 97} for n in range(COUNT)]
        rule = "CREATE VIEW kept AS SELECT t, k * 2 AS twice FROM rows WHERE k % 3 > 0"
        how = "--group", "g", "--replicas", "3", "--lease", "3s"
        workers = [self.worker(rule, *how) for _ in range(2)]
        wanted = [{"t": each["t"], "twice": each["k"] * 2} for each in events if each["k"] % 3]
        for got in self.survive([self.produce("rows", events)], workers, "kept", killed_stream):
            self.assert_same_bag(got, wanted)

    def check_join(self, killed_stream):
        dice = random.Random(8)
        a, b = ([{"t": n, "k": dice.randrange(20)} for n in range(COUNT)] for _ in range(2))
        rule = (
            "CREATE VIEW pairs AS SELECT a.t, b.t FROM a LEFT JOIN b"
            " ON a.k = b.k AND b.t BETWEEN a.t - 10 AND a.t + 10"
        )
        wanted = []
        for x in a:
            near = [y["t"] for y in b[max(x["t"] - 10, 0) : x["t"] + 11] if y["k"] == x["k"]]
            wanted += [{"a_t": x["t"], "b_t": t} for t in near or [None]]

        def start(i):
            return self.worker(rule, "--partition", f"{i}/2", "--replicas", "3")

        workers = [start(0), start(1)]
        sources = [self.produce(*each, "--partition-by", "k") for each in [("a", a), ("b", b)]]
        for got in self.survive(sources, workers, "pairs", killed_stream, lambda: start(0)):
            self.assert_same_bag(got, wanted)

    def test_a_producer_sits_out_followers_that_pause(self):
        feed = *self.live_feed(), "--time", "feed=n", "--replicas", "3", "--timeout", "100s"
        source = self.start("pub", *feed, "--to", self.nats, *PATIENT)
        source.feed({"n": 0})
        source.end_input()
        source.finish()
        leader = self.cluster.leader_of("dquob_feed")
        source = self.start("pub", *feed, "--to", leader.endpoint, *PATIENT)
        source.feed({"n": 1})
        self.until_stored("feed", 1, *PATIENT)
        followers = [server.child for server in self.cluster.servers if server is not leader]
        with leader.watching("dquob.feed.events.>") as tries:
            for follower in followers:
                follower.send_signal(signal.SIGSTOP)
            source.feed({"n": 2})
            # The first try times out after 2 s. The others meet it, or time out too.
            for _ in range(4):
                next(tries)
        for follower in followers:
            follower.send_signal(signal.SIGCONT)
        source.end_input()
        source.finish()
        self.assertEqual(self.read("SELECT n FROM feed", *PATIENT).column("n"), [0, 1, 2])

    def test_a_reader_is_told_of_a_cluster_that_is_restored(self):
        how = "--schema", "ns=" + self.write("ns.fbs", "table Row { n: long; }"), *PATIENT

        def run(*numbers):
            rows = self.events_file("ns", ({"n": n} for n in numbers))
            self.store(rows, "--replicas", "3", *how)

        def restart_all(stop):
            for server in self.cluster.servers:
                stop(server)
            for server in self.cluster.servers:
                server.start()

        run(0)
        restart_all(Server.back_up)
        run(1)
        source = self.start("pub", "ns=-", "--to", self.nats, "--timeout", "100s", *how)
        source.feed({"n": 2})
        self.until_stored("ns", 2, *PATIENT)
        reader = self.follow("SELECT n FROM ns", *PATIENT)
        self.assertEqual([reader.event()["n"] for _ in range(3)], [0, 1, 2])
        source.stop()
        reader.child.send_signal(signal.SIGSTOP)
        restart_all(Server.restore)
        run(3, 4)
        reader.child.send_signal(signal.SIGCONT)
        self.assertEqual(reader.finish(3).column("n"), [3, 4])
        self.assertIn("restored from a backup", reader.err)

    def test_a_group_loses_the_leader_of_its_input(self):
        self.check_group("dquob_rows")

    def test_a_group_loses_the_leader_of_its_output(self):
        self.check_group("dquob_kept")

    def test_a_partitioned_join_loses_the_leader_of_an_input(self):
        self.check_join("dquob_a")

    def test_a_partitioned_join_loses_the_leader_of_its_output(self):
        self.check_join("dquob_pairs")
