"""Dates that are inferred, and the mistakes with --time that the tool refuses."""

from rig import ToolTest

HOURLY = ("-e", "SELECT count(*) AS n FROM log GROUP BY TUMBLE(1h)")


class DateTest(ToolTest):
    def test_a_column_of_dates_counts_days_and_one_with_a_time_does_not(self):
        self.write("a.csv", "day,at\n3 Feb 2020,2020-02-03\n2020-03-04,2020-03-04 00:00\n")
        self.events_file("j", [{"day": "2020-02-03", "at": "2020-02-03T00:00:00Z"}])
        sql = "SELECT day - DATE '2020-02-01' AS n, day || ' ' || at AS s FROM a WHERE _seq = 0"
        for name in ("a.csv", "j.jsonl"):
            self.assertEqual(
                self.tool("run", f"a={name}", "-e", sql).events(),
                [{"n": 2, "s": "2020-02-03 2020-02-03 00:00:00"}],
            )

    def test_a_missing_time_in_an_array_is_null_in_json(self):
        schema = self.write("s.fbs", "table T { v: [long] (timestamp); } root_type T;")
        times = ["2020-01-01T00:00:00Z", None]
        run = ("run", self.events_file("a", [{"v": times}]), "--schema", schema)
        self.assertEqual(
            self.tool(*run, "-e", "SELECT v, array_count(v) AS n FROM a").events(),
            [{"v": times, "n": 1}],
        )


class UnitTest(ToolTest):
    def setUp(self):
        super().setUp()
        self.write("d.csv", "a,b,at\n2024-01-10,2024-02-20,2024-01-10 12:00\n")
        self.views = (
            "CREATE VIEW p AS SELECT a, b - a AS d, at - a AS took FROM d; "
            "CREATE VIEW q AS SELECT at - a AS d FROM d; "
        )

    def values(self, sql):
        return self.tool("run", "d=d.csv", "-e", self.views + sql).events()

    def test_a_duration_stays_one_through_a_view(self):
        sql = "SELECT a + took AS t, d > took AS more, epoch_ms(took) AS ms, took / 1e9 AS s FROM p"
        due = {"t": "2024-01-10T12:00:00Z", "more": True, "ms": 43_200_000, "s": 43_200}
        self.assertEqual(self.values(sql), [due])
        sql = self.views + "SELECT * FROM p WHERE took > 30"
        self.assertIn("needs a unit", self.refusal("run", "d=d.csv", "-e", sql))

    def test_days_and_nanoseconds_do_not_share_a_column(self):
        rows = self.values("SELECT d FROM p UNION ALL SELECT d FROM q")
        self.assertCountEqual([row["d"] / 3600e9 for row in rows], [41 * 24, 12])

    def test_a_follower_stops_when_days_become_nanoseconds(self):
        self.write("t.csv", "a,b,at\n2024-01-10 06:00,2024-02-20 07:00,2024-01-10 12:00\n")
        first, endpoint = self.listen("pub", "d=d.csv")
        follower = self.subscribe(endpoint, "SELECT b - a AS n FROM d", "--follow")
        self.assertEqual(follower.event(), {"n": 41})
        first.finish()
        self.start("pub", "d=t.csv", "--listen", endpoint)
        self.assertIn("number of days", follower.finish(code=1).err)

    def test_a_number_is_no_timestamp_but_may_spell_a_date(self):
        self.write("n.csv", "day,s\n20240131,1700000000\n")
        self.events_file("n", [{"day": 20240131, "s": 1700000000}])
        for name in ("n.csv", "n.jsonl"):
            run = ("run", f"n={name}", "-e", "SELECT day FROM n")
            days = self.tool(*run, "--type", "day:date").column("day")
            self.assertEqual(days, ["2024-01-31T00:00:00Z"])
            self.assertIn("to_timestamp", self.refusal(*run, "--type", "s:timestamp"))
            self.assertIn("looks like a date", self.refusal(*run, "--time", "day"))

    def test_a_date_has_no_time_of_day(self):
        run = ("run", "d=d.csv", "--type", "at:date", "-e", "SELECT * FROM d")
        self.assertIn("has a time of day", self.refusal(*run))

    def test_a_recording_is_not_cut_at_epoch_seconds(self):
        run = ("run", "d=d.mcap", "--since", "1700000000", "-e", "SELECT * FROM d")
        self.assertIn("2023-11-14T22:13:20Z", self.refusal(*run))


class MissingTimeTest(ToolTest):
    def setUp(self):
        super().setUp()
        self.write("log.csv", "sent,seen,v\n2020-01-01 01:00,2020-01-01 03:00,1\n")

    def test_what_goes_by_time_is_refused_with_the_flag_and_the_columns(self):
        for sql in (
            HOURLY[1],
            "SELECT count(*) FROM log GROUP BY date_trunc('day', _time)",
            "SELECT a.v FROM log a JOIN log b ON a PRECEDES b WITHIN 1s",
            "SELECT a.v FROM log a ASOF JOIN log b ON a._time >= b._time",
            "SELECT a.v FROM log a NEAREST JOIN log b WITHIN 1s",
            "SELECT a.v FROM log [RANGE 1s] a, log b",
            "CREATE VIEW u AS SELECT v FROM log UNION ALL SELECT v FROM log;"
            "SELECT count(*) FROM u GROUP BY HOP(1h, 5m)",
            "CREATE VIEW u AS SELECT _time AS t FROM log; SELECT a.t FROM u a, u b WHERE a.t < b.t",
        ):
            for command in ("run", "explain"):
                message = self.refusal(command, "log=log.csv", "-e", sql)
                self.assertIn("--time log=COLUMN, one of sent, seen", message, sql)

    def test_an_input_with_no_timestamp_is_offered_a_conversion(self):
        log = self.events_file("log", [{"v": 1}])
        self.assertIn("to_timestamp(seconds)", self.refusal("run", log, *HOURLY))

    def test_what_does_not_go_by_time_runs(self):
        for sql in (
            "SELECT count(*) AS n FROM log GROUP BY TUMBLE(5 STEPS)",
            "SELECT count(*) AS n FROM log GROUP BY date_trunc('day', sent)",
            "SELECT count(*) AS n FROM log a NEAREST JOIN log b WITHIN 1 STEP",
            "SELECT count(*) AS n FROM log a JOIN log b ON a.sent < b.seen",
        ):
            self.assertEqual(self.tool("run", "log=log.csv", "-e", sql).column("n"), [1], sql)

    def test_a_table_that_is_only_looked_up_needs_no_time(self):
        names = self.events_file("names", [{"v": 1, "name": "one"}])
        sql = "SELECT window_start AS t FROM log JOIN names ON log.v = names.v GROUP BY TUMBLE(1h)"
        run = self.tool("run", "log=log.csv", names, "--time", "log=seen", "-e", sql)
        self.assertEqual(run.column("t"), ["2020-01-01T03:00:00Z"])


class TimeUnitTest(ToolTest):
    def log(self, *times):
        return self.events_file("log", ({"t": t} for t in times))

    def test_a_date_in_another_unit_is_refused_and_the_conversion_works(self):
        for scale, unit, function in (
            (1, "seconds", "to_timestamp"),
            (10**3, "milliseconds", "epoch_ms"),
            (10**6, "microseconds", "make_timestamp"),
        ):
            log = self.log(1_600_000_000 * scale, 1_600_007_200 * scale)
            message = self.refusal("run", log, "--time", "t", *HOURLY)
            self.assertIn(f"looks like {unit} since 1970 (2020-09-13T12:26:40Z)", message)
            self.assertIn(f"'{function}(t)' for {unit}", message)
            run = self.tool("run", log, "--time", f"{function}(t)", *HOURLY)
            self.assertEqual(run.column("n"), [1, 1])

    def test_a_pipe_and_pub_are_checked_too(self):
        pipe = self.tool("run", "log=-", "--time", "t", *HOURLY, stdin="t\n1600000000\n", code=2)
        self.assertIn("to_timestamp(t)", pipe.err)
        pub = ("pub", self.log(1_600_000_000), "--time", "t", "--listen", "tcp://127.0.0.1:*")
        self.assertIn("to_timestamp(t)", self.tool(*pub, code=2).err)

    def test_only_the_first_value_counts_and_only_from_1990_to_2100(self):
        for first in (0, 631_151_999, 4_133_980_800, 1_600_000_000 * 10**9):
            log = self.log(first, max(first, 1_600_000_000))
            self.assertEqual(self.tool("run", log, "--time", "t", *HOURLY).column("n"), [2])
        for first in (631_152_000, 4_133_980_799):
            self.assertIn("seconds", self.refusal("run", self.log(first), "--time", "t", *HOURLY))

    def test_a_cast_says_nanoseconds_and_the_field_stays_a_clock(self):
        log = self.log(1_600_000_000, 1_600_000_005)
        sql = "SELECT a.t - b.t AS n FROM log a ASOF JOIN log b ON a.t > b.t"
        run = self.tool("run", log, "--time", "CAST(t AS TIMESTAMP)", "-e", sql)
        self.assertEqual(run.column("n"), [5])
