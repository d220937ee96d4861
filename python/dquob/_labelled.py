"""Turns xarray's objects into fields, laid out as the tool lays out a NetCDF file."""

import calendar
import sys
from collections.abc import Container
from datetime import datetime
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dquob._errors import InvalidArgumentError


def is_labelled(value: object) -> bool:
    xarray = sys.modules.get("xarray")
    return xarray is not None and isinstance(value, xarray.DataArray | xarray.Dataset)


def _timestamp(date: Any) -> np.datetime64:
    """Has the label of a cftime date. One that the real calendar lacks goes at its month's end."""
    if not 1678 <= date.year <= 2261:
        raise InvalidArgumentError(f"{date} is not a timestamp, which must be from 1678 to 2261")
    last = calendar.monthrange(date.year, date.month)[1]
    if date.day <= last:
        parts = (date.year, date.month, date.day, date.hour, date.minute, date.second)
        return np.datetime64(datetime(*parts).replace(microsecond=date.microsecond), "ns")
    seconds = (((date.day - last - 1) * 24 + date.hour) * 60 + date.minute) * 60 + date.second
    before_end = np.timedelta64(86_400 * 10**9 - 10**6 + int(seconds), "ns")
    return np.datetime64(datetime(date.year, date.month, last), "ns") + before_end


def _values(variable: Any) -> NDArray[Any]:
    array: NDArray[Any] = np.asarray(variable)
    if array.dtype.kind == "m":
        return np.asarray(array / np.timedelta64(1, "s"))
    if array.dtype.kind == "S":
        return np.char.decode(array, "utf-8", "surrogateescape")
    if array.dtype.kind == "O" and array.size and hasattr(array.flat[0], "calendar"):
        return np.array([_timestamp(date) for date in array.flat]).reshape(array.shape)
    return array


def _variables(value: Any) -> dict[str, Any]:
    if hasattr(value, "data_vars"):
        return {str(name): array for name, array in value.data_vars.items()}
    return {"data" if value.name is None else str(value.name): value}


def _coordinates(value: Any) -> dict[str, Any]:
    """A stacked dimension's own coordinate is left out, as its levels say the same."""
    stacked = {
        name for name, index in value.indexes.items() if name in value.dims and index.nlevels > 1
    }
    return {str(name): array for name, array in value.coords.items() if name not in stacked}


def fields(value: Any, known: Container[str] | None = None) -> dict[str, Any]:
    """The variables of a DataArray or Dataset, and whatever describes them that is `known`."""
    variables, coordinates = _variables(value), _coordinates(value)
    arrays = coordinates | variables
    found: dict[str, Any] = {}
    for name, array in arrays.items():
        if known is not None and name not in known and name not in variables:
            continue
        found[name] = _values(array)
        companions: dict[str, list[Any]] = {}
        if array.dims not in ((), (name,)):
            companions = {"shape": list(array.shape), "dims": list(map(str, array.dims))}
        auxiliaries = [str(one) for one in array.coords if one not in array.dims]
        if name not in coordinates and auxiliaries:
            companions["coords"] = auxiliaries
        for suffix, described in companions.items():
            companion = f"{name}_{suffix}"
            if companion in arrays:
                raise InvalidArgumentError(f"'{companion}' would describe '{name}'; rename it")
            if known is None or companion in known:
                found[companion] = described
    return found


def time_coordinate(value: Any) -> str | None:
    """The name of the coordinate that is one moment: `time`, or else the only such."""
    moments = [
        name
        for name, array in _coordinates(value).items()
        if array.ndim == 0 and _values(array).dtype.kind == "M"
    ]
    if "time" in moments:
        return "time"
    return moments[0] if len(moments) == 1 else None
