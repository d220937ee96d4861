"""The Python package against the C++ API."""

from model import EVENT_RATE, MEDIUM, SMALL, Aside, Case, Group, Ratio, at_least, side


def against_cpp(size: int, label: str, *, built: int = 0, baseline: str = "dquob") -> Case:
    return Case(
        side("python_stream.py", bytes=size, built=built), [side(baseline, bytes=size)], label
    )


GROUP = Group(
    "python",
    ratios=[
        Ratio(
            "python_vs_cpp",
            EVENT_RATE,
            at_least(0.8),
            [against_cpp(MEDIUM, "dicts of arrays")],
            seconds=1,
            asides=[
                Aside(EVENT_RATE, against_cpp(MEDIUM, "C++ copies too", baseline="dquob_copying")),
                Aside(EVENT_RATE, against_cpp(MEDIUM, "records built beforehand", built=1)),
                Aside(EVENT_RATE, against_cpp(SMALL, "small events")),
            ],
        )
    ],
)
