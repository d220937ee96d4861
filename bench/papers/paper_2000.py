"""From "dQUOB: Managing Large Data Flows Using Dynamic Embedded Queries"."""

from dataclasses import dataclass
from itertools import product

import chart
import plots
from model import LARGE, MEDIUM, SMALL, Curve, Exhibit, Measure, Metric, Side, side
from papers.exhibit import LATENCY, milliseconds, nanoseconds, percent

ROUNDS = 5  # Of the experiments in memory, which are short.
PASS_PERCENT = 10  # Of Figure 6's queries.


@dataclass(frozen=True)
class Size:
    name: str
    label: str
    bytes: int
    events: int  # In our Table 3.
    # As published in Tables 2 and 3.
    overhead: float
    gbit_per_s: float
    weak_ms: float
    strong_ms: float
    reduction: str


SIZES = [
    Size("small", "612 B", SMALL, 30_000, 0.91, 0.02, 113.37, 62.19, "45%"),
    Size("medium", "304 KB", MEDIUM, 1_000, 0.04, 10, 922.44, 63.99, "93%"),
    Size("large", "2.73 MB", LARGE, 300, 0.004, 90, 11627.08, 65.56, "99%"),
]


def overload(size: Size, pass_percent: int) -> Side:
    return side("ert_overload", bytes=size.bytes, events=size.events, **{"pass": pass_percent})


def event_time(measure: Measure, name: str, size: Size, **settings: int) -> float:
    return measure(side(name, bytes=size.bytes, **settings), 0.25, ROUNDS)["ns_per_event"]


def table_2(measure: Measure) -> Exhibit:
    rows = [
        [
            "Event",
            "Overhead over copy, paper",
            "Ours",
            "Rate, paper",
            "Ours",
            "Our time, shared",
            "Copied",
        ]
    ]
    ours = []
    for size in SIZES:
        shared, copied = (event_time(measure, "quoblet_overhead", size, copy=c) for c in (0, 1))
        rate = 8 * size.bytes / shared
        ours.append((float(size.bytes), rate))
        rows.append(
            [
                size.label,
                f"{size.overhead:g}",
                f"{shared / copied:.2g}",
                f"{size.gbit_per_s:g} Gbit/s",
                f"{float(f'{rate:.3g}'):,g} Gbit/s",
                nanoseconds(shared),
                nanoseconds(copied),
            ]
        )
    title = "Event size over a quoblet's overhead in memory"
    curve = Curve("", title, "bytes in an event", Metric("", "Gbit/s", more_is_better=True), {})
    published = [(float(size.bytes), size.gbit_per_s) for size in SIZES]
    return Exhibit(rows, chart.as_svg(curve, {"ours": ours, "paper": published}))


def figure_6(measure: Measure) -> Exhibit:
    rows = [
        [
            "Query",
            "Event",
            "Action, for each event in",
            "Query, as written",
            "Its share",
            "Query, optimised",
            "Its share",
            "Gain",
        ]
    ]
    bars = []
    for (scan, query), size in product(enumerate(["Selects", "Scan and selects"]), SIZES):
        action = event_time(measure, "quoblet_action", size) * PASS_PERCENT / 100
        settings = {"scan": scan, "pass": PASS_PERCENT}
        times = {
            form: event_time(measure, "quoblet_query", size, optimise=optimise, **settings)
            for optimise, form in enumerate(["as written", "optimised"])
        }
        row = [query, size.label, nanoseconds(action)]
        for form, time in times.items():
            row += [nanoseconds(time), percent(time / (time + action))]
            label = f"{query}, {size.label}, {form}"
            bars.append((label, [time, action], nanoseconds(time + action)))
        rows.append([*row, f"{times['as written'] / times['optimised']:.1f}x"])
    title = "A rule's time for each event, by query and action"
    return Exhibit(rows, plots.shares(title, ["query", "action"], bars))


def table_3(measure: Measure) -> Exhibit:
    rows = [["Event", "P = 1, paper", "Ours", "P = 0.01, paper", "Ours", "Fall, paper", "Ours"]]
    names = ["P = 1, ours", "P = 0.01, ours", "P = 1, paper", "P = 0.01, paper"]
    series: dict[str, list[tuple[float, float]]] = {name: [] for name in names}
    for size in SIZES:
        weak, strong = (measure(overload(size, p), 1, 1)[LATENCY.key] for p in (100, 1))
        for name, value in zip(names, [weak, strong, size.weak_ms, size.strong_ms], strict=True):
            series[name].append((size.bytes, value))
        times = map(milliseconds, [size.weak_ms, weak, size.strong_ms, strong])
        rows.append([size.label, *times, size.reduction, percent(1 - strong / weak)])
    title = "Mean end-to-end latency on a 100 Mbit/s link"
    return Exhibit(rows, chart.as_svg(Curve("", title, "bytes in an event", LATENCY, {}), series))
