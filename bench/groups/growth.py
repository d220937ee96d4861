"""Whether a node's costs grow in proportion to what it is given."""

from model import EVENT_TIME, Case, Group, Metric, Ratio, at_most, side

PROCESSOR_TIME = Metric("processor_ns", "ns", more_is_better=False)


def tenfold(what: str, count: int) -> Case:
    name = f"dquob_add_{what}"
    return Case(side(name, count=10 * count), [side(name, count=count)], what)


GROUP = Group(
    "growth",
    ratios=[
        Ratio(
            "ten_times_the_size",
            PROCESSOR_TIME,
            at_most(13),
            [
                tenfold("rules", 1000),
                tenfold("channels", 1000),
                tenfold("subscriptions", 1000),
                tenfold("producers", 100),
            ],
        ),
        Ratio(
            "publish_beside_a_wide_query",
            EVENT_TIME,
            at_most(3),
            [Case(side("dquob_wide_query", branches=1000), [side("dquob_wide_query", branches=1)])],
            seconds=2,
        ),
    ],
)
