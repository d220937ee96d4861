"""Each of Nexmark's queries gives DuckDB's answer, and those said to be bounded are."""

import csv
import json
import os
import subprocess
import tempfile
import unittest
from collections import Counter
from datetime import datetime, timedelta
from pathlib import Path
from statistics import mean

import duckdb

from engines import BUILD
from nexmark import generator
from nexmark.generator import Stream
from nexmark.queries import QUERIES, SCHEMA
from nexmark_answers import ANSWERS

SEED = int(os.environ.get("DQUOB_SEED", "1"))
MIDNIGHT = 1_709_337_600
STREAMS = {
    # Several events share a millisecond, and the stream crosses a midnight.
    "dense": Stream(15_000, SEED, rate=1200, start_s=MIDNIGHT - 3),
    # Many windows close, and sessions both continue and end.
    "steady": Stream(6000, SEED, rate=20, start_s=MIDNIGHT - 100),
    # It has every hour of the day.
    "sparse": Stream(3000, SEED, rate=0.025),
}
# The join memory of those queries for which 2 MiB is too little or too much to tell.
MEMORY = {3: "1MiB", 6: "1MiB", 13: "16MiB", 16: "8MiB", 18: "8MiB", 19: "8MiB", 20: "8MiB"}
TIMES = ("time", "expires")


def run(query, folder, *options):
    command = [BUILD / "cli/dquob", "run", "-f", query.file, *options]
    for name in query.inputs:
        command += [f"{name}={folder}/{name}.bin", "--schema", f"{name}={SCHEMA}"]
        command += ["--root", f"{name}={name.title()}", "--time", f"{name}=time"]
    return subprocess.run(command, capture_output=True, encoding="utf-8", check=False)


def load(stream, folder):
    """The generator's rows, which reach DuckDB without passing through FlatBuffers or dquob."""
    db = duckdb.connect(config={"threads": 1, "autoinstall_known_extensions": False})
    for name, make in generator.ROWS.items():
        rows = list(make(stream))
        with (folder / "rows.csv").open("w", newline="") as file:
            csv.writer(file).writerows((n, *row) for n, row in enumerate(rows))
        types = {"n": "BIGINT"} | {
            field: "BIGINT" if isinstance(value, int) else "TEXT"
            for field, value in rows[0]._asdict().items()
        }
        times = ", ".join(f"make_timestamp({t} // 1000) AS {t}" for t in TIMES if t in types)
        db.execute(
            f"""CREATE TABLE {name} AS SELECT * REPLACE ({times})
                FROM read_csv(?, columns = ?, auto_detect = false, nullstr = '-')""",
            [str(folder / "rows.csv"), types],
        )
    return db


def comparable(value, sample):
    """`value` is from either engine, and `sample` is DuckDB's for the same column."""
    if isinstance(sample, datetime) and isinstance(value, str):
        whole, _, fraction = value.removesuffix("Z").partition(".")
        return datetime.fromisoformat(whole) + timedelta(microseconds=int(fraction.ljust(6, "0")))
    return float(f"{value:.13g}") if isinstance(sample, float) else value


def counted(rows, sample):
    return Counter(
        tuple(comparable(value, like) for value, like in zip(row, sample, strict=True))
        for row in rows
    )


class NexmarkTest(unittest.TestCase):
    def generate(self, stream):
        folder = tempfile.TemporaryDirectory(prefix="dquob")
        self.addCleanup(folder.cleanup)
        for name in generator.ROWS:
            generator.write(stream, name, Path(folder.name))
        return Path(folder.name)

    def test_every_query_gives_duckdbs_answer(self):
        self.assertEqual([query.number for query in QUERIES], list(range(23)))
        answered = set()
        for name, stream in STREAMS.items():
            folder = self.generate(stream)
            db = load(stream, folder)
            for query in QUERIES:
                with self.subTest(query.name, stream=name, seed=SEED):
                    done = run(query, folder)
                    self.assertEqual(done.returncode, 0, done.stderr)
                    ours = [json.loads(line).values() for line in done.stdout.splitlines()]
                    theirs = db.execute(ANSWERS[query.number]).fetchall()
                    self.assertEqual(len(ours), len(theirs))
                    if theirs:
                        answered.add(query.number)
                        wrong = counted(ours, theirs[0]) - counted(theirs, theirs[0])
                        self.assertEqual(list(wrong)[:3], [])
        self.assertEqual(answered, set(ANSWERS))

    def test_only_the_bounded_queries_fit_a_long_stream_in_a_small_memory(self):
        # The short stream has a whole day, and the long one has weeks.
        short, long = (self.generate(Stream(n, SEED, rate=0.05)) for n in (7500, 150_000))
        for query in QUERIES:
            memory = MEMORY.get(query.number, "2MiB")
            for folder, fits in ((short, True), (long, query.is_bounded)):
                with self.subTest(query.name, is_long=folder == long, seed=SEED):
                    summary = folder / "summary.json"
                    done = run(query, folder, "--join-memory", memory, "--summary", summary)
                    self.assertEqual(json.loads(summary.read_text())["complete"], fits, done.stderr)
                    self.assertEqual("memory" in done.stderr, not fits, done.stderr)

    def test_the_generator_has_nexmarks_proportions_hot_keys_and_sizes(self):
        stream = Stream(50_000, SEED)
        people, auctions, bids = (
            list(make(stream)) for make in (generator.people, generator.auctions, generator.bids)
        )
        self.assertEqual([len(people), len(auctions), len(bids)], [1000, 3000, 46_000])
        self.assertEqual(bids, list(generator.bids(stream)))
        self.assertNotEqual(bids, list(generator.bids(Stream(50_000, SEED + 1))))
        for values, due, within in [
            ((bid.auction % 100 == 0 for bid in bids), 0.5, 0.02),
            ((bid.bidder % 100 == 1 for bid in bids), 0.75, 0.02),
            ((auction.seller % 100 == 0 for auction in auctions), 0.75, 0.04),
            ((bid.price < 10_000 for bid in bids), 1 / 3, 0.02),
            (((auction.expires - auction.time) / 1e6 for auction in auctions), 167, 10),
            ((32 + len(bid.extra) for bid in bids), 100, 1),
            ((48 + len(a.item + a.description + a.extra) for a in auctions), 500, 5),
            ((8 + len("".join(person[2:])) for person in people), 200, 3),
        ]:
            self.assertAlmostEqual(mean(map(float, values)), due, delta=within)
