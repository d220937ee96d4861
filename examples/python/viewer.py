"""Shows a gridded channel. Drag a box on the left, and the source sends that region on the right.

The query runs at the source, so only the region and a coarse overview cross the network. With no
options it shows the model of `dquob demo --listen tcp://127.0.0.1:7400`.
"""

import argparse
import math
import sys
from dataclasses import dataclass, replace
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.colors import Normalize
from matplotlib.widgets import RectangleSelector

import dquob

OVERVIEW_CELLS = 32
FRAME_MS = 50

Box = tuple[float, float, float, float]  # West, east, south, north.


@dataclass(frozen=True)
class Grid:
    """Where a channel's events keep a 2-d field."""

    channel: str
    field: str
    shape: str  # SQL for the field's dimensions.
    index: list[int]  # Along each axis but the last two.
    extent: Box | None = None  # Of the whole grid; without it, positions are cells.
    label: str = ""

    def query(self) -> str:
        array = f'reshape("{self.field}", {self.shape})'
        fixed = "".join(f"{position}, " for position in self.index)
        rows, columns = f"shape({array})[-2]", f"shape({array})[-1]"
        stride = f"(greatest({rows}, {columns}) - 1) // {OVERVIEW_CELLS} + 1"
        overview = f"{array}[{fixed}::{stride}, ::{stride}]"
        region = f"{array}[{fixed}$south:$north, $west:$east]"
        return f"""
            SELECT {rows} AS height, {columns} AS width, {stride} AS stride,
                   {overview} AS overview, {region} AS region,
                   CAST($south AS BIGINT) AS south, CAST($west AS BIGINT) AS west,
                   CAST($request AS BIGINT) AS request
            FROM "{self.channel}"
        """


ATMOSPHERE = Grid(
    "atmosphere", "ozone", "levels, latitudes, longitudes", [27], (-180, 180, -90, 90), "ozone, ppm"
)


class Viewer:
    def __init__(self, node: dquob.Node, endpoint: str, grid: Grid) -> None:
        self.events = node.subscribe(
            endpoint,
            grid.query(),
            parameters={"west": 0, "east": 8, "south": 0, "north": 8, "request": 0},
            placement="source",
            on_slow="latest",
            on_gap=self._count_gap,
        )
        self._request = self._skipped = 0
        self._label = grid.label or grid.field
        self.event = self._first_event()
        self._cells = self.event["width"], self.event["height"]
        self._extent = grid.extent or (0, self._cells[0], 0, self._cells[1])

        self.figure, (self.whole, self.part) = plt.subplots(
            1, 2, figsize=(8, 2.7), layout="constrained"
        )
        self._images = [
            axes.imshow([[math.nan]], origin="lower", aspect="auto")
            for axes in (self.whole, self.part)
        ]
        self.selector: Any = RectangleSelector(
            self.whole,
            lambda *_: self.select(self.selector.extents),
            interactive=True,
            props={"edgecolor": "crimson", "fill": False, "linewidth": 1.5},
        )
        self.selector.extents = self._span(0, 0, min(8, self._cells[0]), min(8, self._cells[1]))
        self._draw()
        self.figure.colorbar(self._images[1], label=self._label)

    def _first_event(self) -> dquob.Event:
        event = self.events.receive()
        if event is None:
            raise ValueError("the channel ended with no event")
        if event["overview"] is None or event["overview"].ndim != 2:
            raise ValueError("--shape and --index do not leave a 2-d field")
        return event

    def _count_gap(self, gap: dquob.Gap) -> None:
        self._skipped += gap.count or 0
        if gap.reason != "superseded":
            print(f"viewer: {gap}", file=sys.stderr)

    def _span(self, column: int, row: int, columns: int, rows: int) -> Box:
        """From cells to positions on the axes."""
        west, east, south, north = self._extent
        across, up = (east - west) / self._cells[0], (north - south) / self._cells[1]
        left, bottom = west + column * across, south + row * up
        return left, left + columns * across, bottom, bottom + rows * up

    def select(self, box: Box) -> None:
        """Asks the source for every cell that `box` touches."""
        bounds: list[int] = []
        for axis, count in enumerate(self._cells):
            start, end = self._extent[2 * axis : 2 * axis + 2]
            edges = sorted((at - start) / (end - start) * count for at in box[2 * axis :][:2])
            first = min(max(math.floor(edges[0]), 0), count - 1)
            bounds += [first, min(max(math.ceil(edges[1]), first + 1), count)]
        west, east, south, north = bounds
        self._request += 1
        self.events.set_parameters(
            west=west, east=east, south=south, north=north, request=self._request
        )
        self.selector.extents = self._span(west, south, east - west, north - south)

    def update(self, timeout: float | None = 0) -> bool:
        """Draws the next event, if one comes in time. False once the stream has ended."""
        try:
            event = self.events.receive(timeout)
        except TimeoutError:
            return True
        if event is not None and event["overview"] is not None:
            self.event = event
            self._draw()
        return event is not None

    def _draw(self) -> None:
        event = self.event
        overview, region, stride = event["overview"], event["region"], event["stride"]
        spans = [
            self._span(0, 0, overview.shape[1] * stride, overview.shape[0] * stride),
            self._span(event["west"], event["south"], region.shape[1], region.shape[0]),
        ]
        values = np.concatenate([overview.ravel(), region.ravel()])
        values = values[np.isfinite(values)]
        for image, cells, span in zip(self._images, (overview, region), spans, strict=True):
            if values.size:
                image.set_norm(Normalize(values.min(), values.max()))
            image.set_data(cells)
            image.set_extent(span)
        self.whole.set(xlim=self._extent[:2], ylim=self._extent[2:])
        skipped = f", {self._skipped} skipped" if self._skipped else ""
        self.whole.set_title(f"Step {event.step}{skipped}: drag a box", fontsize=10)
        self.part.set_title(f"The source sends {len(event.buffer):,} bytes", fontsize=10)
        self.figure.canvas.draw_idle()

    def show(self) -> None:
        def tick() -> None:
            try:
                if self.update():
                    return
                self.figure.suptitle("The stream has ended")
            except dquob.Error as error:
                self.figure.suptitle(str(error), parse_math=False)
            timer.stop()
            self.selector.set_active(False)
            self.figure.canvas.draw_idle()

        timer = self.figure.canvas.new_timer(interval=FRAME_MS)
        timer.add_callback(tick)
        timer.start()
        plt.show()

    def catch_up(self) -> None:
        """Waits until the region that was last asked for is drawn."""
        while self.event["request"] != self._request:
            if not self.update(timeout=None):
                raise ValueError("the channel ended before the region came")

    def save(self, path: str) -> None:
        self.catch_up()
        self.figure.savefig(path, dpi=90)


def main() -> None:
    sides = ("WEST", "EAST", "SOUTH", "NORTH")
    corners: dict[str, Any] = {"type": float, "nargs": 4, "metavar": sides}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("endpoint", nargs="?", default="tcp://127.0.0.1:7400")
    parser.add_argument(
        "--channel", help="another channel, such as a NetCDF file that dquob pub serves"
    )
    parser.add_argument("--field", help="its array; by default, data")
    parser.add_argument("--shape", help="SQL for its dimensions; by default, FIELD_shape")
    parser.add_argument("--index", type=int, nargs="*", help="along each axis but the last two")
    parser.add_argument("--extent", help="of the whole grid; by default, in cells", **corners)
    parser.add_argument("--box", help="the first region", **corners)
    parser.add_argument("--save", metavar="FILE", help="write one picture, and open no window")
    args = parser.parse_args()
    if args.channel:
        field = args.field or "data"
        shape = args.shape or f'"{field}_shape"'
        grid = Grid(args.channel, field, shape, args.index or [], args.extent and (*args.extent,))
    elif args.field or args.shape or args.extent:
        parser.error("--field, --shape and --extent need --channel")
    else:
        grid = replace(ATMOSPHERE, index=args.index or ATMOSPHERE.index)
    if args.save:
        plt.switch_backend("Agg")
    try:
        with dquob.Node() as node:
            viewer = Viewer(node, args.endpoint, grid)
            if args.box:
                viewer.select(args.box)
            if args.save:
                viewer.save(args.save)
            else:
                viewer.show()
    except (OSError, ValueError, dquob.Error) as error:
        sys.exit(f"viewer: {error}")
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    main()
