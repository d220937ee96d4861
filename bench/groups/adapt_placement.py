"""The adapt group's ratio for `auto`."""

from model import MEDIUM, Case, Metric, Ratio, at_most, side

LATENCY = Metric("mean_ns", "ns", more_is_better=False)

AUTO, SOURCE, RELAY, SINK = range(4)


def auto_over(places: list[int], label: str, **settings: int) -> Case:
    auto, *fixed = (side("dquob_placed", at=at, **settings) for at in [AUTO, *places])
    return Case(auto, fixed, label)


SLOW_LINK = {"bytes": MEDIUM, "mbit": 100, "relay": 1}

# Without a relay, `relay` is the source.
RATIOS = [
    Ratio(
        "auto_vs_best_placement",
        LATENCY,
        at_most(1.15),
        [
            auto_over([SOURCE, RELAY, SINK], "slow link", rate=25, **SLOW_LINK),
            auto_over([SOURCE, SINK], "busy source", hogs=3, passes=30_000),
            auto_over([SOURCE, SINK], "many subscribers", subscribers=16, passes=5000),
            auto_over(
                [RELAY],
                "many subscribers to halves of each event, behind a slow link",
                rate=10,
                subscribers=8,
                kept=38_000,
                **SLOW_LINK,
            ),
        ],
        seconds=1,
    )
]
