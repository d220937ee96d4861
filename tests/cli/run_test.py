"""`dquob run`: inputs, merging, output and the ways in which it ends."""

import gzip
import os
import pty
import random
import signal

from rig import ToolTest

ALL = ("-e", "SELECT * FROM ns")
MERGED = ("-e", "SELECT v FROM a UNION ALL SELECT v FROM b")


class QueryTest(ToolTest):
    def test_filters_and_projects_a_gzipped_csv(self):
        (self.folder / "air.csv.gz").write_bytes(gzip.compress(b"site,ppb\nOslo,20.5\nBern,80\n"))
        run = self.tool("run", "air=air.csv.gz", "-e", "SELECT site FROM air WHERE ppb > 70")
        self.assertEqual((run.out, run.err), ('{"site":"Bern"}\n', ""))

    def test_a_query_file_takes_parameters_and_is_named_in_errors(self):
        ns = self.numbers(5)
        self.write("q.sql", "\ufeff-- The large ones.\nSELECT n FROM ns WHERE n >= $least;\n")
        self.assertEqual(
            self.tool("run", ns, "-f", "q.sql", "--param", "least=3").column("n"), [3, 4]
        )
        self.write("q.sql", "SELECT n\nFROM ns WHERE m > 1")
        self.assertIn("q.sql:2:15", self.refusal("run", ns, "-f", "q.sql"))

    def test_a_parameter_may_be_a_list(self):
        words = ["a", "b c", "d,e", '"', "", "[f]"]
        source = self.events_file("ws", [{"w": word} for word in words])
        query = ("run", source, "-e", "SELECT w FROM ws WHERE w IN $ws")

        def given(*values):
            return [word for value in values for word in ("--param", value)]

        for values, wanted in [
            (["ws[]=a, b c ,x"], ["a", "b c"]),
            (['ws[]="d,e", """" ,""', "ws[]=a,[f]"], ["a", "d,e", '"', "", "[f]"]),
            (["ws[]="], []),
        ]:
            self.assertEqual(self.tool(*query, *given(*values)).column("w"), wanted)
        for values, complaint in [
            (["ws=a,b"], "--param 'ws[]=A,B'"),
            (["ws[]=[a,b]"], "leave out the brackets"),
            (["ws[]=a,"], "a value is missing"),
            (['ws[]="a'], "not closed"),
            (['ws[]="a"b'], "expected a comma"),
            (["ws[]=a", "ws=b"], "both as a value and as a list"),
        ]:
            self.assertIn(complaint, self.refusal(*query, *given(*values)))

    def test_a_wrong_channel_is_refused_with_the_right_one(self):
        pressure = self.events_file("pressure", [{"p": 1}])
        self.assertIn("pressure", self.refusal("run", pressure, "-e", "SELECT * FROM presure"))

    def test_a_schema_with_includes_and_a_chosen_root(self):
        (self.folder / "lib").mkdir()
        self.write("lib/gas.fbs", "enum Gas: byte { O3, CH4 }")
        self.write("s.fbs", 'include "gas.fbs"; table A { x: int; } table B { gas: Gas = CH4; }')
        options = ("--schema", "ns=s.fbs", "-I", "lib", "--root", "ns=B")
        run = self.tool("run", self.events_file("ns", [{}]), *options, *ALL)
        self.assertEqual(run.events(), [{"gas": "CH4"}])

    def test_reading_flags_reach_their_input(self):
        self.write("d.csv", "t,v\n01/02/2024,-\n")
        options = ("--date-order", "ns=dmy", "--null", "-")
        run = self.tool("run", "ns=d.csv", *options, *ALL)
        self.assertEqual(run.events(), [{"t": "2024-02-01T00:00:00Z", "v": None}])

    def test_using_ambiguous_dates_as_times_says_why_they_are_text(self):
        self.write("d.csv", "day,v\n01/02/2024,1\n")
        self.assertIn("ambiguous", self.refusal("run", "ns=d.csv", "--time", "day", *ALL))
        sql = "SELECT * FROM ns WHERE day > _time"
        self.assertIn("ambiguous", self.refusal("run", "ns=d.csv", "-e", sql))

    def test_explain_shows_the_plan_and_draws_it(self):
        args = ("explain", self.numbers(1), "-e", "SELECT n FROM ns WHERE n > 41")
        self.assertIn("41", self.tool(*args).out)
        self.assertTrue(self.tool(*args, "--dot").out.startswith("digraph"))


class TimeTest(ToolTest):
    def timed(self, channel, times):
        return self.events_file(channel, ({"t": t, "v": f"{channel}{t}"} for t in times))

    def test_time_is_the_row_number_unless_it_is_given(self):
        sql = ("-e", "SELECT _time, _step FROM a")
        a = self.timed("a", [5_000_000_000, 7_000_000_000])
        self.assertEqual(
            self.tool("run", a, *sql).column("_time"),
            ["1970-01-01T00:00:00Z", "1970-01-01T00:00:00.000000001Z"],
        )
        run = self.tool("run", a, "--time", "a=t", "--step", "a=t // 1000000000", *sql)
        self.assertEqual(run.column("_time"), ["1970-01-01T00:00:05Z", "1970-01-01T00:00:07Z"])
        self.assertEqual(run.column("_step"), [5, 7])

    def test_files_merge_by_time_and_ties_go_to_the_first_named(self):
        a, b = self.timed("a", [1, 4, 5]), self.timed("b", [2, 3, 4, 9])
        times = ("--time", "a=t", "--time", "b=t")
        merged = self.tool("run", b, a, *times, *MERGED).column("v")
        self.assertEqual(merged, ["a1", "b2", "b3", "b4", "a4", "a5", "b9"])

    def test_a_file_gets_the_lateness_that_it_needs(self):
        args = ("run", self.timed("a", [10, 30, 5, 25]), "--time", "t", "--summary", "s.json")
        for lateness, late in [((), 0), (("--lateness", "5ns"), 1), (("--lateness", "0"), 2)]:
            self.assertEqual(len(self.tool(*args, *lateness, "-e", "SELECT * FROM a").events()), 4)
            self.assertEqual(self.read_json("s.json")["received_late"], late)

    def test_a_missing_time_is_an_error_with_its_line(self):
        a = self.timed("a", [1, None])
        run = self.tool("run", a, "--time", "t", "-e", "SELECT * FROM a", code=2)
        self.assertIn("a.jsonl:2", run.err)

    def test_pacing_changes_no_answer(self):
        ns = self.numbers(50)
        for pace in [("--rate", "5000"), ("--time", "n * 1000000", "--speed", "10")]:
            self.assertEqual(self.tool("run", ns, *pace, *ALL).column("n"), list(range(50)))


class OutputTest(ToolTest):
    def test_csv_has_a_header_even_with_no_rows(self):
        args = ("run", self.numbers(2), "--format", "csv", "-e")
        self.assertEqual(self.tool(*args, "SELECT n FROM ns").out.split(), ["n", "0", "1"])
        self.assertEqual(self.tool(*args, "SELECT n FROM ns WHERE n > 5").out.split(), ["n"])

    def test_a_terminal_gets_a_table(self):
        ns = self.numbers(3)
        near, far = pty.openpty()
        with open(near, encoding="utf-8") as terminal:
            self.start("run", ns, *ALL, stdout=far).finish()
            table = self.tool("run", ns, *ALL, "--format", "table").out.splitlines(keepends=True)
            self.assertEqual([terminal.readline() for _ in table], table)
            os.close(far)

    def test_a_terminal_gets_a_progress_bar_for_a_long_input(self):
        near, far = pty.openpty()
        padded = self.events_file("ns", ({"n": n, "pad": "x" * 1000} for n in range(20_000)))
        sql = "SELECT n FROM ns WHERE n < 0"
        self.start("run", padded, "--rate", "4000", "-e", sql, stderr=far)
        os.close(far)
        self.addCleanup(os.close, near)
        shown = b""
        while b"reading" not in shown:
            shown += os.read(near, 4096)
        self.assertRegex(shown, rb"\[#*-*\] +\d+% of 20.\d MB")

    def test_count_stops_early_and_the_summary_agrees(self):
        run = self.start(
            "run",
            *self.live_feed(),
            "-e",
            "SELECT * FROM feed",
            "--count",
            2,
            "--summary",
            "s.json",
        )
        run.feed({"n": 1}, {"n": 2}, {"n": 3})
        self.assertEqual(run.finish().column("n"), [1, 2])
        summary = self.read_json("s.json")
        self.assertEqual((summary["received"], summary["lost"], summary["late"]), (2, 0, 0))

    def test_the_summary_never_overwrites_an_input(self):
        self.assertIn(
            "overwrite", self.refusal("run", self.numbers(1), *ALL, "--summary", "./ns.jsonl")
        )
        self.assertEqual(self.read_json("ns.jsonl"), {"n": 0})

    def test_rows_before_a_bad_line_are_printed(self):
        args = ("run", *self.live_feed(), "-e", "SELECT * FROM feed", "--summary", "s.json")
        run = self.tool(*args, stdin='{"n": 1}\n{"n": "many"}\n', code=2)
        self.assertEqual(run.column("n"), [1])
        self.assertIn(":2", run.err)
        self.assertFalse(self.read_json("s.json")["complete"])

    def test_a_full_disk_is_a_failure(self):
        with open("/dev/full", "w") as full:
            run = self.start("run", self.numbers(1), *ALL, stdout=full).finish(1)
        self.assertIn("standard output", run.err)


class RunsTest(ToolTest):
    """A single file is published in runs, unless an option such as --count rules that out."""

    def test_the_answer_is_that_of_single_events(self) -> None:
        chance = random.Random(3)
        rows = [
            {"k": chance.randrange(4), "v": chance.randrange(100), "s": "x" * (n % 97 == 0) * 3000}
            for n in range(1000)
        ]
        rows_file = self.events_file("a", rows)
        for sql in (
            "SELECT k, v FROM a WHERE v > 30",
            "SELECT k, sum(v) AS total FROM a WHERE v > 90 GROUP BY TUMBLE(7 STEPS), k",
            "SELECT v FROM a WHERE k = 1 UNION ALL SELECT -v FROM a WHERE v < 50",
            "SELECT x.v, y.v AS w FROM a x LEFT JOIN a y ON x.k = y.k AND y._step = x._step + 3",
            "CREATE VIEW b AS SELECT v + 1 AS v FROM a; SELECT v FROM a UNION ALL SELECT v FROM b",
        ):
            with self.subTest(sql):
                single = self.tool("run", rows_file, "-e", sql, "--count", "1000000").out
                self.assertGreater(single.count("\n"), 50)
                self.assertEqual(self.tool("run", rows_file, "-e", sql).out, single)

    def test_the_rows_before_a_bad_one_are_answered(self) -> None:
        self.write("t.fbs", "table T { n: int; }")
        self.write("a.jsonl", '{"n": 1}\n{"n": 2}\n{"n": "three"}\n')
        arguments = ("run", "a=a.jsonl", "--schema", "a=t.fbs", "-e", "SELECT n * 2 AS m FROM a")
        self.assertEqual(self.tool(*arguments, code=2).column("m"), [2, 4])


class EndingTest(ToolTest):
    def follow_stdin(self, *more):
        run = self.start("run", "feed=-", "-e", "SELECT * FROM feed", *more)
        run.feed({"n": 1})
        self.assertEqual(run.event(), {"n": 1})
        return run

    def test_standard_input_is_answered_as_it_arrives(self):
        run = self.follow_stdin()
        run.feed({"n": 2})
        self.assertEqual(run.event(), {"n": 2})
        run.end_input()
        self.assertEqual(run.finish().out, "")

    def test_ctrl_c_writes_the_summary_and_ends_by_the_signal(self):
        run = self.follow_stdin("--summary", "s.json")
        run.child.send_signal(signal.SIGINT)
        self.assertEqual(run.finish(-signal.SIGINT).err, "")
        summary = self.read_json("s.json")
        self.assertEqual((summary["received"], summary["complete"]), (1, False))

    def test_a_signal_is_heard_while_the_output_is_blocked(self):
        run = self.start("run", self.numbers(50_000), *ALL, "--summary", "s.json")
        run.line()
        run.child.terminate()
        self.assertEqual(run.child.wait(), -signal.SIGTERM)
        self.assertEqual(self.read_json("s.json")["error"], "interrupted")

    def test_a_closed_pipe_ends_it_quietly(self):
        busy = self.start("run", self.numbers(50_000), *ALL)
        busy.line()
        for run in (busy, self.follow_stdin()):
            run.child.stdout.close()
            self.assertEqual(run.finish().err, "")
