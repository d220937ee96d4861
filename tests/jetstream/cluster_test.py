"""On three servers, a stream's leader and one of two workers are killed in mid-run."""

import random
import threading

from nats_rig import NatsTest
from nats_servers import Cluster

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

    def test_a_group_loses_the_leader_of_its_input(self):
        self.check_group("dquob_rows")

    def test_a_group_loses_the_leader_of_its_output(self):
        self.check_group("dquob_kept")

    def test_a_partitioned_join_loses_the_leader_of_an_input(self):
        self.check_join("dquob_a")

    def test_a_partitioned_join_loses_the_leader_of_its_output(self):
        self.check_join("dquob_pairs")
