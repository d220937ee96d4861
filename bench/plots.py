"""Charts as SVG other than chart.py's: lines on linear axes, and bars of shares."""

import math
from collections.abc import Iterator, Sequence

import chart
from chart import COLOURS, LEFT, RIGHT, TOP, text
from measure import Points
from model import Curve

BAR_LEFT, BAR_WIDTH, BAR_PITCH = 290, 400, 26


class LinearAxis(chart.Axis):
    def at(self, value: float) -> float:
        return round(self.start + value / self.ticks[-1] * (self.end - self.start), 1)


def ticks_from_zero(greatest: float) -> list[float]:
    """At most seven round numbers, evenly spaced, up to `greatest` or above."""
    power = 10.0 ** math.floor(math.log10(greatest / 6))
    step = next(power * factor for factor in (1, 2, 5, 10) if 6 * power * factor >= greatest)
    return [step * index for index in range(math.ceil(greatest / step) + 1)]


def document(height: int, parts: Sequence[str]) -> str:
    head = (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {chart.WIDTH} {height}"'
        ' font-family="sans-serif" font-size="13">'
    )
    return "\n".join([head, *parts, "</svg>\n"])


def trace(curve: Curve, series: dict[str, Points], *, logarithmic: bool = False) -> str:
    """x is linear, and so is y unless it is `logarithmic`."""
    points = [point for line in series.values() for point in line]
    xs = LinearAxis(ticks_from_zero(max(x for x, _ in points)), LEFT, RIGHT)
    heights = [y for _, y in points]
    if logarithmic:
        ys = chart.Axis(chart.ticks_around(heights), chart.BOTTOM, TOP)
    else:
        ys = LinearAxis(ticks_from_zero(max(heights)), chart.BOTTOM, TOP)
    parts = [*chart.frame(curve, xs, ys), *chart.lines(curve, series, xs, ys)]
    return document(chart.HEIGHT, parts)


def bar(y: int, shares: Sequence[float]) -> Iterator[str]:
    x: float = BAR_LEFT
    for share, colour in zip(shares, COLOURS, strict=False):
        width = share * BAR_WIDTH
        yield f'<rect x="{x:.1f}" y="{y}" width="{width:.1f}" height="18" fill="{colour}"/>'
        x += width


def shares(title: str, names: Sequence[str], bars: Sequence[tuple[str, list[float], str]]) -> str:
    """Each bar has a label, an amount for each of `names`, and a note."""
    height = TOP + BAR_PITCH * (len(bars) + 2)
    parts = [
        f'<rect width="{chart.WIDTH}" height="{height}" fill="white"/>',
        text(20, TOP - 22, title, "start", 'font-size="16" font-weight="bold"'),
    ]
    for index, (label, amounts, note) in enumerate(bars):
        y = TOP + BAR_PITCH * index
        parts.append(text(BAR_LEFT - 8, y + 14, label, "end"))
        parts += bar(y, [amount / sum(amounts) for amount in amounts])
        parts.append(text(BAR_LEFT + BAR_WIDTH + 8, y + 14, note, "start"))
    for index, (name, colour) in enumerate(zip(names, COLOURS, strict=False)):
        x, y = BAR_LEFT + 120 * index, height - BAR_PITCH - 8
        parts.append(f'<rect x="{x}" y="{y}" width="18" height="18" fill="{colour}"/>')
        parts.append(text(x + 26, y + 14, name, "start"))
    return document(height, parts)
