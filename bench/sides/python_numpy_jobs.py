"""The side `dquob_array_job`, in NumPy: the same events, and the same checksum of the first result.

Usage: BUILD/python/python3 python_numpy_jobs.py BUILD/bench job=N seconds=S
Each job has several spellings, which must agree. A short trial chooses the quickest.
"""

import ctypes
import json
import sys
import time
from collections.abc import Callable, Iterator
from itertools import cycle, islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
# Takes the events that make one result.
Spelling = Callable[[Iterator[Array]], Array]

DETECTIONS = 700_000
SIDE = 2048
FRAMES_IN_A_MEAN = 64


def make_pool(dtype: str, length: int, modulus: int, count: int) -> list[Array]:
    bits = np.arange(count * length, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ bits >> np.uint64(31)) * np.uint64(0xBF58476D1CE4E5B9)
    whole = (bits >> np.uint64(32)) % np.uint64(modulus)
    return list((whole / 8 if dtype == "f4" else whole).astype(dtype).reshape(count, length))


def of_each(*functions: Callable[[Array], Array]) -> list[Spelling]:
    def spelling(function: Callable[[Array], Array]) -> Spelling:
        return lambda events: function(next(events))

    return [spelling(function) for function in functions]


def histogram() -> list[Spelling]:
    bins = np.empty(DETECTIONS, np.intp)
    return of_each(
        lambda x: np.histogram(x, 1000, (0, 71_000_000))[0],
        lambda x: np.bincount(x // 71_000, minlength=1000),
        lambda x: np.bincount(np.floor_divide(x, 71_000, out=bins), minlength=1000),
    )


def pixel_count() -> list[Spelling]:
    return of_each(lambda x: np.bincount(x, minlength=512 * 512))


def dark_subtraction() -> list[Spelling]:
    out = np.empty(SIDE * SIDE, np.uint16)
    dark = np.uint16(100)
    dark_row = np.full(SIDE * 8, dark)

    def by_rows(x: Array) -> Array:
        rows = out.reshape(-1, dark_row.size)
        np.maximum(x.reshape(rows.shape), dark_row, out=rows)
        return np.subtract(out, dark, out=out)

    return of_each(
        lambda x: np.subtract(np.maximum(x, dark, out=out), dark, out=out),
        lambda x: np.subtract(np.clip(x, dark, None, out=out), dark, out=out),
        by_rows,
    )


def binning() -> list[Spelling]:
    def columns(rows: Array) -> Array:
        pairs = rows[:, 0::2] + rows[:, 1::2]
        fours: Array = pairs[:, 0::2] + pairs[:, 1::2]
        return fours

    def by_slices(x: Array) -> Array:
        frame = x.reshape(SIDE, SIDE)
        rows = frame[0::4].astype(np.uint32)
        for first in (1, 2, 3):
            rows += frame[first::4]
        return columns(rows)

    return of_each(
        lambda x: x.reshape(SIDE // 4, 4, SIDE // 4, 4).sum(axis=(1, 3), dtype=np.uint32),
        lambda x: columns(x.reshape(SIDE // 4, 4, SIDE).sum(axis=1, dtype=np.uint32)),
        by_slices,
    )


def running_mean() -> list[Spelling]:
    def adding_in(dtype: str) -> Spelling:
        total = np.empty(SIDE * SIDE, dtype)

        def mean(events: Iterator[Array]) -> Array:
            total[:] = 0
            for frame in islice(events, FRAMES_IN_A_MEAN):
                np.add(total, frame, out=total)
            result: Array = total / FRAMES_IN_A_MEAN
            return result

        return mean

    return [adding_in("u4"), adding_in("f4")]


def zonal_mean() -> list[Spelling]:
    ones = np.ones(50, np.float32)
    return of_each(
        lambda x: x.reshape(38, 40, 50).mean(axis=2),
        lambda x: np.einsum("ij->i", x.reshape(-1, 50)) / 50,
        lambda x: np.einsum("ij,j->i", x.reshape(-1, 50), ones) / 50,
        lambda x: x.reshape(-1, 50) @ ones / 50,
    )


# Each has its spellings, the arguments of make_pool, and the events in a result.
JOBS = [
    (histogram, ("u4", DETECTIONS, 71_000_000, 8), 1),
    (pixel_count, ("u4", DETECTIONS, 512 * 512, 8), 1),
    (dark_subtraction, ("u2", SIDE * SIDE, 4096, 4), 1),
    (binning, ("u2", SIDE * SIDE, 4096, 4), 1),
    (running_mean, ("u2", SIDE * SIDE, 4096, 4), FRAMES_IN_A_MEAN),
    (zonal_mean, ("f4", 38 * 40 * 50, 4096, 64), 1),
]


def checksum(result: Array) -> int:
    whole = np.floor(result.ravel().astype(np.float64) * 400 + 0.5).astype(np.uint64)
    return int((whole * (np.arange(whole.size, dtype=np.uint64) % 251 + 1)).sum()) % 2**32


def results_per_second(spelling: Spelling, pool: list[Array], seconds: float) -> float:
    events, results, start = cycle(pool), 0, time.monotonic()
    while results == 0 or time.monotonic() < start + seconds:
        spelling(events)
        results += 1
    return results / (time.monotonic() - start)


def main() -> None:
    settings = dict(word.split("=") for word in sys.argv[2:])
    seconds = float(settings["seconds"])
    # As harness/peer.cc does for the C++ side, so that freed arrays are reused.
    trim_threshold, mmap_threshold = -1, -3
    ctypes.CDLL(None).mallopt(mmap_threshold, 32 << 20)
    ctypes.CDLL(None).mallopt(trim_threshold, 64 << 20)
    make_spellings, events, per_result = JOBS[int(settings["job"])]
    pool, spellings = make_pool(*events), make_spellings()
    checksums = {checksum(spelling(cycle(pool))) for spelling in spellings}
    if len(checksums) != 1:
        sys.exit("python_numpy_jobs.py: the spellings disagree")
    best = max(spellings, key=lambda one: results_per_second(one, pool, seconds / 5))
    rate = results_per_second(best, pool, seconds) * per_result
    figures = {"events_per_s": rate, "checksum": checksums.pop(), "spelling": spellings.index(best)}
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
