"""Draws a curve as SVG, with both axes logarithmic."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from html import escape
from itertools import cycle

from measure import Points
from model import Curve
from table import quantity, short

WIDTH, HEIGHT = 800, 440
LEFT, RIGHT, TOP, BOTTOM = 80, 590, 50, 380
# Okabe and Ito's colours, which stay distinct under colour blindness.
COLOURS = ["#d55e00", "#0072b2", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"]


@dataclass(frozen=True)
class Axis:
    ticks: list[float]
    start: float  # The pixel of the first tick.
    end: float

    def at(self, value: float) -> float:
        share = math.log(value / self.ticks[0]) / math.log(self.ticks[-1] / self.ticks[0])
        return round(self.start + share * (self.end - self.start), 1)


def ticks_around(values: Sequence[float]) -> list[float]:
    """At least two round numbers, from the least of `values` or below to the greatest or above."""
    low, high = min(values), max(values)
    steps = (1,) if high / low > 300 else (1, 2, 5)
    powers = range(math.floor(math.log10(low)) - 1, math.ceil(math.log10(high)) + 2)
    ticks = [step * 10.0**power for power in powers for step in steps]
    first = max(index for index, tick in enumerate(ticks) if tick <= low)
    last = min(index for index, tick in enumerate(ticks) if tick >= high)
    return ticks[first : max(last, first + 1) + 1]


def text(x: float, y: float, words: str, anchor: str = "middle", more: str = "") -> str:
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}" {more}>{escape(words)}</text>'


def frame(curve: Curve, xs: Axis, ys: Axis) -> Iterator[str]:
    yield f'<rect width="{WIDTH}" height="{HEIGHT}" fill="white"/>'
    yield text(LEFT, TOP - 22, curve.title, "start", 'font-size="16" font-weight="bold"')
    for tick in xs.ticks:
        yield f'<path d="M{xs.at(tick)} {TOP}V{BOTTOM}" stroke="#ddd"/>'
        yield text(xs.at(tick), BOTTOM + 20, short(tick))
    for tick in ys.ticks:
        yield f'<path d="M{LEFT} {ys.at(tick)}H{RIGHT}" stroke="#ddd"/>'
        yield text(LEFT - 8, ys.at(tick) + 4, short(tick), "end")
    yield text((LEFT + RIGHT) / 2, BOTTOM + 44, curve.x_label)
    yield text(-(TOP + BOTTOM) / 2, 22, curve.metric.unit, more='transform="rotate(-90)"')


def lines(curve: Curve, series: dict[str, Points], xs: Axis, ys: Axis) -> Iterator[str]:
    for index, ((name, points), colour) in enumerate(zip(series.items(), cycle(COLOURS))):
        stroke = f'fill="none" stroke="{colour}" stroke-width="2"'
        path = " ".join(f"{xs.at(x)},{ys.at(y)}" for x, y in points)
        yield f'<polyline points="{path}" {stroke}/>'
        for x, y in points:
            tip = escape(f"{name} at {short(x)}: {quantity(y, curve.metric.unit)}")
            dot = f'cx="{xs.at(x)}" cy="{ys.at(y)}" r="3.5" fill="{colour}"'
            yield f"<circle {dot}><title>{tip}</title></circle>"
        legend_y = TOP + 10 + 22 * index
        yield f'<path d="M{RIGHT + 16} {legend_y}h22" {stroke}/>'
        yield text(RIGHT + 44, legend_y + 4, name, "start")


def as_svg(curve: Curve, series: dict[str, Points]) -> str:
    points = [point for line in series.values() for point in line]
    xs = Axis(ticks_around([x for x, _ in points]), LEFT, RIGHT)
    ys = Axis(ticks_around([y for _, y in points]), BOTTOM, TOP)
    head = (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {HEIGHT}"'
        ' font-family="sans-serif" font-size="13">'
    )
    return "\n".join([head, *frame(curve, xs, ys), *lines(curve, series, xs, ys), "</svg>\n"])
