"""Charts as SVG other than chart.py's: lines on linear axes, bars of shares, and panels of bars."""

import math
from collections.abc import Iterator, Mapping, Sequence

import chart
from chart import COLOURS, LEFT, RIGHT, TOP, text
from measure import Points
from model import Curve
from table import short

BAR_LEFT, BAR_WIDTH, BAR_PITCH = 290, 400, 26
PANEL_LABEL, PANEL_BAR, PANEL_PITCH = 175, 160, 22
# The product's two transports, and then the peers.
PANEL_COLOURS = [COLOURS[1], COLOURS[5], "#999999", "#999999"]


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


def panel(left: int, top: int, names: Sequence[str], amounts: Sequence[float]) -> Iterator[str]:
    for index, (name, amount, colour) in enumerate(zip(names, amounts, PANEL_COLOURS, strict=True)):
        x, y = left + PANEL_LABEL, top + PANEL_PITCH * index
        width = max(round(amount / max(amounts) * PANEL_BAR), 1)
        yield text(x - 8, y + 13, name, "end")
        yield f'<rect x="{x}" y="{y}" width="{width}" height="17" fill="{colour}"/>'
        yield text(x + width + 6, y + 13, short(amount), "start")


def panels(title: str, names: Sequence[str], amounts: Mapping[str, Sequence[float]]) -> str:
    """Two to a row. Each has a heading, a bar for each of `names`, and its own linear scale."""
    pitch = PANEL_PITCH * (len(names) + 2)
    height = TOP + pitch * math.ceil(len(amounts) / 2)
    parts = [
        f'<rect width="{chart.WIDTH}" height="{height}" fill="white"/>',
        text(20, TOP - 22, title, "start", 'font-size="16" font-weight="bold"'),
    ]
    for index, (heading, bars) in enumerate(amounts.items()):
        left, top = 10 + index % 2 * (chart.WIDTH // 2 - 10), TOP + index // 2 * pitch
        parts.append(text(left + 10, top + 14, heading, "start", 'font-weight="bold"'))
        parts += panel(left, top + PANEL_PITCH + 2, names, bars)
    return document(height, parts)
