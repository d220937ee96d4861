"""Help, and command lines that are wrong."""

import re

from rig import ToolTest

COMMANDS = [
    "run",
    "pub",
    "sub",
    "serve",
    "rules",
    "ls",
    "explain",
    "stats",
    "top",
    "record",
    "replay",
    "keygen",
    "demo",
    "completion",
]
ALL = ("-e", "SELECT * FROM ns")


class UsageTest(ToolTest):
    def test_the_overview_lists_every_command(self):
        listed = re.findall(r"^  ([a-z]+)  +[A-Z]", self.tool("--help").out, re.MULTILINE)
        self.assertEqual(listed, COMMANDS)

    def test_every_command_has_help_with_an_example(self):
        for command in COMMANDS:
            text = self.tool(command, "--help").out
            self.assertIn(f"Usage: dquob {command} ", text)
            self.assertIn(f"dquob {command}", text.partition("Examples:")[2])
            self.assertEqual(text, self.tool("help", command).out)

    def test_version(self):
        self.assertRegex(self.tool("--version").out, r"^dquob \d+\.\d+\.\d+\n$")

    def test_misspellings_get_a_suggestion(self):
        ns = self.numbers(1)
        self.assertIn("did you mean 'explain'", self.refusal("explian"))
        self.assertIn("did you mean '--format'", self.refusal("run", ns, *ALL, "--fromat", "csv"))
        self.assertIn("did you mean 'ns'", self.refusal("run", ns, *ALL, "--time", "nss=n"))
        self.assertIn("did you mean 'enable'", self.refusal("rules", "ipc://node", "enabel", "r"))

    def test_each_mistake_is_named(self):
        ns = self.numbers(1)
        run = ("run", ns, *ALL)
        for said, args in [
            ("a command is needed", ()),
            ("-e TEXT or -f FILE", ("run", ns)),
            ("NAME=FILE", ("run", *ALL)),
            ("ns=ns.jsonl", ("run", "ns.jsonl", *ALL)),
            ("absent.csv", ("run", "ns=absent.csv", *ALL)),
            ("absent.sql", ("run", ns, "-f", "absent.sql")),
            ("absent.fbs", (*run, "--schema", "ns=absent.fbs")),
            ("two inputs are named ns", (*run, ns)),
            ("only once", ("run", "a=-", "b=-", *ALL)),
            ("only once", (*run, *ALL)),
            ("not both", (*run, "-f", "q.sql")),
            ("--count needs a value", (*run, "--count")),
            ("--count", (*run, "--count", "-1")),
            ("jsonl|csv|table", (*run, "--format", "xml")),
            ("--queue", (*run, "--queue", "lots")),
            ("--rate", (*run, "--rate", "0")),
            ("--time ns=", (*run, "--speed", "2")),
            ("needs --time", (*run, "--lateness", "ns=1s")),
            ("NAME=VALUE", (*run, "--param", "7")),
            ("given twice", (*run, "--param", "a=1", "--param", "a=2")),
            ("dmy|mdy|ymd", (*run, "--date-order", "ns=ydm")),
            ("--listen EP", ("pub", ns)),
            ("not both", ("pub", ns, "--listen", "ipc://a", "--to", "ipc://b")),
            ("--from EP", ("sub", *ALL)),
            ("unexpected argument 'extra'", ("sub", "--from", "ipc://a", "extra", *ALL)),
            ("--timeout", ("sub", "--from", "ipc://a", "--timeout", "5", *ALL)),
            ("--listen EP", ("serve",)),
            ("endpoint", ("rules", "list")),
            ("name of a rule", ("rules", "ipc://a", "drop")),
            ("either", ("explain", *ALL)),
        ]:
            with self.subTest(args=args):
                self.assertIn(said, self.refusal(*args))

    def test_messages_cannot_drive_the_terminal(self):
        message = self.refusal("run", "ns=\x1b[2Jabsent.csv", *ALL)
        self.assertNotIn("\x1b", message)
        self.assertIn("\\u001b[2Jabsent.csv", message)
