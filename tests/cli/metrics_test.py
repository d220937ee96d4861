"""--metrics, as Prometheus sees it."""

import os
import re
import select
import shutil
import signal
import socket
import subprocess
import time
import unittest
import urllib.request
from pathlib import Path

from rig import PATIENCE_S, ToolTest

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "dquob"
PROMTOOL = shutil.which("promtool") or shutil.which(CACHE / "promtool/bin/promtool")
HAS_METRICS = os.environ.get("DQUOB_METRICS", "true") == "true"
MANUAL = Path(__file__).resolve().parents[2] / "docs" / "monitoring.md"

METRICS = ("--metrics", "127.0.0.1:*")
ALL = ("-e", "SELECT * FROM ns")
JOIN = "CREATE RULE j IF SELECT a.n FROM feed a [AUTO 1s], feed b [AUTO 1s] WHERE a.n = b.n"
STRANGE_NAME = 'a"b\\c\nd\x1b[2J'


def url_of(process):
    return re.search(r"http://\S+", process.child.stderr.readline())[0]


def scrape(url):
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with direct.open(url, timeout=PATIENCE_S) as response:
        return response.read().decode()


def status_line(connection):
    with connection.makefile() as response:
        return response.readline().strip()


def page_when(url, holds):
    deadline = time.monotonic() + PATIENCE_S / 2
    while not holds(page := scrape(url)):
        assert time.monotonic() < deadline, page
        time.sleep(0.05)
    return page


def value(page, name, label=""):
    found = re.search(rf"^dquob_{name}(?:\{{.*{re.escape(label)}.*\}})? (\S+)$", page, re.MULTILINE)
    return float(found[1]) if found else None


def listening_addresses(pid):
    """As the kernel writes them."""
    sockets = {os.readlink(link) for link in Path(f"/proc/{pid}/fd").iterdir()}
    tables = [Path(f"/proc/{pid}/net/{name}") for name in ("tcp", "tcp6")]
    rows = [row.split() for t in tables if t.exists() for row in t.read_text().splitlines()[1:]]
    return [row[1] for row in rows if row[3] == "0A" and f"socket:[{row[9]}]" in sockets]


@unittest.skipUnless(HAS_METRICS, "built without prometheus-cpp")
class MetricsTest(ToolTest):
    def busy_node(self):
        """A source with a join and a subscriber, which has had a quarter of 100 events."""
        self.source, self.endpoint = self.listen("pub", *self.live_feed(), *METRICS)
        self.url = url_of(self.source)
        sql = "SELECT * FROM feed WHERE n % 4 = 0"
        self.reader = self.subscribe(self.endpoint, sql, "--name", STRANGE_NAME)
        self.tool("rules", self.endpoint, "add", "-e", JOIN)
        self.source.feed(*({"n": n} for n in range(100)))
        return page_when(
            self.url,
            lambda page: (
                value(page, "subscriber_events_in_total") == 100
                and value(page, "window_matched_rows_total") == 100
                and value(page, "subscriber_latency_seconds")
                and value(page, "subscriber_events_in_per_second") is not None
            ),
        )

    def test_the_page_has_the_nodes_figures_until_their_subjects_leave(self):
        page = self.busy_node()
        self.assertEqual(value(page, "channel_events_in_total", 'channel="feed"'), 100)
        self.assertEqual(value(page, "rule_enabled", 'rule="j"'), 1)
        self.assertEqual(value(page, "subscriber_events_out_total"), 25)
        self.assertEqual(value(page, "subscriber_pass_probability"), 0.25)
        self.assertEqual(value(page, "subscriber_lost_events_total"), 0)
        sent, saved = (value(page, f"subscriber_{n}") for n in ("bytes_out_total", "saved_bytes"))
        self.assertEqual(sent + saved, value(page, "channel_bytes_in_total", '"feed"'))
        self.assertIn(r'peer="a\"b\\c\\nd\\u001b[2J"', page)
        self.assertNotIn("sys.", page)
        self.assertEqual(page.count("\ndquob_subscriber_events_in_total"), 1)

        manual = MANUAL.read_text()
        for name in re.findall(r"# TYPE dquob_(\w+)", page):
            self.assertTrue(f"`{name.partition('_')[2]}`" in manual or name in manual, name)

        self.reader.child.send_signal(signal.SIGINT)
        self.tool("rules", self.endpoint, "drop", "j")
        page = page_when(self.url, lambda page: not re.search("_(subscriber|rule|window)_", page))
        self.assertEqual(set(re.findall('channel="(.*?)"', page)), {"feed"})

    @unittest.skipUnless(PROMTOOL, "promtool is missing; ./dev test fetches it")
    def test_promtool_finds_no_fault(self):
        command = [PROMTOOL, "check", "metrics"]
        verdict = subprocess.run(
            command, input=self.busy_node(), text=True, capture_output=True, check=False
        )
        self.assertEqual((verdict.returncode, verdict.stdout + verdict.stderr), (0, ""))

    def test_the_first_scrape_is_whole_and_does_not_start_a_publisher(self):
        source, endpoint = self.listen("pub", self.numbers(3), *METRICS)
        url = url_of(source)
        self.assertIn("dquob_node_workers", scrape(url))
        page_when(url, lambda page: value(page, "channel_events_in_total", '"ns"') == 0)
        self.assertEqual(self.subscribe(endpoint, ALL[1]).finish().column("n"), [0, 1, 2])
        source.finish()

    def test_run_and_sub_count_their_results(self):
        run = self.start("run", *self.live_feed(), "-e", "SELECT * FROM feed WHERE n > 0", *METRICS)
        source, endpoint = self.listen("pub", *self.live_feed())
        sub = self.subscribe(endpoint, "SELECT * FROM feed WHERE n > 0", *METRICS)
        for reader, writer in ((run, run), (sub, source)):
            url = url_of(reader)
            writer.feed({"n": 0}, {"n": 1}, {"n": 2})
            page_when(url, lambda page: value(page, "results_received_total") == 2)
            if reader is run:
                page_when(url, lambda page: value(page, "channel_events_in_total", "feed") == 3)
            writer.end_input()
            self.assertEqual(reader.finish().column("n"), [1, 2])

    def test_it_listens_only_where_it_is_told_and_stops_with_the_node(self):
        node = self.start("serve", "--listen", "ipc://node", "--metrics", "localhost:0")
        url = url_of(node)
        self.assertIn("dquob_node_workers", scrape(url))
        port = int(re.search(r":(\d+)", url)[1])
        self.assertEqual(listening_addresses(node.child.pid), [f"0100007F:{port:04X}"])
        node.child.terminate()
        node.finish()

    def test_idle_connections_do_not_hold_up_a_scrape(self):
        url = url_of(self.start("serve", "--listen", "ipc://node", *METRICS))
        address = ("127.0.0.1", int(re.search(r":(\d+)", url)[1]))
        idle = [socket.create_connection(address) for _ in range(200)]
        self.addCleanup(lambda: [connection.close() for connection in idle])
        for connection in idle[::2]:
            connection.sendall(b"GET /metrics HTTP/1.1\r\n")
        self.assertIn("dquob_node_workers", scrape(url))
        # The scrape did not wait for the newest to time out, and the oldest have made room.
        self.assertEqual(select.select(idle[-20:], [], [], 0)[0], [])
        self.assertEqual(idle[1].recv(1), b"")
        idle[-2].sendall(b"\r\n")
        self.assertEqual(status_line(idle[-2]), "HTTP/1.1 200 OK")

    def test_any_other_request_is_refused(self):
        url = url_of(self.start("serve", "--listen", "ipc://node", *METRICS))
        address = ("127.0.0.1", int(re.search(r":(\d+)", url)[1]))
        for request, code in {
            b"GET /other HTTP/1.1\r\n\r\n": 404,
            b"POST /metrics HTTP/1.1\r\n\r\n": 405,
            b"HEAD /metrics?a=b HTTP/1.0\r\n\r\n": 200,
        }.items():
            with socket.create_connection(address) as connection:
                connection.sendall(request)
                self.assertIn(f" {code} ", status_line(connection))
        self.assertIn("\nexposer_scrapes_total 1\n", scrape(url))

    def test_an_address_in_use_is_a_failure(self):
        with socket.create_server(("127.0.0.1", 0)) as taken:
            address = f"127.0.0.1:{taken.getsockname()[1]}"
            failed = self.tool("run", self.numbers(1), *ALL, "--metrics", address, code=1)
        self.assertIn(f"--metrics: cannot listen on {address}", failed.err)


class MetricsUsageTest(ToolTest):
    def test_a_vague_or_open_address_is_refused(self):
        run = ("run", self.numbers(1), *ALL)
        for address in ("0", ":0", "127.0.0.1", "127.0.0.1:65536", "127.0.0.1:0s", "127.0.0.1:0,0"):
            self.assertIn("expected HOST:PORT", self.refusal(*run, "--metrics", address))
        self.assertIn("--public-metrics", self.refusal(*run, "--metrics", "0.0.0.0:0"))
        self.assertIn("needs --metrics", self.refusal(*run, "--public-metrics"))

    @unittest.skipIf(HAS_METRICS, "built with prometheus-cpp")
    def test_a_build_without_the_library_says_so(self):
        self.assertIn(
            "without prometheus-cpp", self.refusal("run", self.numbers(1), *ALL, *METRICS)
        )
