"""The shaped link, through its program. A busy machine only makes it slower, so no test can fail
for that: each time is checked against the least that the shape allows."""

import json
import random
import socket
import subprocess
import sys
import time
import unittest
from concurrent.futures import ThreadPoolExecutor

PROGRAM = sys.argv.pop(1)


def read_all(peer):
    with peer.makefile("rb") as stream:
        return stream.read()


def write_all(peer, data):
    peer.sendall(data)
    peer.shutdown(socket.SHUT_WR)


class LinkTest(unittest.TestCase):
    def keep(self, resource):
        self.addCleanup(resource.__exit__, None, None, None)
        return resource

    def start(self, *settings):
        self.server = self.keep(socket.create_server(("127.0.0.1", 0)))
        self.server.settimeout(60)
        command = [PROGRAM, f"tcp://127.0.0.1:{self.server.getsockname()[1]}", *settings]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self.link = self.keep(subprocess.Popen(command, text=True, **pipes))
        self.port = int(self.link.stdout.readline().rpartition(":")[2])

    def connect(self):
        client = self.keep(socket.create_connection(("127.0.0.1", self.port), timeout=60))
        target = self.keep(self.server.accept()[0])
        target.settimeout(60)
        return client, target

    def tell(self, line):
        print(line, file=self.link.stdin, flush=True)
        return json.loads(self.link.stdout.readline())

    def carry(self, *transfers):
        """Sends each (from, to, size) at once, and gives the seconds that they took."""
        start = time.monotonic()
        with ThreadPoolExecutor(2 * len(transfers)) as pool:
            expected = []
            for source, sink, size in transfers:
                data = random.Random(size).randbytes(size)
                pool.submit(write_all, source, data)
                expected.append((data, pool.submit(read_all, sink)))
            for data, received in expected:
                self.assertTrue(received.result() == data)
        return time.monotonic() - start

    def test_bytes_arrive_whole_both_ways_and_are_counted(self):
        self.start("mbit=inf")
        client, target = self.connect()
        self.carry((client, target, 3_000_001), (target, client, 5_000_003))
        self.assertEqual(self.tell(""), {"to_target": 3_000_001, "from_target": 5_000_003})

    def test_connections_share_the_rate(self):
        self.start("mbit=8")
        self.assertGreaterEqual(self.carry(*[(*self.connect(), 100_000) for _ in range(3)]), 0.29)

    def test_the_shape_changes_while_it_runs(self):
        self.start("mbit=inf")
        client, target = self.connect()
        self.tell("mbit=8 delay_ms=100")
        self.assertGreaterEqual(self.carry((target, client, 100_000)), 0.2)

    def test_a_link_that_is_down_holds_the_sender_back_and_loses_nothing(self):
        self.start("mbit=0")
        client, target = self.connect()
        client.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 65536)
        sent = client.send(bytes(8_000_000))
        self.assertLess(sent, 1_000_000)
        client.shutdown(socket.SHUT_WR)
        self.assertEqual(self.tell("")["to_target"], 0)
        self.tell("mbit=1000")
        self.assertEqual(len(read_all(target)), sent)

    def test_a_bad_target_or_setting_is_named(self):
        for words in (["ipc://link"], ["tcp://127.0.0.1:0"], ["tcp://127.0.0.1:0", "mbit=-1"]):
            done = subprocess.run([PROGRAM, *words], capture_output=True, text=True, check=False)
            self.assertNotEqual(done.returncode, 0)
            self.assertIn(f"'{words[-1]}'", done.stderr)


if __name__ == "__main__":
    unittest.main()
