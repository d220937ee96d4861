"""Filtered channels against hand-written ZeroMQ, TCP and C++."""

from model import (
    EVENT_RATE,
    EVENT_TIME,
    LARGE,
    MEDIAN_TIME,
    MEDIUM,
    SMALL,
    Case,
    Curve,
    Group,
    Ratio,
    Side,
    at_least,
    at_most,
    side,
)

SIZES = [SMALL, 4_000, 30_000, MEDIUM, LARGE]
PERCENTAGES = [1, 3, 10, 30, 100]
BATCH_BYTES = 65_536
LABELS = {
    "dquob": "dquob",
    "zeromq": "ZeroMQ",
    "tcp": "Plain TCP",
    "zeromq_batched": "ZeroMQ, batched",
}


def stream(name: str, size: int, percent: int = 100) -> Side:
    return side(name, **{"bytes": size, "pass": percent})


def against(baseline: str, size: int, percent: int = 100, label: str = "") -> Case:
    return Case(stream("dquob", size, percent), [stream(baseline, size, percent)], label)


def predicate(terms: int) -> Case:
    native = [side("native_predicate", terms=terms, branches=branches) for branches in (0, 1)]
    return Case(side("dquob_predicate", terms=terms), native, f"{terms} terms")


def carries(name: str, size: int) -> bool:
    return name != "zeromq_batched" or size < BATCH_BYTES


def by_size() -> Curve:
    series = {
        label: {size: stream(name, size) for size in SIZES if carries(name, size)}
        for name, label in LABELS.items()
    }
    return Curve("size", "Events of each size, all passing", "bytes an event", EVENT_RATE, series)


def by_pass_probability(adjective: str, size: int) -> Curve:
    series = {
        label: {percent: stream(name, size, percent) for percent in PERCENTAGES}
        for name, label in LABELS.items()
        if carries(name, size)
    }
    title = f"Source rate of {adjective} events, filtered at the source"
    return Curve(f"pass_{adjective}", title, "events that pass, %", EVENT_RATE, series)


GROUP = Group(
    "channels",
    ratios=[
        Ratio("small_vs_zeromq", EVENT_RATE, at_least(2), [against("zeromq", SMALL)]),
        Ratio(
            "small_vs_batched_zeromq", EVENT_RATE, at_least(0.9), [against("zeromq_batched", SMALL)]
        ),
        Ratio(
            "large_vs_tcp",
            EVENT_RATE,
            at_least(0.85),
            [against("tcp", MEDIUM, label="medium"), against("tcp", LARGE, label="large")],
        ),
        Ratio(
            "selective_large_vs_zeromq", EVENT_RATE, at_least(0.8), [against("zeromq", MEDIUM, 1)]
        ),
        Ratio(
            "round_trip_vs_zeromq",
            MEDIAN_TIME,
            at_most(1.5),
            [Case(side("dquob_round_trip"), [side("zeromq_round_trip")])],
            seconds=0.3,
        ),
        Ratio(
            "predicate_vs_native",
            EVENT_TIME,
            at_most(2),
            [predicate(3), predicate(12)],
            seconds=0.15,
        ),
    ],
    curves=[by_size(), by_pass_probability("small", SMALL), by_pass_probability("medium", MEDIUM)],
)
