"""The tool's speed at reading a file."""

from model import Case, Group, Metric, Ratio, at_most, side

ROW_TIME = Metric("ns_per_row", "ns/row", more_is_better=False)

GROUP = Group(
    "files",
    ratios=[
        Ratio(
            "flights_vs_python_csv",
            ROW_TIME,
            at_most(1),
            [
                Case(
                    side("flights.py", dquob=1, gzip=gzip),
                    [side("flights.py", dquob=0, gzip=gzip)],
                    label,
                )
                for gzip, label in enumerate(["plain", "gzipped"])
            ],
        )
    ],
)
