"""The tool's rig, with NATS servers. Its tests skip where there are none."""

import json
import os
import sys
import unittest
from collections import Counter
from pathlib import Path

from nats_servers import PROGRAM, Server, until

sys.path.append(str(Path(__file__).resolve().parents[1] / "cli"))
from rig import BUILD, ToolTest

__all__ = ["BUILD", "NatsTest"]

HAS_CLIENT = os.environ.get("DQUOB_JETSTREAM") != "false"


def bag(events):
    return Counter(json.dumps(event, sort_keys=True) for event in events)


@unittest.skipUnless(PROGRAM and HAS_CLIENT, "it needs nats-server, and a build with libnats")
class NatsTest(ToolTest):
    def serve_nats(self, settings="", name="one", jetstream=""):
        self.server = self.another_server(settings, name, jetstream)
        self.nats = self.server.endpoint
        return self.server

    def another_server(self, settings="", name="two", jetstream=""):
        server = Server(self.folder, name, settings=settings, jetstream=jetstream)
        self.addCleanup(server.kill)
        return server

    def store(self, *args, code=0):
        return self.tool("pub", *args, "--to", self.nats, "--timeout", "100s", code=code)

    def follow(self, sql, *more):
        return self.start("sub", "--from", self.nats, "-e", sql, "--timeout", "100s", *more)

    def read(self, sql, *more, code=0):
        return self.follow(sql, *more).finish(code)

    def worker(self, sql, *more):
        return self.start("serve", "--from", self.nats, "-e", sql, *more)

    def until_stored(self, channel, n, *more):
        """A subscriber ends at an earlier run's End for as long as the next has not begun."""

        def is_there():
            reader = self.follow(f"SELECT n FROM {channel} WHERE n = {n}", *more)
            line = reader.child.stdout.readline()
            reader.stop()
            return line

        until(is_there, f"{n} in '{channel}'")

    def expire(self, channel, keep=0):
        """Has the channel lose all but its last messages."""
        self.server.api(f"STREAM.PURGE.dquob_{channel}", {"keep": keep})

    def assert_same_bag(self, got, wanted):
        got, wanted = bag(got), bag(wanted)
        self.assertTrue(wanted)
        faults = {"missing": wanted - got, "extra": got - wanted}
        told = {kind: (len(each), sorted(each)[:3]) for kind, each in faults.items() if each}
        self.assertEqual(told, {})
