"""What dquob costs apart from its speed. It has no targets. docs/benchmarks.md gives the method."""

from collections.abc import Sequence

from model import LARGE, MEDIUM, SMALL, Exhibit, Figures, Group, Measure, Side, side
from table import quantity, short

RUNS = 3


def in_turn(measure: Measure, sides: Sequence[Side], seconds: float) -> list[Figures]:
    """The medians of each side, whose runs alternate."""
    for count in range(1, RUNS):
        for one in sides:
            measure(one, seconds, count)
    return [measure(one, seconds, RUNS) for one in sides]


def duration(seconds: float) -> str:
    return quantity(seconds * 1000, "ms")


def mebibytes(size: float) -> str:
    return f"{size / 2**20:.1f} MiB"


def curve(measure: Measure) -> Exhibit:
    rows = [["", "Without keys", "With keys", "Times slower"]]
    for label, size in (("Small events", SMALL), ("Medium events", MEDIUM)):
        sides = [side("dquob", bytes=size, curve=keys) for keys in (0, 1)]
        plain, keyed = (run["events_per_s"] for run in in_turn(measure, sides, 0.4))
        rates = [quantity(rate, "events/s") for rate in (plain, keyed)]
        rows.append([label, *rates, f"{plain / keyed:.2f}"])
    trips = in_turn(measure, [side("dquob_round_trip", curve=keys) for keys in (0, 1)], 0.5)
    for label, key in (("Round trip, median", "median_ns"), ("Round trip, p99", "p99_ns")):
        plain, keyed = (run[key] for run in trips)
        rows.append([label, quantity(plain, "ns"), quantity(keyed, "ns"), f"{keyed / plain:.2f}"])
    return Exhibit(rows)


def latency(measure: Measure) -> Exhibit:
    rows = [["Events", "Each second", "Median", "p99"]]
    for label, size, rate in (
        ("Small", SMALL, 1000),
        ("Small", SMALL, 100_000),
        ("Medium", MEDIUM, 1000),
    ):
        run = measure(side("dquob_paced", bytes=size, rate=rate), 1, RUNS)
        times = [quantity(run[key], "ns") for key in ("median_ns", "p99_ns")]
        rows.append([label, f"{rate:,}", *times])
    return Exhibit(rows)


def idle(measure: Measure) -> Exhibit:
    rows = [["Rules and subscriptions", "Process", "Of one core", "Wakes a second", "Peak memory"]]
    for channels in (1, 1000):
        run = measure(side("dquob_idle", channels=channels), 5, 1)
        rows += [
            [
                f"{channels:,}",
                process.capitalize(),
                f"{run[f'{process}_cpu']:.3%}",
                short(run[f"{process}_wakes_per_s"]),
                mebibytes(run[f"{process}_bytes"]),
            ]
            for process in ("producer", "consumer")
        ]
    return Exhibit(rows)


def peaks(run: Figures) -> list[float]:
    return [run["producer_bytes"] - run["pool_bytes"], run["consumer_bytes"]]


def memory(measure: Measure) -> Exhibit:
    rows = [["Events, at full speed", "Producer's peak", "Consumer's peak"]]
    for label, size, events in (
        ("small", SMALL, 500_000),
        ("medium", MEDIUM, 2000),
        ("large", LARGE, 200),
    ):
        run = measure(side("dquob_job", bytes=size, events=events), 0, RUNS)
        rows.append([f"{events:,} {label}", *map(mebibytes, peaks(run))])
    return Exhibit(rows)


def growth(measure: Measure) -> Exhibit:
    rows = [["Job", "Set-up", "Time", "Producer's peak", "Consumer's peak"]]
    forms = [duration, duration, mebibytes, mebibytes]
    for name, count, fixed in (
        ("events", 300_000, {}),
        ("channels", 100, {"events": 200_000}),
        ("subscribers", 10, {"events": 10_000}),
    ):
        sides = [side("dquob_job", **fixed, **{name: n}) for n in (count, 10 * count)]
        few, many = (
            [run["set_up_seconds"], run["seconds"], *peaks(run)]
            for run in in_turn(measure, sides, 0)
        )
        rows.append([f"{count:,} {name}", *(form(a) for form, a in zip(forms, few, strict=True))])
        cells = (f"{form(b)} ({b / a:.1f}x)" for form, a, b in zip(forms, few, many, strict=True))
        rows.append([f"{10 * count:,} {name}", *cells])
    return Exhibit(rows)


GROUP = Group(
    "costs",
    ratios=[],
    exhibits={"curve": curve, "latency": latency, "idle": idle, "memory": memory, "growth": growth},
)
