"""The experiments of the two dQUOB papers. docs/papers.md gives the set-ups."""

from model import Case, Group, Ratio, at_least
from papers import paper_2000, paper_2002
from papers.exhibit import LATENCY

TARGETS = {"small": 0.45, "medium": 0.93, "large": 0.99}

GROUP = Group(
    "papers",
    ratios=[
        Ratio(
            f"ert_reduction_{size.name}",
            LATENCY,
            at_least(TARGETS[size.name]),
            [Case(paper_2000.overload(size, 1), [paper_2000.overload(size, 100)], is_fall=True)],
            seconds=1,
        )
        for size in paper_2000.SIZES
    ],
    exhibits={
        "overhead": paper_2000.table_2,
        "breakdown": paper_2000.figure_6,
        "latency": paper_2000.table_3,
        "scheduling": paper_2002.scheduling,
        "switching": paper_2002.switching,
        "wide_area": paper_2002.wide_area,
    },
    rounds=1,
)
