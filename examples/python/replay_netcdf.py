"""Publishes a variable of a NetCDF file, one event for each index of its record dimension.

An event has these fields:

  index       the position along that dimension, which is also the event's step
  coordinate  the dimension's own variable there, if it has one of numbers
  time        the same as a timestamp, if its units are "UNIT since DATE"; NULL for a date that
              the real calendar lacks, or that is outside 1678 to 2261
  data        the values, with scale and offset applied. Missing reals are NaN
  data_shape  their dimensions, if there are several
  missing     for an array of integers, which of them are fill values. A lone one is NULL
"""

import argparse
import re
import sys
import time
from datetime import datetime
from typing import Any

import netCDF4
import numpy as np

import dquob


def coordinate_of(variable: Any, axis: int) -> Any:
    dimension = variable.get_dims()[axis]
    found = dimension.group().variables.get(dimension.name)
    is_coordinate = found is not None and found.dimensions == (dimension.name,)
    return found if is_coordinate and np.dtype(found.dtype).kind in "iuf" else None


def is_time(coordinate: Any) -> bool:
    return " since " in str(getattr(coordinate, "units", ""))


def to_timestamp(coordinate: Any, value: float) -> datetime | None:
    try:
        calendar = getattr(coordinate, "calendar", "standard")
        date = netCDF4.num2date(value, coordinate.units, calendar)
        real = datetime(*date.timetuple()[:6]).replace(microsecond=date.microsecond)
    except (ValueError, OverflowError):
        return None
    return real if 1678 <= real.year <= 2261 else None


def with_text(array: Any) -> Any:
    """`array`, with each string of bytes decoded."""
    return np.char.decode(array, "utf-8", "surrogateescape")


class Replay:
    def __init__(self, variable: Any, along: str | None = None) -> None:
        variable.set_auto_chartostring(False)
        self._variable = variable
        self._is_text = variable.dtype == "S1"
        # The last dimension of an array of characters is the length of its strings.
        names = variable.dimensions[:-1] if self._is_text else variable.dimensions
        if along is not None and along not in names:
            raise ValueError(f"{variable.name} has no dimension '{along}', only {list(names)}")
        self._axis = names.index(along) if along else self._record_axis(len(names))
        self._coordinate = None if self._axis is None else coordinate_of(variable, self._axis)

    def _record_axis(self, rank: int) -> int | None:
        """Time, or else an unlimited dimension, or else the first."""
        axes, dimensions = range(rank), self._variable.get_dims()
        times = [axis for axis in axes if is_time(coordinate_of(self._variable, axis))]
        unlimited = [axis for axis in axes if dimensions[axis].isunlimited()]
        return next(iter([*times, *unlimited, *axes]), None)

    def __len__(self) -> int:
        return 1 if self._axis is None else int(self._variable.shape[self._axis])

    def _read(self, index: int) -> Any:
        if self._axis is None:
            slab = self._variable[...]
        else:
            # A slice keeps the type that a lone missing value would lose.
            slab = self._variable[(slice(None),) * self._axis + (slice(index, index + 1),)]
        if self._is_text:
            characters = np.ascontiguousarray(np.ma.filled(slab, b""))
            slab = with_text(characters.view(f"S{characters.shape[-1]}")[..., 0])
        return np.asanyarray(slab if self._axis is None else np.squeeze(slab, self._axis))

    def _fields(self, data: Any) -> dict[str, Any]:
        if data.dtype.names:
            cells = [
                {name: self._cell(row[name]) for name in data.dtype.names} for row in data.flat
            ]
        elif data.dtype.kind == "O" and self._variable.dtype is not str:
            cells = [{"items": items} for items in data.flat]
        elif data.dtype.kind in "iu" and data.ndim > 0:
            return {"data": np.ma.getdata(data), "missing": np.ma.getmaskarray(data)}
        else:
            return {"data": data}
        return {"data": np.array(cells, object).reshape(data.shape)}

    def _cell(self, member: Any) -> Any:
        """One member of a compound value."""
        if member.dtype.kind == "S":
            return member.tobytes().rstrip(b"\0").decode(errors="surrogateescape")
        if member.dtype.names and member.ndim == 0:
            return {name: self._cell(member[name]) for name in member.dtype.names}
        return member

    def schema(self) -> dquob.Schema:
        example: dict[str, Any] = {"index": int}
        if self._coordinate is not None:
            example["coordinate"] = float
        if is_time(self._coordinate):
            example["time"] = datetime
        data = self._read(0)
        if self._variable.dtype is str:
            data = np.empty(data.shape, str)
        return dquob.Schema.infer(example | self._fields(data.view(np.ndarray)))

    def event(self, index: int) -> dict[str, Any]:
        event: dict[str, Any] = {"index": index}
        if self._coordinate is not None and not np.ma.is_masked(value := self._coordinate[index]):
            event["coordinate"] = float(value)
            if is_time(self._coordinate) and np.isfinite(value):
                event["time"] = to_timestamp(self._coordinate, float(value))
        return event | self._fields(self._read(index))


def publish(replay: Replay, args: argparse.Namespace) -> None:
    channel = args.channel or re.sub(r"\W", "_", args.variable.rpartition("/")[2])
    with (
        dquob.Node(args.listen) as node,
        node.advertise(channel, replay.schema(), allow_blocking=True) as publisher,
    ):
        print(f"{node.endpoints[0]} has '{channel}', of {len(replay)} events", flush=True)
        publisher.wait_for_subscribers(args.subscribers)
        start = time.monotonic()
        for index in range(len(replay)):
            if args.rate:
                time.sleep(max(start + index / args.rate - time.monotonic(), 0))
            publisher.publish(replay.event(index), step=index)
        publisher.close()
        node.drain()


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("file")
    parser.add_argument("variable", help="its name, or GROUP/NAME")
    parser.add_argument("--listen", default="tcp://127.0.0.1:7400", metavar="EP")
    parser.add_argument("--channel", help="by default, the variable's name")
    parser.add_argument("--along", metavar="DIMENSION", help="by default, time")
    parser.add_argument("--rate", type=float, help="events a second; by default, no limit")
    parser.add_argument("--subscribers", type=int, default=1, help="how many to wait for")
    args = parser.parse_args()
    try:
        with netCDF4.Dataset(args.file) as dataset:
            try:
                variable = dataset[args.variable]
            except (IndexError, KeyError):
                variable = None
            if not isinstance(variable, netCDF4.Variable):
                raise ValueError(f"no variable '{args.variable}' in {list(dataset.variables)}")
            replay = Replay(variable, args.along)
            if len(replay) == 0:
                raise ValueError(f"{args.variable} has no records")
            publish(replay, args)
    except (OSError, ValueError, dquob.Error) as error:
        sys.exit(f"replay_netcdf: {error}")
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    main()
