"""The samples' test fails when it should."""

import re
import unittest

from page import is_excerpt, output_pattern
from samples_test import check


def fenced(*samples):
    return "".join(f"```{opening}\n{text}\n```\n" for opening, text in samples)


class ReaderTest(unittest.TestCase):
    def fails(self, message, *samples):
        with self.assertRaisesRegex(AssertionError, message):
            check("page", fenced(*samples))

    def test_a_block_that_nothing_runs(self):
        self.fails("page:1: nothing runs it", ("", "x"))
        self.fails("page:4: nothing runs it", ("text exempt=art", "x"), ("cpp", "int x;"))
        self.fails("takes a reason", ("cpp exempt", "int x;"))
        self.fails("beyond this machine", ("sh", "echo tcp://hub.example:7400"))
        with self.assertRaisesRegex(AssertionError, "indented block"):
            check("page", "Run:\n\n    false\n")
        self.fails("the marks are", ("sh skip", "true"))
        self.fails("nothing uses a.c", ("c file=a.c", "int x;"))

    def test_a_sample_that_fails(self):
        self.fails("exit code is 1", ("sh", "false | cat\ntrue"))
        # In a loop of builtins alone, bash may never reap the job.
        self.fails("exit code is 3", ("sh", "(exit 3) &\nwhile kill -0 $!; do env true; done"))
        self.fails("no field 'ppm'", ("sql", "SELECT ppm FROM air"))
        self.fails("ZeroDivisionError", ("python", "n = 0"), ("python", "1 / n"))
        self.fails("not in examples/or_exit.h", ("cpp from=examples/or_exit.h", "void Exit();"))

    def test_output_that_differs(self):
        self.fails("waited for output", ("sh", "echo one"), ("output", "two"))
        self.fails("waited for output", ("sql", "SELECT * FROM air WHERE ppb < 0"))

    def test_a_command_that_the_build_lacks(self):
        for command in ("./dev tset", "./dev demo --fast", "./dev bench nil", "./dev fuzz nil"):
            self.fails("exit code is [12]", ("sh with=dry", command))
        self.fails("unknown target", ("sh with=dry", "ninja -C build cli/nil"))

    def test_a_port_is_swapped_for_one_free_port(self):
        shows = r"shows='^127.0.0.1:(?!7400)(\d+) port=\1'"
        check("page", fenced((f"sh {shows}", "echo 127.0.0.1:7400 port=7400")))

    def test_an_excerpt_may_differ_in_spacing_addresses_and_elisions(self):
        sample = 'Open("tcp://127.0.0.1:7400");\n// ...\nClose();'
        self.assertTrue(is_excerpt(sample, "Open(\n  endpoint);\nSend();\nClose();"))
        self.assertFalse(is_excerpt(sample, "Close();\nOpen(endpoint);"))
        self.assertFalse(is_excerpt("// ...", "Close();"))

    def test_figures_may_differ_only_where_they_vary(self):
        self.assertTrue(re.search(output_pattern("took 9.4 us a row", True), "took 12 ms a row"))
        self.assertFalse(re.search(output_pattern("took 9.4 us a row", False), "took 9 us a row"))


if __name__ == "__main__":
    unittest.main()
