"""How a ratio follows from its sides' figures."""

import sys
import unittest
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "bench"))

import table
from measure import Bench, SideError
from model import EVENT_RATE, Case, Ratio, Side, at_least


class MeasureTest(unittest.TestCase):
    def setUp(self):
        self.runs = 0
        self.bench = Bench(Path(), 1, verbose=False)

    def side(self, name, rate, checksum=7):
        def drive(_folder, settings, _seconds):
            self.runs += 1
            return {EVENT_RATE.key: settings["rate"], "checksum": checksum}

        return Side((name,), driver=drive).given({"rate": rate})

    def test_a_mean_and_a_worst_case_share_their_runs(self):
        cases = [Case(self.side("ours", rate), [self.side("theirs", 10)]) for rate in (20, 80)]
        mean = self.bench.ratio(Ratio("mean", EVENT_RATE, at_least(3), cases, is_mean=True), 3)
        worst = self.bench.ratio(Ratio("worst", EVENT_RATE, at_least(3), cases), 3)
        self.assertEqual(self.runs, 2 * 2 * 3)
        self.assertEqual(
            [(row[1], row[4], row[5]) for row in table.rows([mean, worst])],
            [
                ("4.00", "met", "40 events/s"),
                ("2.00", "missed", "20 events/s"),
                ("2.00", "missed", "20 events/s"),
                ("8.00", "met", "80 events/s"),
            ],
        )

    def test_sides_that_disagree_give_no_ratio(self):
        theirs = self.side("theirs", 10, checksum=8)
        case = Case(self.side("ours", 20), [theirs], agreed=["checksum"])
        with self.assertRaisesRegex(SideError, "checksum is 8 from theirs"):
            self.bench.ratio(Ratio("ratio", EVENT_RATE, at_least(1), [case]), 1)


if __name__ == "__main__":
    unittest.main()
