"""Each command that runs a query applies the limits on work and memory."""

from rig import ToolTest
from work_limit_cases import CASES, rows


class WorkLimitsTest(ToolTest):
    def setUp(self):
        super().setUp()
        self.rows = self.events_file("ns", rows())

    def test_run(self):
        for sql, limit, named in CASES:
            self.assertEqual(self.tool("run", self.rows, "-e", sql).err, "")
            self.assertIn(named, self.tool("run", self.rows, "-e", sql, *limit, code=3).err)

    def test_a_query_at_the_producer(self):
        for sql, limit, named in CASES:
            _, endpoint = self.listen("pub", self.rows, *limit)
            self.assertIn(named, self.subscribe(endpoint, sql, "--at", "source").finish(3).err)

    def test_a_query_at_the_subscriber(self):
        for sql, limit, named in CASES:
            _, endpoint = self.listen("pub", self.rows)
            reader = self.subscribe(endpoint, sql, "--at", "sink", *limit)
            self.assertIn(named, reader.finish(3).err)

    def record(self, sql, out, *more, code=0):
        _, endpoint = self.listen("pub", self.rows)
        how = "--at", "sink", "--timeout", "inf", "--out", out
        return self.tool("record", "--from", endpoint, "-e", sql, *how, *more, code=code)

    def test_record(self):
        for i, (sql, limit, named) in enumerate(CASES):
            self.assertIn(named, self.record(sql, f"{i}.mcap", *limit, code=3).err)

    def test_a_query_at_a_replay(self):
        self.record("SELECT * FROM ns", "ns.mcap")
        for sql, limit, named in CASES:
            _, endpoint = self.listen("replay", "ns.mcap", *limit)
            self.assertIn(named, self.subscribe(endpoint, sql, "--at", "source").finish(3).err)
