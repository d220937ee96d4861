"""Joins as the commands run them: the merge of files, node options and `stats`."""

from rig import ToolTest

TIMES = ("--time", "data=t", "--time", "request=t")


class JoinsTest(ToolTest):
    def requests_and_data(self):
        data = self.events_file("data", [{"t": 1, "v": 5}, {"t": 2, "v": 6}, {"t": 3, "v": 7}])
        request = self.events_file("request", [{"t": 1, "least": 0}, {"t": 3, "least": 9}])
        return data, request, *TIMES

    def test_a_standing_request_wins_a_tie_in_run_even_through_a_view(self):
        for sql in (
            "SELECT v FROM data, request [LATEST] WHERE v > least",
            "CREATE VIEW r AS SELECT least FROM request;"
            " SELECT v FROM data, r [LATEST] WHERE v > least",
        ):
            run = self.tool("run", *self.requests_and_data(), "-e", sql)
            self.assertEqual(run.column("v"), [5, 6])

    def test_a_standing_request_wins_a_tie_in_pub(self):
        publisher, endpoint = self.listen("pub", *self.requests_and_data())
        sql = "SELECT v FROM data, request [LATEST] WHERE v > least"
        subscriber = self.subscribe(endpoint, sql, "--at", "source")
        self.assertEqual(subscriber.finish().column("v"), [5, 6])
        publisher.finish()

    def test_a_late_event_makes_the_answer_incomplete(self):
        data = self.events_file("data", [{"t": 5}, {"t": 1}, {"t": 6}])
        request = self.events_file("request", [{"t": 1}, {"t": 6}])
        sql = "SELECT d.t FROM data d JOIN request r ON d.t = r.t"
        options = (*TIMES, "--lateness", "data=0", "--summary", "summary.json")
        run = self.tool("run", data, request, *options, "-e", sql, code=3)
        self.assertEqual(run.column("t"), [6])
        self.assertEqual(self.read_json("summary.json")["late"], 1)

    def test_a_join_keeps_nothing_for_a_file_that_has_ended(self):
        data = self.events_file("data", ({"t": t} for t in range(5000)))
        request = self.events_file("request", [{"t": 1}])
        sql = "SELECT d.t FROM data d JOIN request r ON d.t = r.t"
        run = self.tool("run", data, request, *TIMES, "-e", sql, "--join-memory", "64KiB")
        self.assertEqual(run.column("t"), [1])

    def test_spent_join_memory_makes_the_answer_incomplete(self):
        sql = "SELECT x.n FROM ns x JOIN ns y ON x.n = y.n + 4000"
        self.tool("run", self.numbers(5000), "-e", sql, "--join-memory", "64KiB", code=3)

    def test_run_has_no_housekeeping_to_read(self):
        message = self.refusal("run", self.numbers(1), "-e", "SELECT * FROM sys.windows")
        self.assertIn("run cannot read 'sys.windows'", message)

    def test_stats_say_why_a_join_is_silent(self):
        _, hub = self.listen("serve")
        schema = self.write("e.fbs", "table E { t: long; }")
        publishers = {}
        for name in ("busy", "idle"):
            options = ("--schema", f"{name}={schema}", "--time", f"{name}=t", "--to", hub)
            publishers[name] = self.start("pub", f"{name}=-", *options)
        rule = "CREATE RULE j IF SELECT b.t FROM busy b JOIN idle i ON b.t = i.t"
        self.tool("rules", hub, "add", "-e", rule, "--timeout", "inf")
        publishers["idle"].feed({"t": 1})
        publishers["busy"].feed(*({"t": t} for t in range(1, 5)))

        def settled(stats):
            busy, idle = stats["windows"]
            return (busy["received"], busy["matched"], idle["holds_back"]) == (4, 1, True)

        self.stats_when(hub, settled)
        self.assertRegex(
            self.tool("stats", hub).out, r"\nj +idle i +default .* holds the join back"
        )

    def test_ls_lists_housekeeping_channels_on_request(self):
        _, hub = self.listen("serve")
        self.assertEqual(self.tool("ls", hub).out, "")
        self.assertIn("sys.windows", self.tool("ls", hub, "--all", "--json").column("name"))
