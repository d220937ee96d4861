"""From the 2002 paper on event scheduling and rate-sensitive join windows."""

import plots
from model import Curve, Exhibit, Figures, Measure, side
from papers.exhibit import LATENCY, milliseconds

LOADS = [20, 40, 60, 80, 90, 95]
PHASES = {"Weak": "weak_ms", "Strong": "strong_ms", "Weak again": "weak_again_ms"}
WIDE_AREA_MBIT = [45, 20]
WIDE_AREA_DELAY_MS = 25


def scheduling(measure: Measure) -> Exhibit:
    def service(name: str, **settings: int) -> list[float]:
        return [measure(side(name, ejf=ejf, **settings), 1, 1)["incident_ms"] for ejf in (0, 1)]

    times = {
        "The paper's example, as published": [8.75, 1.25],
        "The paper's example, on our scheduler": service("service_as_published"),
        "A late event behind nine newer ones": service("service_in_bursts"),
        "A steady load, 80% busy": service("service_steady", load=80),
    }
    rows = [["Arrivals", "First-come-first-served", "Earliest-job-first", "Ratio"]]
    rows += [[name, f"{a:.2f}", f"{b:.2f}", f"{a / b:.1f}"] for name, (a, b) in times.items()]

    steady = {float(load): service("service_steady", load=load) for load in LOADS}
    series = {
        name: [(load, pair[index]) for load, pair in steady.items()]
        for index, name in enumerate(["first-come-first-served", "earliest-job-first"])
    }
    title = "Mean service time under a steady load, at 1 ms an event"
    return Exhibit(rows, plots.trace(Curve("", title, "percent busy", LATENCY, {}), series))


def steps(figures: Figures) -> list[tuple[float, float]]:
    """The mean latency of each step that had a result, by the number of its first event."""
    return sorted(
        (float(name.removeprefix("from_")), value)
        for name, value in figures.items()
        if name.startswith("from_")
    )


def latency_rows(runs: dict[str, Figures]) -> list[list[str]]:
    return [["Run", *PHASES, "Events delivered", "On the link"]] + [
        [
            name,
            *(milliseconds(figures[key]) if key in figures else "" for key in PHASES.values()),
            f"{figures['delivered']:.0f} of {figures['events']:.0f}",
            f"{figures['link_bytes'] / 1e6:.1f} MB",
        ]
        for name, figures in runs.items()
    ]


def switching(measure: Measure) -> Exhibit:
    runs = {"LAN, source": measure(side("ert_switching"), 1, 1)}
    title = "Latency as three rules make a filter strong, and weak again"
    curve = Curve("", title, "events published", LATENCY, {})
    series = {name: steps(figures) for name, figures in runs.items()}
    return Exhibit(latency_rows(runs), plots.trace(curve, series))


def wide_area(measure: Measure) -> Exhibit:
    runs = {"LAN, source": measure(side("ert_switching"), 1, 1)}
    for mbit in WIDE_AREA_MBIT:
        for at_sink, place in enumerate(["source", "sink"]):
            run = side("ert_switching", mbit=mbit, delay_ms=WIDE_AREA_DELAY_MS, at_sink=at_sink)
            runs[f"{mbit} Mbit/s, {place}"] = measure(run, 1, 1)
    title = "Latency with the rules at the source or the sink of a wide-area link"
    curve = Curve("", title, "events published", LATENCY, {})
    series = {name: steps(figures) for name, figures in runs.items()}
    return Exhibit(latency_rows(runs), plots.trace(curve, series, logarithmic=True))
