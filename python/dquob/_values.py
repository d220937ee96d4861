"""Turns the many values that Python has into the few that the native module reads."""

import dataclasses
import enum
import numbers
import os
import sys
from collections.abc import Collection, Iterable, Mapping, Set, Sized
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from dquob import _labelled

Path: TypeAlias = str | os.PathLike[str]
Seconds: TypeAlias = float | timedelta
Time: TypeAlias = int | date | np.datetime64
Parameter: TypeAlias = bool | int | float | str | date | timedelta | np.generic | None
Parameters: TypeAlias = Mapping[str, Parameter | Collection[Parameter] | NDArray[Any]]

_EPOCH = datetime(1970, 1, 1, tzinfo=timezone.utc)
_YEARS = (np.datetime64("1678"), np.datetime64("2262"))
_OUT_OF_RANGE = "a timestamp must be from 1678 to 2261"


def is_missing(value: object) -> bool:
    """Whether it is None, or one of the things that NumPy and pandas use in its place."""
    if value is None or (isinstance(value, np.datetime64 | np.timedelta64) and np.isnat(value)):
        return True
    if isinstance(value, np.ma.MaskedArray):
        return value.ndim == 0 and bool(np.ma.is_masked(value))
    pandas = sys.modules.get("pandas")
    return pandas is not None and (value is pandas.NA or value is pandas.NaT)


def array_nanoseconds(times: NDArray[Any]) -> NDArray[np.int64]:
    if np.datetime_data(times.dtype)[0] not in ("ns", "ps", "fs", "as", "generic"):
        # NumPy lets the conversion overflow.
        years = times.astype("datetime64[Y]")
        if np.any((years < _YEARS[0]) | (years >= _YEARS[1])):
            raise ValueError(_OUT_OF_RANGE)
    return times.astype("datetime64[ns]", copy=False).view(np.int64)


def nanoseconds(time: Time) -> int:
    """Since 1970. A time with no zone is UTC."""
    if is_missing(time):
        raise ValueError("the time is missing")
    if isinstance(time, np.datetime64):
        return int(array_nanoseconds(np.array(time)))
    if isinstance(time, date):
        if not isinstance(time, datetime):
            time = datetime(time.year, time.month, time.day)
        if not 1678 <= time.year <= 2261:
            raise ValueError(_OUT_OF_RANGE)
        since = (time.replace(tzinfo=timezone.utc) if time.utcoffset() is None else time) - _EPOCH
        below_microseconds: int = getattr(time, "nanosecond", 0)  # A pandas Timestamp has them.
        return since // timedelta(microseconds=1) * 1000 + below_microseconds
    if not isinstance(time, numbers.Integral) or isinstance(time, np.timedelta64):
        raise TypeError(f"a time must be a datetime, a datetime64 or nanoseconds, not {time!r}")
    return int(time)


def seconds(duration: Any) -> float:
    if isinstance(duration, timedelta):
        return duration.total_seconds()
    if isinstance(duration, np.timedelta64):
        return float(duration / np.timedelta64(1, "s"))
    if not isinstance(duration, numbers.Real):
        raise TypeError(f"a duration must be seconds or a timedelta, not {duration!r}")
    return float(duration)


def _duration_nanoseconds(duration: timedelta | np.timedelta64) -> int:
    if isinstance(duration, timedelta):
        below_microseconds: int = getattr(duration, "nanoseconds", 0)  # As in a pandas Timedelta.
        return duration // timedelta(microseconds=1) * 1000 + below_microseconds
    if np.datetime_data(duration.dtype)[0] in ("Y", "M", "generic"):
        raise ValueError(f"{duration!r} has no fixed length")
    if abs(seconds(duration)) >= 2**63 // 10**9:  # NumPy lets the conversion overflow.
        raise ValueError("a duration must be under 292 years")
    return int(duration.astype("timedelta64[ns]").astype(np.int64))


def as_mapping(value: Any) -> dict[str, Any] | None:
    """The fields of a mapping, dataclass, named tuple or NumPy record; None for anything else."""
    if isinstance(value, Mapping):
        return dict(value)
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, tuple) and hasattr(value, "_fields"):
        return dict(zip(value._fields, value, strict=True))
    if isinstance(value, np.void) and value.dtype.names:
        return {name: value[name] for name in value.dtype.names}
    return None


def is_row(event: object) -> bool:
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(event, pandas.Series)


def is_frame(value: object) -> bool:
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(value, pandas.DataFrame)


def fields(event: Any, schema: Any = None) -> dict[str, Any]:
    if _labelled.is_labelled(event):
        return _labelled.fields(event, None if schema is None else schema.fields)
    found = as_mapping(dict(event.items()) if is_row(event) else event)
    if found is None:
        raise TypeError(f"an event is a mapping, a Record or bytes, not {type(event).__name__}")
    return found


def _unmasked(array: Any) -> NDArray[Any]:
    if not isinstance(array, np.ma.MaskedArray) or not np.ma.is_masked(array):
        return np.asarray(array)
    if array.dtype.kind not in "fM":
        raise ValueError("only reals and times can be masked, as NaN and NaT; call filled() first")
    return np.asarray(
        array.filled(np.nan if array.dtype.kind == "f" else np.array("NaT", array.dtype))
    )


def _common_array(array: NDArray[Any]) -> object:
    kind = array.dtype.kind
    if array.ndim == 0:
        return common(array[()])
    if kind == "M":
        return (np.ascontiguousarray(array_nanoseconds(array)),)
    if kind in "OUT":
        return array.ravel().tolist()
    if kind == "f" and array.itemsize not in (4, 8):
        return np.ascontiguousarray(array, np.float32 if array.itemsize < 4 else np.float64)
    if kind in "biuf":
        return np.ascontiguousarray(array, array.dtype.newbyteorder("="))
    if array.dtype.names:
        return array
    raise TypeError(f"an event cannot hold an array of {array.dtype}")


def common(value: Any) -> object:
    """`value` as None, a number, str, bytes, dict, list or plain array, if it is like one.

    Times are given as nanoseconds, alone in a tuple.
    """
    if is_missing(value):
        return None
    if isinstance(value, date | np.datetime64):
        return (nanoseconds(value),)
    if (found := as_mapping(value)) is not None:
        return found
    if isinstance(value, np.generic) and value.dtype.kind not in "biufUS":
        raise TypeError(f"an event cannot hold a {value.dtype}")
    if isinstance(value, np.floating | Decimal):
        return float(value)
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, enum.Enum):
        return value.name
    if isinstance(value, bytes | bytearray):
        return np.frombuffer(value, np.uint8)
    if hasattr(value, "__array__") or isinstance(value, memoryview):
        return _common_array(_unmasked(value))
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else value


def shape(vector: Any) -> tuple[int, ...]:
    if hasattr(vector, "shape"):
        return tuple(vector.shape)
    return (len(vector),) if isinstance(vector, Sized) else ()


def _copy_fields(source: NDArray[Any], target: NDArray[Any]) -> None:
    names = target.dtype.names
    if set(names or ()) != set(source.dtype.names or ()) or source.shape != target.shape:
        raise ValueError(f"an array of {source.dtype} does not match {target.dtype}")
    if names:
        for name in names:
            _copy_fields(source[name], target[name])
    elif source.dtype.kind == "M" == target.dtype.kind:
        target.view(np.int64)[...] = array_nanoseconds(source)
    elif source.dtype.kind in "biuf":
        numeric = target.view(np.int64) if target.dtype.kind == "M" else target
        with np.errstate(all="ignore"):
            numeric[...] = source
        fits = (
            np.isinf(numeric) == np.isinf(source) if target.dtype.kind == "f" else numeric == source
        )
        if not np.all(fits):
            raise ValueError(f"a value does not fit in {target.dtype}")
    else:
        raise TypeError(f"{source.dtype} cannot be stored as {target.dtype}")


def packed(array: NDArray[Any], dtype: np.dtype[Any]) -> NDArray[np.uint8]:
    """The bytes of a structured array in the layout `dtype`, with its padding zeroed."""
    target = np.zeros(array.size, dtype)
    _copy_fields(array.reshape(-1), target)
    return target.view(np.uint8)


def equal(left: Any, right: Any) -> bool:
    """Compares what records hold, arrays included."""
    if isinstance(left, dict):
        if not isinstance(right, Mapping) or left.keys() != set(right):
            return False
        return all(equal(value, right[name]) for name, value in left.items())
    if isinstance(left, np.ndarray) or isinstance(right, np.ndarray):
        return bool(np.array_equal(left, right))
    if isinstance(left, list):
        return isinstance(right, list) and len(left) == len(right) and all(map(equal, left, right))
    return bool(left == right)


def parameters(*groups: Parameters | None) -> dict[str, Any]:
    """Joins the groups. Times and durations become text, which a query reads as what they were."""

    def plain(value: Any) -> Any:
        if is_missing(value):
            return None
        if isinstance(value, date | np.datetime64):
            return f"{np.datetime64(nanoseconds(value), 'ns')}Z"
        if isinstance(value, timedelta | np.timedelta64):
            return f"{_duration_nanoseconds(value)}ns"
        return value.item() if isinstance(value, np.generic) else value

    def plain_or_list(name: str, value: Any) -> Any:
        if isinstance(value, np.ndarray) and value.ndim != 1:
            if value.ndim > 1:
                raise ValueError(f"${name} has {value.ndim} dimensions, and a list has one")
            return plain(value[()])
        if isinstance(value, str | bytes | bytearray | Mapping) or not isinstance(
            value, Collection
        ):
            return plain(value)
        values = [plain(choice) for choice in value]
        # A set's order differs between runs, and a durable subscription's parameters may not.
        return sorted(values, key=repr) if isinstance(value, Set) else values

    return {
        name: plain_or_list(name, value)
        for group in groups
        for name, value in (group or {}).items()
    }
