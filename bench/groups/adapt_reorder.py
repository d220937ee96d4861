"""The adapt group's ratios for reordering, and for the statistics behind it."""

from model import EVENT_TIME, Aside, Case, Metric, Ratio, at_least, at_most, side

QUERY_TIME = Metric("query_ns", "ns/event", more_is_better=False)

BEFORE = side("dquob_shift", reorder=0)
AFTER = side("dquob_shift", reorder=1)


def on_over_off(worker: int, label: str) -> Case:
    on, off = (side("dquob_introspect", introspect=n, worker=worker) for n in (1, 0))
    return Case(on, [off], label)


RATIOS = [
    Ratio(
        "reoptimised_speedup",
        QUERY_TIME,
        at_least(20),
        [Case(BEFORE, [AFTER])],
        asides=[Aside(EVENT_TIME, Case(BEFORE, [AFTER], "with Publish and the queues"))],
    ),
    Ratio(
        "introspection_overhead",
        EVENT_TIME,
        at_most(1.05),
        [on_over_off(0, "terms in Publish"), on_over_off(1, "terms on a worker")],
    ),
]
