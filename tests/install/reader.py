"""Subscribes, with a filter, to what the installed command publishes."""

import subprocess
from pathlib import Path

import dquob

Path("tiles.jsonl").write_text("".join(f'{{"n": {n}, "v": [{n}.5, 1.5]}}\n' for n in range(10)))
producer = subprocess.Popen(["dquob", "pub", "tiles=tiles.jsonl", "--listen", "ipc://tiles"])
try:
    with dquob.Node() as node:
        events = node.subscribe("ipc://tiles", "SELECT v FROM tiles WHERE n > 7", timeout=100)
        assert [event["v"].tolist() for event in events] == [[8.5, 1.5], [9.5, 1.5]]
    assert producer.wait() == 0
finally:
    producer.kill()
