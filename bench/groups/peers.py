"""dquob against Fast DDS and core NATS. docs/peers.md gives the set-ups."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import product
from pathlib import Path

import plots
from model import (
    EVENT_RATE,
    LARGE,
    MEDIUM,
    SMALL,
    Case,
    Choices,
    Exhibit,
    Group,
    Measure,
    Ratio,
    Side,
    Tuning,
    at_least,
    side,
)
from table import short

SIZES = {SMALL: "612 B", MEDIUM: "304 KB", LARGE: "2.73 MB"}
PERCENTAGES = [100, 10, 1]
SUBSCRIBERS = [1, 32, 200]
HEADLINE = [(SMALL, 1), *((size, 100) for size in SIZES)]  # The loads that the ratios divide.

RATIO_SECONDS = 0.4
CELL_SECONDS = 0.2

# Each setting's first value is where tuning starts. Large events in flight must fit the segment.
HISTORIES = {SMALL: (1000, 100, 300, 3000), MEDIUM: (16, 4, 100), LARGE: (8, 2, 16)}
SELECTIVE_HISTORIES = {SMALL: (1000, 100, 300, 3000), MEDIUM: (100, 16, 500), LARGE: (100, 8, 30)}
FASTDDS_CHOICES: Choices = (("async", (0, 1)), ("heartbeat_us", (2000, 200, 50_000)))
NATS_CHOICES: Choices = (
    ("window_mb", (16, 1, 4)),
    ("buffer_kb", (256, 32, 2048)),
    ("gogc", (1000, 100)),
)

Maker = Callable[[int, int, int], Side]  # From a size, a percentage and the subscribers.


def load(name: str, size: int, percent: int, subscribers: int, **more: int) -> Side:
    # Stock SQL needs many seconds for one large event, and a hundred of them would take too long.
    is_patient = subscribers == 1 and (percent == 100 or name != "fastdds_sql")
    settings = {"bytes": size, "pass": percent, "patience": 20 if is_patient else 3}
    return side(name, subscribers=subscribers, **settings, **more)


def isolated(plain: Side) -> Side:
    return replace(plain, program="peers/dquob_peers", is_isolated=True)


def peer(name: str, size: int, percent: int, subscribers: int, tuning: Tuning | None) -> Side:
    return replace(isolated(load(name, size, percent, subscribers)), tuning=tuning)


def dquob(*, ipc: bool) -> Maker:
    return lambda *cell: load("dquob_fan_out", *cell, ipc=int(ipc))


def dquob_on_one_host(size: int, percent: int, subscribers: int = 1) -> Side:
    tuning = Tuning(load("dquob_fan_out", size, percent, 1), (("ipc", (0, 1)),))
    return replace(load("dquob_fan_out", size, percent, subscribers), tuning=tuning)


def fastdds_trial(size: int, percent: int, subscribers: int) -> tuple[str, int, int, int]:
    """The one of three loads on which a cell's settings are chosen."""
    if subscribers > 1:
        return "fastdds_plug_in", size, 10, 32
    return ("fastdds", size, 100, 1) if percent == 100 else ("fastdds_plug_in", size, 1, 1)


def fastdds(name: str) -> Maker:
    def make(size: int, percent: int, subscribers: int) -> Side:
        histories = SELECTIVE_HISTORIES if percent < 100 and subscribers == 1 else HISTORIES
        trial = peer(*fastdds_trial(size, percent, subscribers), None)
        # With many filters, Fast DDS 2.9 makes fragments that are too long for UDP, and stalls.
        udp = (0, 1) if subscribers == 1 else (0,)
        tuning = Tuning(trial, (("history", histories[size]), ("udp", udp), *FASTDDS_CHOICES))
        return peer(name, size, percent, subscribers, tuning)

    return make


def nats(name: str) -> Maker:
    def make(size: int, percent: int, subscribers: int) -> Side:
        tuning = Tuning(peer("nats", size, 100, 1, None), NATS_CHOICES)
        return peer(name, size, percent, subscribers, tuning)

    return make


TCP, IPC = dquob(ipc=False), dquob(ipc=True)
UNFILTERED, PLUG_IN = fastdds("fastdds"), fastdds("fastdds_plug_in")
AT_SINK, BY_SUBJECT = nats("nats"), nats("nats_by_subject")

# A heading, the sides, and the percentages at which they are of interest.
COLUMNS = [
    ("dquob, TCP", TCP, PERCENTAGES),
    ("dquob, ipc", IPC, PERCENTAGES),
    ("Fast DDS, no filter", UNFILTERED, [100]),
    ("Fast DDS, hand-written", PLUG_IN, PERCENTAGES),
    ("Fast DDS, scalar SQL", fastdds("fastdds_scalar_sql"), PERCENTAGES),
    ("Fast DDS, stock SQL", fastdds("fastdds_sql"), PERCENTAGES),
    ("NATS, at the sink", AT_SINK, PERCENTAGES),
    ("NATS, by subject", BY_SUBJECT, [10, 1]),
]
CELLS = list(product(SIZES, PERCENTAGES, SUBSCRIBERS))


def column(measure: Measure, make: Maker, percentages: list[int]) -> Iterator[str]:
    """A bound holds for larger events and more subscribers too, so those are not run."""
    bounds: dict[tuple[int, int, int], float] = {}
    for size, percent, subscribers in CELLS:
        if percent not in percentages:
            yield ""
            continue
        inherited = [
            bound
            for (its_size, its_percent, its_subscribers), bound in bounds.items()
            if its_size <= size and its_percent == percent and its_subscribers <= subscribers
        ]
        if inherited:
            yield f"< {short(min(inherited))}"
            continue
        figures = measure(make(size, percent, subscribers), CELL_SECONDS, 1)
        if EVENT_RATE.key in figures:
            yield short(figures[EVENT_RATE.key])
        else:
            bounds[size, percent, subscribers] = figures["under_events_per_s"]
            yield f"< {short(figures['under_events_per_s'])}"


def grid(measure: Measure) -> Exhibit:
    columns = [list(column(measure, make, percentages)) for _, make, percentages in COLUMNS]
    rows = [
        [SIZES[size], f"{percent}%", str(subscribers), *cells]
        for (size, percent, subscribers), *cells in zip(CELLS, *columns, strict=True)
    ]
    return Exhibit([["Event", "Passing", "Subscribers", *(name for name, *_ in COLUMNS)], *rows])


def headline(measure: Measure) -> Exhibit:
    names = ["dquob, TCP", "dquob, ipc", "Fast DDS, shared memory", "Core NATS"]
    panels = {}
    for size, percent in HEADLINE:
        peers = [UNFILTERED, AT_SINK] if percent == 100 else [PLUG_IN, BY_SUBJECT]
        sides = [make(size, percent, 1) for make in (TCP, IPC, *peers)]
        title = f"{SIZES[size]} events, {'all' if percent == 100 else f'{percent}%'} passing"
        panels[title] = [measure(one, RATIO_SECONDS, 3)[EVENT_RATE.key] for one in sides]
    rows = [[title, *map(short, rates)] for title, rates in panels.items()]
    return Exhibit(
        [["Events/s at the source", *names], *rows],
        plots.panels("Events a second at the source, with one subscriber", names, panels),
    )


def settings(measure: Measure) -> Exhibit:
    sides = [dquob_on_one_host(*cell) for cell in HEADLINE]
    sides += [make(*cell) for make in (PLUG_IN, AT_SINK) for cell in CELLS]
    rows = []
    for tuning in dict.fromkeys(one.tuning for one in sides if one.tuning):
        figures = measure(replace(tuning.trial, tuning=tuning), CELL_SECONDS, 1)
        chosen = " ".join(f"{name}={figures[name]:g}" for name, _ in tuning.choices)
        trial = " ".join(word for word in tuning.trial.arguments if "patience" not in word)
        rows.append([f"`{trial}`", f"`{chosen}`"])
    return Exhibit([["Tried on", "Best"], *rows])


GROUP = Group(
    "peers",
    ratios=[
        Ratio(
            "selective_vs_fastdds",
            EVENT_RATE,
            at_least(30),
            [Case(dquob_on_one_host(SMALL, 1), [PLUG_IN(SMALL, 1, 1)])],
            RATIO_SECONDS,
        ),
        Ratio(
            "all_sizes_vs_fastdds",
            EVENT_RATE,
            at_least(4),
            [
                Case(
                    dquob_on_one_host(size, 100, many),
                    [UNFILTERED(size, 100, many)],
                    f"{label}, to {many}",
                )
                for (size, label), many in product(SIZES.items(), SUBSCRIBERS)
            ],
            RATIO_SECONDS,
        ),
        Ratio(
            "fan_out_vs_nats",
            EVENT_RATE,
            at_least(3),
            [
                Case(TCP(SMALL, 100, many), [AT_SINK(SMALL, 100, many)], f"to {many}")
                for many in SUBSCRIBERS[1:]
            ],
            RATIO_SECONDS,
        ),
        Ratio(
            "all_sizes_vs_nats",
            EVENT_RATE,
            at_least(3),
            [
                Case(TCP(size, 100, 1), [AT_SINK(size, 100, 1)], label)
                for size, label in SIZES.items()
            ],
            RATIO_SECONDS,
        ),
    ],
    exhibits={"headline": headline, "settings": settings, "grid": grid},
    prepare=Path(__file__).resolve().parent.parent / "peers" / "prepare",
)
