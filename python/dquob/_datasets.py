"""Turns events into a Dataset. This is the only module that imports xarray."""

import math
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import xarray
from numpy.typing import NDArray

from dquob._errors import InvalidArgumentError
from dquob._native import Event, Record, Schema

Dims = Mapping[str, Sequence[str]]

# The types of the fields that describe another, by what they add to its name.
_COMPANIONS = {
    "shape": [f"[{sign}{size}]" for sign in ("", "u") for size in ("byte", "short", "int", "long")],
    "dims": ["[string]"],
    "coords": ["[string]"],
}
# Where two vectors could each be an axis, one with such a name goes first.
_AXIS_NAMES = {
    *("lat", "latitude", "lon", "longitude", "x", "y", "z", "time"),
    *("lev", "level", "plev", "depth", "height", "altitude"),
}


@dataclass
class _Column:
    """A field of every event, with the events along the first axis."""

    values: NDArray[Any]
    is_constant: bool
    has_shape: bool
    dims: tuple[str, ...] | None

    @property
    def shape(self) -> tuple[int, ...]:
        return self.values.shape[1:]


def _array(value: Any, dtype: np.dtype[Any] | None, shape: Any) -> NDArray[Any] | None:
    if value is None or isinstance(value, np.ndarray):
        return value
    if not isinstance(value, list):
        return np.array(value, object if isinstance(value, dict) else dtype)
    is_text = all(isinstance(element, str) for element in value)
    array = np.array(value, str) if is_text else np.fromiter(value, object, len(value))
    fits = isinstance(shape, np.ndarray) and shape.dtype.kind in "iu" and np.all(shape >= 0)
    return array.reshape(shape) if fits and math.prod(shape.tolist()) == array.size else array


def _stacked(name: str, arrays: list[NDArray[Any] | None], dtype: np.dtype[Any]) -> NDArray[Any]:
    """NULL becomes NaN, NaT or None. `dtype` is for a field that is never anything else."""
    present = [array for array in arrays if array is not None]
    shapes = {array.shape for array in present}
    if len(shapes) > 1:
        first, second, *_ = sorted(shapes)
        raise InvalidArgumentError(
            f"'{name}' has the shape {first} in one event and {second} in another; "
            "call to_xarray() on each event"
        )
    if present and len(present) == len(arrays):
        return np.stack(present)
    dtype = present[0].dtype if present else dtype
    if arrays and dtype.kind not in "fM":
        is_exact = dtype.kind in "iu" and all(np.all(abs(a / 2.0**53) < 1) for a in present)
        dtype = np.dtype(np.float64 if is_exact else object)
    values = np.empty((len(arrays), *next(iter(shapes), ())), dtype)
    for position, array in enumerate(arrays):
        values[position, ...] = np.array(None, dtype) if array is None else array
    return values


def _is_constant(values: NDArray[Any]) -> bool:
    if values.dtype.kind == "O":
        return len(values) == 1
    return len(values) > 0 and all(one.tobytes() == values[0].tobytes() for one in values[1:])


def _names(rows: list[dict[str, Any]], field: str) -> tuple[str, ...] | None:
    """The list of names that every event with this field has in it."""
    lists = {tuple(row[field]) for row in rows if isinstance(row.get(field), list)}
    if len(lists) > 1:
        raise InvalidArgumentError(f"'{field}' differs between events; call to_xarray() on each")
    return next(iter(lists), None)


def _is_companion(name: str, types: Mapping[str, str]) -> bool:
    owner, _, suffix = name.rpartition("_")
    return owner in types and types.get(name) in _COMPANIONS.get(suffix, ())


def _columns(schema: Schema, rows: list[dict[str, Any]], dims: Dims) -> dict[str, _Column]:
    types, scalars = schema.fields, schema._scalar_columns()
    columns = {}
    for name in types:
        if _is_companion(name, types):
            continue
        dtype = scalars[name][0] if name in scalars else None
        arrays = [_array(row[name], dtype, row.get(f"{name}_shape")) for row in rows]
        values = _stacked(name, arrays, np.dtype(float) if dtype is None else dtype)
        named = _names(rows, f"{name}_dims") if _is_companion(f"{name}_dims", types) else None
        if name in dims:
            named = (given,) if isinstance(given := dims[name], str) else tuple(given)
        if named is not None and len(named) != values.ndim - 1:
            if name in dims and any(array is not None for array in arrays):
                raise InvalidArgumentError(f"dims: '{name}' has the shape {values.shape[1:]}")
            named = None  # The query has taken axes away.
        columns[name] = _Column(values, _is_constant(values), f"{name}_shape" in types, named)
    if unknown := dims.keys() - columns.keys():
        raise InvalidArgumentError(f"dims: there is no field {min(unknown)!r} in {list(columns)}")
    return columns


def _could_be_axis(column: _Column) -> bool:
    if len(column.shape) != 1 or column.has_shape or column.dims or not column.is_constant:
        return False
    first = column.values[0]
    return first.dtype.kind in "iufMU" and len(np.unique(first)) == len(first)


def _guess(name: str, column: _Column, axes: dict[str, int]) -> tuple[str, ...]:
    """Matches a column's axes with the coordinates in `axes`, by their lengths."""
    dims: list[str] = []
    for position, length in enumerate(column.shape):
        matches = [axis for axis, size in axes.items() if size == length and axis not in dims]
        dims.append(matches[0] if matches else f"{name}_dim_{position}")
    for length in set(column.shape) - {1}:
        rivals = [axis for axis, size in axes.items() if size == length]
        if rivals and max(len(rivals), column.shape.count(length)) > 1:
            warnings.warn(
                f"the lengths of '{name}' do not show which axis is which, so they are taken to be "
                f"{dims}; select {name}_dims too, or give dims={{'{name}': [...]}}",
                stacklevel=5,
            )
            break
    return tuple(dims)


def _name_axes(columns: dict[str, _Column]) -> None:
    for name in {dim for column in columns.values() for dim in column.dims or ()} & set(columns):
        if columns[name].dims is None and len(columns[name].shape) == 1:
            columns[name].dims = (name,)
    axes = {name: column.shape[0] for name, column in columns.items() if column.dims == (name,)}
    open_ones = {name: column for name, column in columns.items() if column.dims is None}
    candidates = [name for name, column in open_ones.items() if _could_be_axis(column)]
    for name in sorted(candidates, key=lambda name: name.lower() not in _AXIS_NAMES):
        [length] = columns[name].shape
        wanted = max(column.shape.count(length) for column in open_ones.values())
        if name.lower() in _AXIS_NAMES or list(axes.values()).count(length) < wanted:
            axes[name] = length
            columns[name].dims = (name,)
    axes = {name: axes[name] for name in columns if name in axes}
    for name, column in open_ones.items():
        column.dims = column.dims or _guess(name, column, axes)


def _dataset(schema: Schema, records: Sequence[Record], dim: str | None, dims: Dims) -> Any:
    """With no `dim` there is one record, and no axis for it."""
    rows = [record.to_dict() for record in records]
    columns, types = _columns(schema, rows, dims), schema.fields
    _name_axes(columns)
    auxiliaries = {
        auxiliary
        for name in columns
        if _is_companion(f"{name}_coords", types)
        for auxiliary in _names(rows, f"{name}_coords") or ()
    }
    if any(dim in (column.dims or ()) for column in columns.values()) or (
        dim in columns and columns[dim].shape
    ):
        dim = "event"
    coordinates: dict[str, Any] = {}
    variables: dict[str, Any] = {}
    for name, column in columns.items():
        axes = column.dims or ()
        if axes == (name,) and not column.is_constant:
            raise InvalidArgumentError(
                f"the coordinate '{name}' differs between events; call to_xarray() on each"
            )
        is_coordinate = name == dim or name in auxiliaries or axes == (name,)
        is_fixed = dim is None or (is_coordinate and name != dim and column.is_constant)
        made = (axes, column.values[0, ...]) if is_fixed else ((dim, *axes), column.values)
        (coordinates if is_coordinate else variables)[name] = made
    if dim is not None and dim not in columns:
        times = [record.time for record in records if isinstance(record, Event)]
        coordinates[dim] = ((dim,), np.array(times, "datetime64[ns]"))
    try:
        return xarray.Dataset(variables, coordinates)
    except ValueError as error:
        raise InvalidArgumentError(f"{error}; name each array's axes in dims") from None


def of_record(record: Record, dims: Dims | None) -> Any:
    return _dataset(record.schema, [record], None, dims or {})


def of_events(schema: Schema, events: Sequence[Event], dim: str, dims: Dims | None) -> Any:
    return _dataset(schema, events, dim, dims or {})
