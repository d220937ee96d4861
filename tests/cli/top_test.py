"""dquob top, on a terminal and off it."""

import codecs
import fcntl
import os
import re
import resource
import select
import signal
import struct
import termios
import time
import unicodedata

from rig import PATIENCE_S, ToolTest

ENTER, LEAVE, HOME = "\x1b[?1049h", "\x1b[?7h\x1b[?25h\x1b[?1049l", "\x1b[H"
OWN_CONTROLS = re.compile(r"\x1b\[(?:H|K|7?m|\?(?:1049|25|7)[hl])|\r+\n")
JOIN = "CREATE RULE j IF SELECT a.n FROM feed a [ROWS 7], feed b [ROWS 7] WHERE a.n = b.n"
STRANGE_NAME = "\x1b]0;x\x07\x9b\u202e" + "観測" * 20


def width_of(line):
    return sum(2 if unicodedata.east_asian_width(c) == "W" else 1 for c in line)


def as_a_job():
    """In a group of its own with a parent outside it, so that it can stop; and with no signal
    ignored, as some are under nohup or in the background."""
    os.setpgrp()
    for number in (signal.SIGINT, signal.SIGHUP, signal.SIGQUIT, signal.SIGTSTP):
        signal.signal(number, signal.SIG_DFL)


class Terminal:
    """dquob top on a pseudo-terminal."""

    def __init__(self, test, *args, size=(30, 160), kind="xterm", prepare=as_a_job):
        self.master, self.slave = os.openpty()
        test.addCleanup(os.close, self.master)
        test.addCleanup(os.close, self.slave)
        self.text = ""
        self._decoder = codecs.getincrementaldecoder("utf-8")()
        self.resize(*size)
        self.first_modes = self.modes()
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), self.slave)
        self.process = test.start(
            "top", *args, env=os.environ | {"TERM": kind}, preexec_fn=prepare, **streams
        )
        self.child = self.process.child
        resource.prlimit(self.child.pid, resource.RLIMIT_CORE, (0, 0))

    def resize(self, rows, columns):
        fcntl.ioctl(self.master, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))

    def modes(self):
        return termios.tcgetattr(self.slave)

    def press(self, keys):
        os.write(self.master, keys.encode())

    def read_until(self, holds):
        deadline = time.monotonic() + PATIENCE_S / 2
        while not holds():
            assert time.monotonic() < deadline, self.text[-3000:]
            if select.select([self.master], [], [], 1)[0]:
                self.text += self._decoder.decode(os.read(self.master, 1 << 16))

    def lines(self):
        """Those of the last frame that is known to be whole."""
        frames = self.text.split(HOME)
        frame = frames[-2] if len(frames) > 2 else ""
        return [OWN_CONTROLS.sub("", line) for line in re.split(r"\r+\n", frame)]

    def shows(self, pattern):
        self.read_until(lambda: re.search(pattern, "\n".join(self.lines())))
        return self.lines()

    def is_restored(self):
        self.read_until(lambda: self.text.rfind(LEAVE) > self.text.rfind(HOME))
        return self.modes() == self.first_modes


class TopTest(ToolTest):
    def busy_node(self):
        self.source, endpoint = self.listen("pub", *self.live_feed(), "--name", "mast")
        sql = "SELECT * FROM feed WHERE n % 4 = 0 AND '\x1b[2J' <> ''"
        self.reader = self.subscribe(endpoint, sql, "--name", STRANGE_NAME)
        self.tool("rules", endpoint, "add", "-e", JOIN)
        self.source.feed(*({"n": n} for n in range(100)))
        self.assertEqual([self.reader.event()["n"] for _ in range(25)][-1], 96)
        return endpoint

    def started(self, *args, **options):
        terminal = Terminal(self, *args, **options)
        terminal.read_until(lambda: HOME in terminal.text)
        self.assertNotEqual(terminal.modes(), terminal.first_modes)
        return terminal

    def test_it_shows_the_figures_as_they_change_and_text_as_text(self):
        terminal = Terminal(self, self.busy_node())
        terminal.shows(r"^mast .* saved 1.80 kB")
        terminal.shows(r"\nfeed +open +3 .* 100 ")
        terminal.shows(r"\nj +enabled ")
        terminal.shows(r"\nJOIN +INPUT .*\nj +feed +\S+ +7 +7 ")
        lines = terminal.shows(r"\n\\u001b\]0;x.* 25% +1.80 kB +[\d.]+ [num]?s +0 +0 +0 +SELECT")
        self.assertNotIn("sys.", "".join(lines[:-1]))
        terminal.press("a")
        terminal.shows(r"\nsys.channels +open")
        terminal.press("a")
        self.reader.child.send_signal(signal.SIGINT)
        terminal.shows(r"^mast(?![\s\S]*SUBSCRIBER)")
        terminal.press("q")
        terminal.process.finish()
        self.assertTrue(terminal.is_restored())
        self.assertTrue(OWN_CONTROLS.sub("", terminal.text).isprintable())

    def test_it_fits_any_size_and_scrolls(self):
        terminal = Terminal(self, self.busy_node())
        terminal.shows("SUBSCRIBER")
        for rows, columns in ((24, 80), (20, 40), (1, 1), (2, 19), (5, 200)):
            terminal.resize(rows, columns)
            terminal.read_until(lambda rows=rows: len(terminal.lines()) == rows)
            self.assertLessEqual(max(map(width_of, terminal.lines())), columns, terminal.lines())
            if columns == 40:
                terminal.shows(r"SUBSCRIBER +OUT/S +PASS +LOST")
        terminal.shows(r"CHANNEL.*\nfeed.*\n0 above")
        terminal.press("\x1b[B")
        terminal.shows(r"^mast.*\nCHANNEL[\s\S]*1 above")
        terminal.press("G")
        terminal.shows(r"\nJOIN[\s\S]* 0 below")

    def test_every_signal_leaves_the_terminal_as_it_was(self):
        _, endpoint = self.listen("serve")
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT):
            with self.subTest(number.name):
                terminal = self.started(endpoint)
                terminal.child.send_signal(number)
                terminal.process.finish(-number)
                self.assertTrue(terminal.is_restored())

    def test_ctrl_c_is_heard_from_a_controlling_terminal(self):
        def take_terminal():
            os.setsid()
            fcntl.ioctl(0, termios.TIOCSCTTY, 0)

        terminal = self.started(self.listen("serve")[1], prepare=take_terminal)
        terminal.press("\x03")
        terminal.process.finish(-signal.SIGINT)
        self.assertTrue(terminal.is_restored())

    def test_it_gives_the_terminal_back_while_it_is_suspended(self):
        terminal = self.started(self.listen("serve")[1])
        terminal.child.send_signal(signal.SIGTSTP)
        self.assertTrue(os.WIFSTOPPED(os.waitpid(terminal.child.pid, os.WUNTRACED)[1]))
        self.assertTrue(terminal.is_restored())
        terminal.child.send_signal(signal.SIGCONT)
        terminal.read_until(lambda: terminal.text.count(ENTER) == 2)
        self.assertNotEqual(terminal.modes(), terminal.first_modes)
        terminal.shows("no channels")
        terminal.press("q")
        terminal.process.finish()
        self.assertTrue(terminal.is_restored())

    def test_it_notes_a_silence_and_ends_with_the_node(self):
        node, endpoint = self.listen("serve")
        terminal = self.started(endpoint)
        node.child.send_signal(signal.SIGSTOP)
        terminal.shows("silent for")
        node.child.send_signal(signal.SIGCONT)
        terminal.shows(r"\nq quit")
        node.child.terminate()
        terminal.process.finish()
        self.assertTrue(terminal.is_restored())
        terminal.read_until(lambda: "has shut down" in terminal.text.partition(LEAVE)[2])

    def test_a_node_that_dies_is_a_failure(self):
        node, endpoint = self.listen("serve", "--lease", "5s")
        terminal = self.started(endpoint, "--lease", "5s")
        node.child.kill()
        terminal.read_until(lambda: "dquob: " in terminal.text.partition(LEAVE)[2])
        terminal.process.finish(1)
        self.assertTrue(terminal.is_restored())

    def test_a_subscribers_join_goes_by_its_id(self):
        endpoint = self.busy_node()
        sql = "SELECT a.n FROM feed a [ROWS 2], feed b [ROWS 2]"
        joiner = self.subscribe(endpoint, sql, "--name", "joiner", "--at", "source")
        top = self.start("top", endpoint)
        text = ""
        while not ("\njoiner " in text and "\nsubscription " in text):
            text += "\n" + top.line()
        number = re.search(r"\njoiner +(\d+) ", text)[1]
        self.assertIn(f"\nsubscription {number} ", text)
        joiner.stop()

    def test_off_a_terminal_it_prints_plain_reports(self):
        endpoint = self.busy_node()
        text = self.tool("top", endpoint, "--count", 2).out
        self.assertEqual(len(re.findall(r"^mast ", text, re.MULTILINE)), 2)
        self.assertRegex(text, r"観測 .* 25% .*SELECT \* FROM feed WHERE .*\\u001b\[2J")
        self.assertTrue(text.replace("\n", "").isprintable())

        piped = self.start("top", endpoint)
        piped.line()
        piped.child.stdout.close()
        piped.finish()

        dumb = Terminal(self, endpoint, kind="dumb")
        dumb.read_until(lambda: "JOIN" in dumb.text)
        self.assertNotIn("\x1b", dumb.text)
