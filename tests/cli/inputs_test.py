"""Queries on columns whose type is given with --type, comes late, or is never seen."""

from rig import ToolTest


class EmptyColumnTest(ToolTest):
    def test_a_file_with_no_rows_fits_any_query(self):
        self.write("e.csv", "at,name,v,ok\n")
        for sql in [
            "SELECT * FROM e",
            "SELECT name FROM e WHERE v > 2.5 AND name LIKE 'a%' AND ok AND at > '2024-01-01'",
            "SELECT upper(name), v * 2, -v, round(v, 1), year(at), name || 'x' FROM e",
            "SELECT at + INTERVAL 1 HOUR, date_trunc('day', at), v IN (1, 2), v / v FROM e",
            "SELECT name, avg(v), sum(v), max(at), min(name) FROM e GROUP BY name",
            "SELECT name, count(*) FROM e GROUP BY name, TUMBLE(1h) HAVING max(v) > 1",
            "SELECT a.v FROM e a JOIN e b ON a.name = b.name AND a PRECEDES b WITHIN 1s",
            "CREATE VIEW w AS SELECT name, v FROM e; SELECT v + 1 FROM w WHERE name = 'x'",
        ]:
            with self.subTest(sql):
                run = self.tool("run", "e=e.csv", "--time", "at", "-e", sql)
                self.assertEqual((run.out, run.err), ("", ""))

    def test_an_empty_column_is_null_of_any_type(self):
        self.write("e.csv", "n,v\n1,\n2,\n")
        sql = "SELECT v, coalesce(v, 7) AS a, coalesce(v, 'x') AS b FROM e WHERE v > 1 OR n = 2"
        self.assertEqual(
            self.tool("run", "e=e.csv", "-e", sql).events(), [{"v": None, "a": 7, "b": "x"}]
        )
        sql = "SELECT v, count(*) AS n, count(v) AS c, sum(v) AS s FROM e GROUP BY v"
        self.assertEqual(
            self.tool("run", "e=e.csv", "-e", sql).events(),
            [{"v": None, "n": 2, "c": 0, "s": None}],
        )

    def test_an_empty_column_is_named_as_any_other(self):
        self.write("e.csv", "n,V\n1,\n")
        sql = "SELECT a.v, b.v FROM e a JOIN e b ON a._step = b._step"
        self.assertEqual(
            self.tool("run", "e=e.csv", "-e", sql).events(), [{"a_V": None, "b_V": None}]
        )

    def test_a_subscriber_finds_it_so_too(self):
        self.write("e.csv", "n,v\n1,\n")
        for place in ("source", "sink"):
            pub, endpoint = self.listen("pub", "e=e.csv")
            sql = "SELECT n, v FROM e WHERE v > 1 OR v = 'x' OR v IS NULL"
            sub = self.subscribe(endpoint, sql, "--at", place)
            self.assertEqual(sub.finish().events(), [{"n": 1, "v": None}])
            pub.finish()


class GivenTypeTest(ToolTest):
    def test_the_flag_repeats_and_a_pipe_then_takes_fractions(self):
        types = ("--type", "p=a:double", "--type", "b:string")
        run = self.start("run", "p=-", *types, "-e", "SELECT * FROM p")
        run.send("a,b\n1,\n")
        self.assertEqual(run.event(), {"a": 1, "b": None})
        run.send("0.5,7\n")
        self.assertEqual(run.event(), {"a": 0.5, "b": "7"})

    def test_a_later_value_that_does_not_fit_names_the_flag(self):
        run = self.start("run", "p=-", "-e", "SELECT * FROM p")
        run.feed({"a": 1})
        self.assertEqual(run.event(), {"a": 1})
        run.feed({"a": 0.5})
        self.assertIn("--type NAME=a:TYPE", run.finish(2).err)

    def test_comparing_padded_digits_with_a_number_names_the_flag(self):
        self.write("w.csv", "deg\n008\n120\n")
        query = ("run", "w=w.csv", "-e", "SELECT deg FROM w WHERE deg < 90")
        self.assertIn("--type NAME=deg:long", self.refusal(*query))
        self.assertEqual(self.tool(*query, "--type", "w=deg:long").column("deg"), [8])


class LinesTest(ToolTest):
    def test_the_name_of_a_lone_input_may_be_left_out(self):
        self.write("l.csv", "n\n1\n2\n3\n")
        run = ("run", "l=l.csv", "-e", "SELECT n FROM l", "--lines")
        self.assertEqual(self.tool(*run, "3").column("n"), [2, 3])
        self.assertEqual(self.tool(*run, "2-3").column("n"), [1, 2])
        self.assertIn("ends before line 9", self.refusal(*run, "9"))
