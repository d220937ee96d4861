"""Readers in other processes of one host, beside iceoryx. docs/peers.md gives the set-ups."""

from dataclasses import replace

from groups import peers
from model import (
    EVENT_RATE,
    LARGE,
    MEDIAN_TIME,
    MEDIUM,
    SMALL,
    Case,
    Group,
    Ratio,
    Side,
    Tuning,
    at_least,
    at_most,
    side,
)

READERS = [1, 8]
# A short queue keeps large events in the cache, and a long one lets small events come in runs.
QUEUES = {SMALL: (256, 64), MEDIUM: (16, 4, 64), LARGE: (4, 1, 16)}


def iceoryx(size: int, readers: int, poll: int, borrowed: int) -> Side:
    trial = peers.isolated(
        side("iceoryx", bytes=size, readers=readers, poll=poll, borrowed=borrowed)
    )
    queues = QUEUES[SMALL if borrowed else size]
    return replace(trial, tuning=Tuning(trial, (("queue", queues),)))


def cases(*sizes: int, borrowed: int = 0) -> list[Case]:
    return [
        Case(
            side("dquob_local", bytes=size, readers=readers, borrowed=borrowed),
            [iceoryx(size, readers, poll, borrowed) for poll in (0, 1)],
            f"{peers.SIZES[size]}, {readers} {'reader' if readers == 1 else 'readers'}",
        )
        for size in sizes
        for readers in READERS
    ]


GROUP = Group(
    "local",
    ratios=[
        Ratio("large_vs_iceoryx", EVENT_RATE, at_least(0.95), cases(MEDIUM, LARGE), 0.3),
        Ratio(
            "borrowed_vs_iceoryx", EVENT_RATE, at_least(1.5), cases(MEDIUM, LARGE, borrowed=1), 0.3
        ),
        Ratio("small_vs_iceoryx", EVENT_RATE, at_least(5), cases(SMALL), 0.3),
        Ratio(
            "round_trip_vs_iceoryx",
            MEDIAN_TIME,
            at_most(1),
            [Case(side("dquob_round_trip", local=1), [peers.isolated(side("iceoryx_round_trip"))])],
        ),
    ],
    prepare=peers.GROUP.prepare,
)
