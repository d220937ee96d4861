"""Recordings, both ways, against the format's own @mcap/core; payloads against flatc."""

import base64
import json
import os
import random
import shutil
import subprocess
import unittest
import zlib
from pathlib import Path

from rig import BUILD, ToolTest

MCAP_TESTS = Path(__file__).resolve().parents[1] / "mcap"
PEER = BUILD / "mcap-peer"
FLATC = os.environ.get("DQUOB_FLATC", "flatc")
SCHEMA = "namespace lab; table Tick { n: long; label: string; } root_type Tick;"
TICKS = [{"n": n, "label": f"tick {n}"} for n in range(1, 61)]


def install_peer():
    """Puts the script and the packages that its lock file pins in the build folder."""
    shutil.copytree(MCAP_TESTS / "peer", PEER, dirs_exist_ok=True)
    lock, installed = PEER / "package-lock.json", PEER / "node_modules" / "installed.json"
    if not installed.exists() or installed.read_text() != lock.read_text():
        command = ["npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund"]
        subprocess.run(command, cwd=PEER, check=True)
        shutil.copy(lock, installed)


def encoded(data):
    return base64.b64encode(data).decode()


@unittest.skipUnless(shutil.which("node") and shutil.which("npm"), "Node.js or npm is absent")
class PeerTest(ToolTest):
    @classmethod
    def setUpClass(cls):
        install_peer()

    def peer(self, *args, description=None):
        process = self.start_program("node", PEER / "peer.js", *args)
        if description:
            process.feed(description)
        process.end_input()
        return process.finish().events()[0]

    def flatc(self, *args):
        self.start_program(FLATC, *args).finish()

    def record_ticks(self, *options):
        inputs = self.events_file("a", TICKS), self.events_file("b", TICKS[::2])
        schema = self.write("tick.fbs", SCHEMA)
        flags = "--schema", f"a={schema}", "--time", "a=n", "--time", "b=n", "--step", "a=n * 7"
        _, endpoint = self.listen("pub", *inputs, *flags)
        sql = "SELECT * FROM a; SELECT * FROM b"
        self.tool("record", "--from", endpoint, "-e", sql, "--out", "r.mcap", *options)

    def test_it_reads_what_dquob_records(self):
        for compression in ("zstd", "none"):
            self.record_ticks("--compression", compression, "--chunk-size", "600", "--overwrite")
            got = self.peer("read", "r.mcap")
            self.assertEqual(set(got["compressions"]), {compression.replace("none", "")})
            self.assertGreater(len(got["compressions"]), 5)
            self.assertEqual(
                [(c["topic"], c["encodings"], c["count"]) for c in got["channels"]],
                [("a", ["flatbuffer"] * 2, 60), ("b", ["flatbuffer"] * 2, 30)],
            )
            self.assertCountEqual(got["indexed"], got["streamed"])
            content = (self.folder / "r.mcap").read_bytes()
            self.assertEqual(got["dataCrc"], zlib.crc32(content[: got["dataEnd"]]))
            self.assertNotEqual(got["summaryCrc"], 0)

        ours = [message for message in got["streamed"] if message["channel"] == 1]
        self.assertEqual(
            [(m["sequence"], int(m["time"])) for m in ours], [(n, n + 1) for n in range(60)]
        )
        self.assertEqual(got["channels"][0]["type"], "lab.Tick")
        (self.folder / "r.bfbs").write_bytes(base64.b64decode(got["channels"][0]["schema"]))
        (self.folder / "last.bin").write_bytes(base64.b64decode(ours[-1]["data"]))
        self.flatc("--json", "--strict-json", "--raw-binary", "r.bfbs", "--", "last.bin")
        self.assertEqual(self.read_json("last.json"), TICKS[-1])

        ranged = self.peer("read", "r.mcap", 20, 22)["indexed"]
        self.assertEqual([m["time"] for m in ranged], ["20", "21", "21", "22"])

    def test_it_reads_gaps_and_ends_as_nothing_and_a_cut_file_as_dquob_does(self):
        got = self.peer("read", MCAP_TESTS / "data" / "version-1.mcap")
        self.assertEqual([channel["count"] for channel in got["channels"]], [6, 2, 3, 0])
        self.assertCountEqual(got["indexed"], got["streamed"])

        # Here the progress and the end have chunks with no message.
        self.record_ticks("--chunk-size", "1")
        self.assertEqual(len(self.peer("read", "r.mcap")["indexed"]), 90)
        path = self.folder / "r.mcap"
        os.truncate(path, path.stat().st_size // 3)
        got = self.peer("read", "r.mcap")
        self.assertFalse(got["whole"])
        times = [int(m["time"]) for m in got["streamed"] if m["channel"] == 1]
        reader = self.start("run", "a=r.mcap", "-e", "SELECT n FROM a")
        self.assertEqual(reader.finish(3).column("n"), times)

    def describe_ticks(self, ticks):
        """For the peer to write, with flatc's own schema and payloads, beside a topic in JSON."""
        names = [self.write(f"{tick['n']}.json", json.dumps(tick)) for tick in ticks]
        self.flatc("-b", "--schema", self.write("tick.fbs", SCHEMA))
        self.flatc("-b", "tick.fbs", *names)
        schema = encoded((self.folder / "tick.bfbs").read_bytes())
        messages = []
        for tick in ticks:
            data = encoded((self.folder / f"{tick['n']}.bin").read_bytes())
            messages.append({"channel": 1, "time": tick["n"], "data": data})
            messages.append({"channel": 0, "time": tick["n"], "data": encoded(b"{}")})
        return {
            "channels": [
                {"topic": "/log", "encoding": "json", "type": "Log", "schema": ""},
                {"topic": "/ticks", "encoding": "flatbuffer", "type": "lab.Tick", "schema": schema},
            ],
            "messages": messages,
        }

    def test_dquob_reads_what_it_writes(self):
        rng = random.Random(1)
        ticks = sorted(TICKS, key=lambda tick: tick["n"] + rng.randrange(15))
        description = self.describe_ticks(ticks)
        no_index = dict.fromkeys(("useChunkIndex", "useMessageIndex", "useStatistics"), False)
        no_repeats = dict.fromkeys(("repeatSchemas", "repeatChannels"), False)
        query = "run", "ticks=p.mcap", "-e", "SELECT * FROM ticks"
        for compression, options in [
            ("zstd", {}),
            ("lz4", {}),
            (None, {"useChunks": False}),
            ("lz4", no_index | no_repeats),
            ("zstd", no_repeats),
            (None, {"useMessageIndex": False}),
        ]:
            with self.subTest(compression=compression, options=options):
                layout = {"compression": compression, "options": {"chunkSize": 500} | options}
                self.peer("write", "p.mcap", description=description | layout)
                whole = self.tool(*query)
                self.assertEqual((whole.events(), whole.err), (ticks, ""))
                ranged = self.tool(*query, "--since", 20, "--until", 30).events()
                self.assertEqual(ranged, [tick for tick in ticks if 20 <= tick["n"] < 30])

        # The disorder loses nothing, and the other topic is explained.
        replay, endpoint = self.listen("replay", "p.mcap")
        counts = self.subscribe(endpoint, "SELECT count(*) AS n FROM ticks GROUP BY TUMBLE(20ns)")
        self.assertEqual(counts.finish().column("n"), [19, 20, 20, 1])
        self.assertRegex(replay.finish().err, "'log' cannot be read: .*'json'")
        self.assertIn("'json'", self.refusal("run", "log=p.mcap", "-e", "SELECT * FROM log"))

    def test_a_recording_that_it_rewrites_says_what_was_left_out(self):
        description = self.describe_ticks(TICKS[:2])
        description["channels"][1]["metadata"] = {"dquob.version": "1"}
        self.peer("write", "p.mcap", description=description)
        reader = self.tool("run", "ticks=p.mcap", "-e", "SELECT * FROM ticks")
        self.assertEqual(reader.events(), TICKS[:2])
        self.assertIn("another program rewrote", reader.err)
