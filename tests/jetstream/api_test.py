"""Gives the C++ tests a server, and opens what the first version stored."""

import base64
import json
import os
import struct
from pathlib import Path

from nats_rig import BUILD, NatsTest

FIRST_VERSION = Path(__file__).with_name("format-1.json")
PAIRS = "CREATE VIEW pairs AS SELECT a.n, b.n FROM ns a, ns b WHERE a.k = b.k AND b.n = a.n + 3"


class ApiTest(NatsTest):
    def setUp(self):
        super().setUp()
        self.serve_nats()

    def test_the_cpp_api(self):
        program = BUILD / "tests" / os.environ.get("DQUOB_UNIT_TESTS", "unit_tests")
        command = "env", f"DQUOB_TEST_NATS={self.nats}", program, "--gtest_filter=StoredApi.*"
        run = self.start_program(*command)
        output = run.child.stdout.read()
        self.assertEqual(run.child.wait(), 0, output)
        self.assertNotRegex(output, r"SKIPPED|\b0 tests")

    def test_a_place_from_before_rising_keys_closed_groups_is_still_owed_them(self):
        rows = self.events_file("ns", ({"n": n} for n in range(3000)))
        self.store(rows, "--time", "ns=n")
        sql = "SELECT count(*) AS n FROM ns GROUP BY time_bucket(1000ns, _time)"
        self.assertEqual(self.read(sql, "--durable", "d", "--count", "1").column("n"), [1000])
        subject = "dquob.ns.notes.place.d"
        note = self.server.api("STREAM.MSG.GET.dquob-notes_ns", {"last_by_subj": subject})
        place = bytearray(base64.b64decode(note["message"]["data"]))
        # Makes it the place of a reader that had been given nothing, without `closes_early`.
        table = 4 + struct.unpack_from("<I", place, 4)[0]
        vtable = table - struct.unpack_from("<i", place, table)[0]
        for field in (3, 10):
            struct.pack_into("<H", place, vtable + 4 + 2 * field, 0)
        self.server.request(subject, bytes(place))
        self.assertEqual(self.read(sql, "--durable", "d").column("n"), [1000] * 3)

    def test_what_format_1_stored_still_opens(self):
        # Twelve rows of `ns` from a producer that was then killed; PAIRS, from a worker that had
        # read them; and the place of a subscriber that had read five.
        for stream in json.loads(FIRST_VERSION.read_text()):
            self.server.api(f"STREAM.CREATE.{stream['config']['name']}", stream["config"])
            for subject, body in stream["messages"]:
                self.server.request(subject, base64.b64decode(body))
        rest = self.read("SELECT n FROM ns", "--durable", "d", "--count", "7").column("n")
        self.assertEqual(sorted(rest), [1, 4, 7, 8, 9, 10, 11])
        self.worker(PAIRS, "--to", self.nats)
        more = self.events_file("ns", ({"n": n, "k": n % 3} for n in range(12, 15)))
        schema = self.write("ns.fbs", "table Row { n: long = null; k: long = null; }")
        self.store(more, "--schema", f"ns={schema}", "--time", "ns=n", "--partition-by", "k")
        pairs = self.read("SELECT * FROM pairs", code=3)
        self.assert_same_bag(pairs.events(), [{"a_n": n, "b_n": n + 3} for n in range(12)])
        self.assertIn("a producer was lost", pairs.err)
        halves = [self.read("SELECT k FROM ns", "--partition", f"{i}/2", code=3) for i in range(2)]
        self.assertFalse(set(halves[0].column("k")) & set(halves[1].column("k")))
