"""Whatever runs a query on stored channels applies the node's limits on work and memory."""

from nats_rig import NatsTest
from work_limit_cases import CASES, STATELESS, rows


class LimitsTest(NatsTest):
    def setUp(self):
        super().setUp()
        self.serve_nats()
        self.store(self.events_file("ns", rows()))

    def test_a_subscriber(self):
        for sql, limit, named in CASES:
            self.assertEqual(self.read(sql).err, "")
            self.assertIn(named, self.read(sql, *limit, code=3).err)

    def check_workers(self, cases, how):
        for i, (sql, limit, named) in enumerate(cases):
            self.worker(f"CREATE VIEW r{i} AS {sql}", *how(i), *limit)
            self.assertIn(named, self.read(f"SELECT * FROM r{i}", code=3).err)

    def test_a_partition_worker(self):
        self.check_workers(CASES, lambda _: ("--partition", "0/1"))

    def test_a_group(self):
        self.check_workers(STATELESS, lambda i: ("--group", f"g{i}"))

    def test_a_partition_key(self):
        texts = self.events_file("texts", [{"text": "a"}, {"text": "b" * 500}, {"text": "c"}])
        source = self.store(texts, "--partition-by", "upper(text)", "--limit", "work=100")
        self.assertIn("partition key", source.err)
        reader = self.read("SELECT text FROM texts", code=3)
        self.assertEqual(sorted(reader.column("text")), ["a", "c"])
        self.assertRegex(reader.err, "1 event lost.*partition key.*--limit work=")
