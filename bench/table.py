"""Results as text for a terminal, and as Markdown."""

import os
import platform
import re
from collections.abc import Sequence
from pathlib import Path

from measure import CaseResult, RatioResult
from model import Target

HEADINGS = ["Ratio", "Value", "Spread", "Target", "Verdict", "Measured", "Over", "Which is"]
PREFIXES = [(1e9, "G"), (1e6, "M"), (1e3, "k")]


def short(value: float) -> str:
    """Three significant digits, and a prefix for the thousands."""
    value = float(f"{value:.3g}")
    scale, prefix = next((entry for entry in PREFIXES if value >= entry[0]), (1, ""))
    return f"{value / scale:.3g}{prefix}"


def quantity(value: float, unit: str) -> str:
    if unit.startswith("ns") and value >= 1e6:
        return f"{short(value / 1e6)} ms{unit.removeprefix('ns')}"
    if unit.startswith("ns") and value >= 1000:
        return f"{short(value / 1000)} us{unit.removeprefix('ns')}"
    if unit == "ms" and value >= 1000:
        return f"{short(value / 1000)} s"
    return f"{short(value)} {unit}"


def row(name: str, target: Target | None, case: CaseResult, code: str) -> list[str]:
    unit = case.metric.unit
    digits = 3 if case.case.is_fall else 2
    return [
        name,
        f"{case.value:.{digits}f}",
        f"{min(case.rounds):.{digits}f} to {max(case.rounds):.{digits}f}",
        "" if target is None else str(target),
        "" if target is None else "met" if target.margin(case.value) >= 0 else "missed",
        quantity(case.side_figure, unit),
        quantity(case.over_figure, unit),
        f"{code}{case.over}{code}",
    ]


def rows(results: Sequence[RatioResult], code: str = "") -> list[list[str]]:
    """A row for each ratio, and under it for its cases if it has several, and for its asides."""
    table = []
    for result in results:
        target = result.ratio.target
        table.append(row(f"{code}{result.ratio.name}{code}", target, result.overall, code))
        if len(result.cases) > 1 and not result.ratio.is_mean:
            table += [row(f"- {case.case.label}", target, case, code) for case in result.cases]
        table += [row(f"- {aside.case.label}", None, aside, code) for aside in result.asides]
    return table


def as_text(results: Sequence[RatioResult]) -> str:
    table = [HEADINGS, *rows(results)]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    return "\n".join("  ".join(map(str.ljust, cells, widths)).rstrip() for cells in table)


def machine() -> str:
    model = re.search(r"^model name\s*: (.+)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    processor = model[1] if model else platform.machine()
    return f"{len(os.sched_getaffinity(0))} cores of {processor}, Linux {platform.release()}"


def markdown(table: Sequence[list[str]]) -> str:
    """The first row holds the headings."""
    headings, *body = table
    lines = [headings, ["---"] * len(headings), *body]
    return "".join(f"| {' | '.join(cells)} |\n" for cells in lines)


def as_markdown(results: Sequence[RatioResult], command: str) -> str:
    body = "\n" + markdown([HEADINGS, *rows(results, code="`")]) if results else ""
    return f"`{command}` on {machine()}:\n{body}"
