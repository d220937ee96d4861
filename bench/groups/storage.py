"""One load, direct, relayed and through JetStream. It has no targets. docs/choosing.md uses it."""

from functools import partial

from groups.costs import in_turn
from model import EVENT_RATE, MEDIUM, SMALL, Exhibit, Group, Measure, side
from table import short

SECONDS = 0.5
LOADS = {
    "612 B, all passing": {"bytes": SMALL, "pass": 100},
    "612 B, 1% passing": {"bytes": SMALL, "pass": 1},
    "304 KB, all passing": {"bytes": MEDIUM, "pass": 100},
}
WAYS = {
    "Direct": partial(side, "dquob"),
    "Through a relay": partial(side, "dquob_relayed"),
    "JetStream, one server": partial(side, "stored.py", replicas=1),
    "JetStream, three replicas": partial(side, "stored.py", replicas=3),
    "One server, and a worker in a group": partial(side, "stored.py", replicas=1, worker=1),
    "One server, and a worker with a partition": partial(side, "stored.py", replicas=1, worker=2),
}


def rates(measure: Measure) -> Exhibit:
    columns = [
        in_turn(measure, [way(**load) for way in WAYS.values()], SECONDS) for load in LOADS.values()
    ]
    rows = [
        [name, *(short(run[EVENT_RATE.key]) for run in runs)]
        for name, *runs in zip(WAYS, *columns, strict=True)
    ]
    return Exhibit([["Events a second at the source", *LOADS], *rows])


GROUP = Group("storage", ratios=[], exhibits={"rates": rates})
