"""The side `dquob`, in Python at both ends: the same schema, query, phases and checks.

Usage: BUILD/python/python3 python_stream.py BUILD/bench bytes=N built=0|1 seconds=S
Each event is published from a dict with a NumPy array; with built=1, from a Record made beforehand.
"""

import ctypes
import json
import os
import sys
import time
from collections.abc import Mapping
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from operator import itemgetter
from pathlib import Path
from typing import Any

import numpy as np

import dquob

SCHEMA = dquob.Schema.load(Path(__file__).parents[1] / "event.fbs")
INTEGERS = ("timestep", "ticket", "species", "level_min", "level_max")
REALS = ("lat_min", "lat_max", "lon_min", "lon_max", "quality")
SCALARS = itemgetter(*INTEGERS, *REALS)


def make_pool(size: int) -> list[dict[str, Any]]:
    """As Pool::ForStream, with the event that ends a phase last."""
    random = np.random.default_rng(2000)

    def block(length: int) -> dict[str, Any]:
        event: dict[str, Any] = {name: int(random.integers(100)) for name in INTEGERS}
        event |= {name: float(random.random(dtype=np.float32)) for name in REALS}
        return event | {"values": random.random(length, dtype=np.float32)}

    length = (size - len(SCHEMA.record(block(0)).buffer)) // 4
    count = min(max(32_000_000 // size, 10), 1000)
    count -= count % 100 if count >= 100 else 0
    return [*(block(length) for _ in range(count)), block(length) | {"timestep": -1}]


def digest(event: Mapping[str, Any]) -> int:
    """Of the scalars, and of the array's length and ends."""
    values = event["values"]
    return hash((SCALARS(event), len(values), values.item(0), values.item(-1)))


def tally(checksum: int, value: int) -> int:
    return (checksum * 0x9E3779B97F4A7C15 + value) % 2**64


def consume(link: "Connection[Any, Any]") -> None:
    with dquob.Node() as node:
        blocks = node.subscribe(link.recv(), "SELECT * FROM blocks WHERE ticket < 100")
        link.send("subscribed")
        count = checksum = 0
        for event in blocks:
            count, checksum = count + 1, tally(checksum, digest(event))
            if event["timestep"] < 0:
                link.send((count, checksum, time.monotonic()))
                count = checksum = 0


def produce(
    link: "Connection[Any, Any]", size: int, built: bool, seconds: float
) -> dict[str, float]:
    pool = make_pool(size)
    *digests, last_digest = map(digest, pool)
    *events, last = [SCHEMA.record(event) if built else event for event in pool]
    with dquob.Node("tcp://127.0.0.1:*", shared_memory=False) as node:
        blocks = node.advertise("blocks", SCHEMA, allow_blocking=True)
        link.send(node.endpoints[0])
        link.recv()
        for phase in (min(seconds / 5, 0.2), seconds):
            start, cycles = time.monotonic(), 0
            while cycles == 0 or time.monotonic() < start + phase:
                for event in events:
                    blocks.publish(event)
                cycles += 1
            blocks.publish(last)
            count, checksum, end = link.recv()
            expected = 0
            for value in [*digests * cycles, last_digest]:
                expected = tally(expected, value)
            if (count, checksum) != (cycles * len(events) + 1, expected):
                sys.exit("python_stream.py: wrong results")
    rate = count / (end - start)
    event_bytes = len(SCHEMA.record(last).buffer)
    return {"events": count, "events_per_s": rate, "bytes_per_s": rate * event_bytes}


def keep_freed_memory() -> None:
    """Sets the allocator's two thresholds as harness/peer.cc does for the C++ side."""
    trim_threshold, mmap_threshold = -1, -3
    ctypes.CDLL(None).mallopt(mmap_threshold, 32 << 20)
    ctypes.CDLL(None).mallopt(trim_threshold, 64 << 20)


def main() -> None:
    settings = dict(word.split("=") for word in sys.argv[2:])
    keep_freed_memory()
    near, far = Pipe()
    if os.fork() == 0:
        near.close()
        consume(far)
        return
    far.close()
    size, built = int(settings["bytes"]), settings["built"] == "1"
    figures = produce(near, size, built, float(settings["seconds"]))
    if os.wait()[1] != 0:
        sys.exit("python_stream.py: the consumer failed")
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
