"""Starts the built tool, talks to it through pipes, and cleans up after each test."""

import json
import os
import subprocess
import tempfile
import threading
import unittest
from pathlib import Path

BUILD = Path(os.environ.get("DQUOB_BUILD") or Path(__file__).resolve().parents[2] / "build")
TOOL = BUILD / "cli" / "dquob"

# Only a failing test waits this long.
PATIENCE_S = 120


class Process:
    """A running program. It is killed if it outlasts the patience, so no read waits for ever."""

    def __init__(self, command, folder, **streams):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        self.child = subprocess.Popen(
            list(map(str, command)), cwd=folder, encoding="utf-8", **pipes | streams
        )
        self.watchdog = threading.Timer(PATIENCE_S, self.child.kill)
        self.watchdog.start()
        self.out = self.err = ""

    def send(self, text):
        self.child.stdin.write(text)
        self.child.stdin.flush()

    def feed(self, *events):
        self.send(json_lines(events))

    def line(self):
        line = self.child.stdout.readline()
        assert line, f"the output ended: {self.child.stderr.read()}"
        return line.rstrip("\n")

    def event(self):
        return json.loads(self.line())

    def end_input(self):
        if self.child.stdin:
            self.child.stdin.close()

    def finish(self, code=0):
        """Reads the rest of the output, and requires the exit code. It leaves the input open."""
        if self.child.stdout and not self.child.stdout.closed:
            self.out = self.child.stdout.read()
        if self.child.stderr:
            self.err = self.child.stderr.read()
        got = self.child.wait()
        assert got == code, f"{self.child.args[1:]} exited with {got}, not {code}: {self.err}"
        return self

    def events(self):
        return [json.loads(line) for line in self.out.splitlines()]

    def column(self, name):
        return [event[name] for event in self.events()]

    def stop(self):
        self.watchdog.cancel()
        self.child.kill()
        try:
            self.child.__exit__(None, None, None)
        except BrokenPipeError:
            self.child.wait()


def json_lines(events):
    return "".join(json.dumps(event) + "\n" for event in events)


class ToolTest(unittest.TestCase):
    """Every process runs in the test's own temporary folder."""

    maxDiff = None

    def setUp(self):
        folder = tempfile.TemporaryDirectory(prefix="dquob")
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def write(self, name, text):
        (self.folder / name).write_text(text, encoding="utf-8")
        return name

    def read_json(self, name):
        return json.loads((self.folder / name).read_text())

    def events_file(self, channel, events):
        """The argument that publishes `events` as `channel`."""
        return f"{channel}={self.write(f'{channel}.jsonl', json_lines(events))}"

    def numbers(self, count):
        return self.events_file("ns", ({"n": n} for n in range(count)))

    def live_feed(self):
        """The arguments that publish standard input as the channel `feed`."""
        return "feed=-", "--schema", "feed=" + self.write("feed.fbs", "table Feed { n: long; }")

    def start_program(self, *command, **streams):
        process = Process(command, self.folder, **streams)
        self.addCleanup(process.stop)
        return process

    def start(self, *args, **streams):
        return self.start_program(TOOL, *args, **streams)

    def tool(self, *args, code=0, stdin=""):
        """Runs a command to its end."""
        process = self.start(*args)
        process.send(stdin)
        process.end_input()
        return process.finish(code)

    def refusal(self, *args):
        """The message of a command that must exit with 2 and print nothing."""
        process = self.tool(*args, code=2)
        self.assertEqual(process.out, "")
        return process.err

    def listen(self, *args):
        """A process that listens on a free port, and its endpoint."""
        process = self.start(*args, "--listen", "tcp://127.0.0.1:*")
        return process, process.line()

    def subscribe(self, endpoint, sql, *more):
        if "--rejoin" not in more:
            more += ("--rejoin", "0s")
        return self.start("sub", "--from", endpoint, "-e", sql, "--timeout", "inf", *more)

    def stats_when(self, endpoint, holds):
        """Asks the node for its statistics until `holds` is true of them."""
        for _ in range(2000):
            if holds(stats := self.tool("stats", endpoint, "--json").events()[0]):
                return stats
        return self.fail(f"the statistics stayed at {stats}")

    def await_channel(self, endpoint):
        self.stats_when(endpoint, lambda stats: not stats["channels"][0]["name"].startswith("sys."))

    def await_subscribers(self, endpoint, count=1):
        self.stats_when(endpoint, lambda stats: len(stats["subscribers"]) == count)
