"""The adapt group's ratio and curves for many filters on one channel."""

from model import EVENT_TIME, Case, Curve, Metric, Ratio, Side, at_most, side

SUBSCRIBE_TIME = Metric("ns_per_subscribe", "ns/subscription", more_is_better=False)
COUNTS = [1, 4, 10, 100, 1000, 10_000]


def filters(count: int, *, by_range: bool = False, tcp: bool = False) -> Side:
    return side("dquob_many_filters", filters=count, range=int(by_range), tcp=int(tcp))


RATIOS = [
    Ratio(
        "many_filters_vs_one",
        EVENT_TIME,
        at_most(3.5),
        [
            Case(filters(10_000), [filters(1)], "equality"),
            Case(filters(10_000, by_range=True), [filters(1, by_range=True)], "range"),
        ],
    ),
]

CURVES = [
    Curve(
        "filters",
        "Time to publish an event, of which 1% match one filter",
        "filters",
        EVENT_TIME,
        {
            "equality": {count: filters(count) for count in COUNTS},
            "range": {count: filters(count, by_range=True) for count in COUNTS},
        },
    ),
    Curve(
        "subscribing",
        "Mean time to subscribe",
        "subscriptions",
        SUBSCRIBE_TIME,
        {
            "one process": {count: filters(count) for count in COUNTS[3:]},
            "over TCP": {count: filters(count, tcp=True) for count in COUNTS[3:]},
        },
    ),
]
