"""Producers in C and Fortran, read by the tool."""

import unittest

from rig import BUILD, ToolTest

FORTRAN_CALLS = BUILD / "tests" / "c" / "fortran_calls"
needs_fortran = unittest.skipUnless(FORTRAN_CALLS.exists(), "there is no Fortran compiler")


def plates():
    """The examples' plate after each step."""
    plate = [[100.0] * 32] + [[0.0] * 32 for _ in range(23)]
    while True:
        old = [row.copy() for row in plate]
        for y in range(1, 23):
            for x in range(1, 31):
                plate[y][x] = (old[y - 1][x] + old[y + 1][x] + old[y][x - 1] + old[y][x + 1]) / 4
        yield plate


class ProgramsTest(ToolTest):
    def check_heat(self, program):
        producer = self.start_program(BUILD / "examples" / program, "ipc://heat")
        sql = """SELECT _step AS step, celsius_shape, reshape(celsius, celsius_shape)[:6, 2] AS edge
            FROM plate WHERE _step % 10 = 0"""
        events = self.subscribe("ipc://heat", sql).finish().events()
        producer.finish()
        edges = [
            [row[2] for row in plate[:6]] for _, plate in zip(range(50), plates(), strict=False)
        ]
        self.assertEqual([event["step"] for event in events], [10, 20, 30, 40, 50])
        for event in events:
            self.assertEqual(event["celsius_shape"], [24, 32])
            for got, wanted in zip(event["edge"], edges[event["step"] - 1], strict=True):
                self.assertAlmostEqual(got, wanted)

    def test_the_c_example(self):
        self.check_heat("c_heat")

    @needs_fortran
    def test_the_fortran_example(self):
        self.check_heat("fortran_heat")

    @needs_fortran
    def test_every_call_of_the_fortran_module(self):
        producer = self.start_program(FORTRAN_CALLS)
        self.assertEqual(producer.line(), "1 there is no option 'nmae'; did you mean 'name'?")
        self.assertRegex(producer.line(), "^1 .*no keys to change")
        self.assertEqual(producer.line(), "T 0")
        sql = "SELECT *, _time AS time, _step AS step, _source AS source FROM t"
        reader = self.subscribe(producer.line(), sql).finish(code=1)
        self.assertIn("diverged", reader.err)
        self.assertRegex(producer.line(), "^1 tile: .* at an offset of -1 along an axis of 4")
        self.assertRegex(producer.line(), "^1 tile: .*each as long as its rank")
        full, empty = reader.events()
        self.assertEqual(
            full,
            {
                "grid": [1, 2, 3, 4, 5, 6],
                "grid_shape": [1, 2, 3],
                "part": [5, 7, 9, 11],
                "none": [],
                "none_shape": [2, 0],
                "tiny": -7,
                "small": [1, -2],
                "mask": [False, True, True],
                "flag": True,
                "label": "padded",
                "x": 2**40,
                "tile": [10, 11, 12],
                "tile_shape": [1, 3],
                "tile_start": [2, 1],
                "tile_whole": [3, 4],
                "time": "2001-09-09T01:46:40Z",
                "step": 3,
                "source": "model",
            },
        )
        self.assertEqual((empty["step"], empty["grid"]), (5, None))
        self.assertIn("dquob: the node is NULL", producer.finish(code=1).err)
