"""Collects events into a DataFrame. This is the only module that imports pandas."""

from typing import Any

import numpy as np
import pandas

from dquob._native import Event, Schema

_ENVELOPE = {
    "_time": np.dtype("datetime64[ns]"),
    "_step": np.dtype(np.int64),
    "_seq": np.dtype(np.uint64),
    "_source": np.dtype(object),
}


def _column(values: list[Any], dtype: np.dtype[Any], optional: bool) -> Any:
    """A column's dtype follows from the schema, whatever the values are."""
    if dtype.kind == "O":
        return pandas.Series(np.fromiter(values, object, len(values)), dtype=object)
    if dtype.kind == "M":
        return pandas.DatetimeIndex(np.array(values, dtype), tz="UTC")
    if dtype.kind == "f" or not optional:
        return np.array(values, dtype)
    missing = np.array([value is None for value in values], bool)
    present = np.array([value or 0 for value in values], dtype)
    if dtype.kind == "b":
        return pandas.arrays.BooleanArray(present, missing)
    return pandas.arrays.IntegerArray(present, missing)


class Rows:
    def __init__(self, schema: Schema, envelope: bool) -> None:
        self._names = list(schema.fields)
        self._envelope = envelope
        self._rows: list[list[Any]] = []
        scalars = schema._scalar_columns()
        self._columns = [
            (name, *scalars.get(name, (np.dtype(object), True))) for name in self._names
        ]
        if envelope:
            self._columns += [(name, dtype, False) for name, dtype in _ENVELOPE.items()]

    def __len__(self) -> int:
        return len(self._rows)

    def append(self, event: Event) -> None:
        row = list(event.to_dict().values())
        if self._envelope:
            row += [event.time, event.step, event.sequence, event.source]
        self._rows.append(row)

    def frame(self) -> pandas.DataFrame:
        columns: dict[str, Any] = {}
        for position, (name, dtype, optional) in enumerate(self._columns):
            if name not in columns:  # A field of the same name goes before the envelope's.
                columns[name] = _column([row[position] for row in self._rows], dtype, optional)
        return pandas.DataFrame(columns, index=pandas.RangeIndex(len(self._rows)))
