"""The demo and the example programs."""

import itertools
import re

from rig import BUILD, ToolTest


class ExamplesTest(ToolTest):
    def test_either_consumer_reads_either_producer(self):
        for making, reading in itertools.product(("generated", "by_name"), repeat=2):
            endpoint = f"ipc://{making}-{reading}"
            producer = self.start_program(BUILD / "examples" / f"{making}_producer", endpoint)
            consumer = self.start_program(BUILD / "examples" / f"{reading}_consumer", endpoint)
            high = "hour 21: 72.5 ppb\nhour 22: 75 ppb\nhour 23: 77.5 ppb\n"
            self.assertEqual(consumer.finish().out, high)
            producer.finish()

    def test_a_viewer_steers_its_rule_at_the_source_by_publishing_requests(self):
        model = self.start_program(BUILD / "examples" / "standing_request_model", "ipc://model")
        viewer = self.start_program(BUILD / "examples" / "standing_request_viewer", "ipc://model")
        text = viewer.finish().out
        model.finish()
        tiles = re.findall(r"(.+): day \d+, tile at latitude (.+), longitude (.+), level 30", text)
        self.assertEqual(
            tiles, [("Amazon", "-45", "270"), ("Ross Sea", "-90", "90"), ("Svalbard", "45", "0")]
        )
        sent, made = map(int, re.findall(r"the model sent (\d+) of (\d+) events", text)[0])
        self.assertLess(sent * 100, made, text)

    def test_the_demo_filters_at_the_source_and_moves_its_region(self):
        text = self.tool("demo", "--days", 2).out
        self.assertRegex(text, r"source +24 +2 +60\d kB +2 ")
        self.assertRegex(text, r"sink +24 +24 +7\.2\d MB +2 ")
        days = re.findall(r"day (\d): ([\d,]+) gridpoints .* ozone (\d+) to (\d+) ppb", text)
        self.assertEqual([day[0] for day in days], list("123456"))
        self.assertEqual([day[1] for day in days], ["3,584"] * 3 + ["1,792"] * 3)
        for _, _, least, most in days:
            self.assertTrue(1000 < int(least) < int(most) < 11_000, text)
