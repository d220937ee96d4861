"""Rules, arrays and the scheduler."""

from model import (
    BYTE_RATE,
    EVENT_RATE,
    EVENT_TIME,
    LARGE,
    MEDIUM,
    SMALL,
    Case,
    Curve,
    Group,
    Ratio,
    at_least,
    at_most,
    side,
)

SIZES = [SMALL, 4_000, 30_000, MEDIUM, LARGE]
LEVELS = [1, 2, 5, 10, 19, 38]
STREAMS = [1, 10, 100, 1000]

RELAY = {size: side("dquob_rules_local", bytes=size) for size in SIZES}
ARRAY_MAX = {size: side("dquob_array_max", bytes=size) for size in SIZES}
COPY = {size: side("memcpy", bytes=size) for size in SIZES}
SLICE = {count: side("dquob_slice", levels=count) for count in LEVELS}
COPY_LEVELS = {count: side("memcpy_levels", levels=count) for count in LEVELS}
REMOTE = {count: side("dquob_rules", streams=count) for count in STREAMS}
LOCAL = {count: side("dquob_rules_local", streams=count) for count in STREAMS}

GROUP = Group(
    "rules",
    ratios=[
        Ratio(
            "relay_large_vs_small", EVENT_TIME, at_most(1.5), [Case(RELAY[LARGE], [RELAY[SMALL]])]
        ),
        Ratio(
            "array_max_vs_memcpy",
            BYTE_RATE,
            at_least(1.4),
            [Case(ARRAY_MAX[MEDIUM], [COPY[MEDIUM]])],
        ),
        Ratio("slice_vs_memcpy", BYTE_RATE, at_least(0.7), [Case(SLICE[19], [COPY_LEVELS[19]])]),
        Ratio(
            "two_workers_vs_one",
            EVENT_RATE,
            at_least(1.8),
            [Case(side("dquob_workers", workers=2), [side("dquob_workers", workers=1)])],
        ),
        Ratio(
            "thousand_streams_vs_one", EVENT_RATE, at_least(0.6), [Case(REMOTE[1000], [REMOTE[1]])]
        ),
    ],
    curves=[
        Curve(
            "relay",
            "Time through a forwarding rule, in one process",
            "bytes an event",
            EVENT_TIME,
            {"dquob": RELAY},
        ),
        Curve(
            "array_max",
            "array_max of each event",
            "bytes an event",
            BYTE_RATE,
            {"dquob": ARRAY_MAX, "memcpy": COPY},
        ),
        Curve(
            "slice",
            "Output of a slice of a medium event",
            "levels taken, of 38",
            BYTE_RATE,
            {"dquob": SLICE, "memcpy": COPY_LEVELS},
        ),
        Curve(
            "streams",
            "Total rate of small events, with a rule on each channel",
            "channels",
            EVENT_RATE,
            {"dquob, two processes": REMOTE, "dquob, one process": LOCAL},
        ),
    ],
)
