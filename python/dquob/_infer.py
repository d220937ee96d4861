"""Works out a schema from an example of an event."""

import enum
import types
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, datetime
from decimal import Decimal
from typing import Any, Union, get_args, get_origin

import numpy as np

from dquob import _labelled, _values
from dquob._errors import InvalidArgumentError

# These numbers are those of FlatBuffers' reflection.
_SCALARS = {
    name: number
    for number, name in enumerate(
        ["b1", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f4", "f8"], start=2
    )
}
_STRING, _VECTOR, _OBJECT, _ARRAY = 13, 14, 15, 17
_MAX_DEPTH = 64
_FRAME_EXAMPLES = 1000


@dataclass(frozen=True)
class Type:
    base: int
    element: int = 0
    target: int = -1  # Into the list of objects.
    length: int = 0
    timestamp: bool = False
    days: bool = False


@dataclass(frozen=True)
class Member:
    name: str
    type: Type
    offset: int = 0


@dataclass
class Object:
    """A table, or with a size a struct."""

    name: str
    members: list[Member] = field(default_factory=list)
    size: int = 0
    alignment: int = 1


_LONG = Type(_SCALARS["i8"])
_DOUBLE = Type(_SCALARS["f8"])
_TIMESTAMP = replace(_LONG, timestamp=True)
_DATE = replace(_TIMESTAMP, days=True)
# A bool is an int too, and a datetime a date, so the order matters.
_PLAIN_TYPES: list[tuple[Any, Type]] = [
    (bool, Type(_SCALARS["b1"])),
    (int, _LONG),
    ((float, Decimal), _DOUBLE),
    ((str, enum.Enum), Type(_STRING)),
    ((datetime, np.datetime64), _TIMESTAMP),
    (date, _DATE),
    ((bytes, bytearray), Type(_VECTOR, _SCALARS["u1"])),
]


def _refuse(path: str, problem: str) -> InvalidArgumentError:
    return InvalidArgumentError(f"{path}: {problem}" if path else problem)


def _vector_of(element: Type, path: str) -> Type:
    if element.base == _VECTOR:
        raise _refuse(path, "a vector cannot hold vectors; use an N-d array, or a list of dicts")
    return replace(element, base=_VECTOR, element=element.base)


def _without_none(value: Any) -> Any:
    """`float` for `float | None`, since any field may be NULL."""
    if get_origin(value) not in (Union, types.UnionType):
        return value
    kinds = [kind for kind in get_args(value) if kind is not type(None)]
    return kinds[0] if len(kinds) == 1 else value


def _is_array(value: object) -> bool:
    if isinstance(value, type | np.generic):
        return False
    return hasattr(value, "__array__") or isinstance(value, memoryview)


class _Inference:
    def __init__(self) -> None:
        self.objects: list[Object] = []

    def _add(self, made: Object) -> Type:
        self.objects.append(made)
        return Type(_OBJECT, target=len(self.objects) - 1)

    def table(
        self, examples: Sequence[Mapping[str, Any]], name: str, path: str, depth: int
    ) -> Type:
        columns: dict[str, list[Any]] = {}
        for example in examples:
            for key, value in example.items():
                columns.setdefault(key, []).append(value)
        return self.table_of_columns(columns, name, path, depth)

    def table_of_columns(
        self, columns: Mapping[Any, list[Any]], name: str, path: str, depth: int
    ) -> Type:
        if depth > _MAX_DEPTH:
            raise _refuse("", f"the example nests more than {_MAX_DEPTH} deep")
        table = Object(name)
        for key, values in columns.items():
            if not isinstance(key, str):
                raise _refuse(path, f"a field's name must be a str, not {key!r}")
            inner = f"{path}.{key}" if path else key
            table.members.append(Member(key, self._type(values, f"{name}_{key}", inner, depth)))
            has_axes = any(_is_array(value) and np.ndim(value) > 1 for value in values)
            if has_axes and f"{key}_shape" not in columns:
                table.members.append(Member(f"{key}_shape", _vector_of(_LONG, inner)))
        return self._add(table)

    def _type(self, examples: list[Any], name: str, path: str, depth: int) -> Type:
        """The one type that holds all of `examples`."""
        values = [_without_none(value) for value in examples if not _values.is_missing(value)]
        if not values:
            raise _refuse(path, "the example shows no type; give one, such as float or [str]")
        mappings = [found for value in values if (found := _values.as_mapping(value)) is not None]
        if len(mappings) == len(values):
            return self.table(mappings, name, path, depth + 1)
        if all(isinstance(value, list | tuple) for value in values):
            elements = [element for value in values for element in value]
            if any(isinstance(element, list) for element in elements):
                return _vector_of(Type(_VECTOR), path)
            return _vector_of(self._type(elements, name, path, depth), path)
        kinds = {self._leaf(value, name, path, depth) for value in values}
        if kinds == {_LONG, _DOUBLE}:
            return _DOUBLE
        if len(kinds) > 1:
            kinds = {replace(kind, days=False) for kind in kinds}
        if len(kinds) > 1:
            raise _refuse(path, "the values are of different types")
        return kinds.pop()

    def _leaf(self, value: Any, name: str, path: str, depth: int) -> Type:
        if get_origin(value) is list:
            return _vector_of(self._type(list(get_args(value)), name, path, depth), path)
        if isinstance(value, np.dtype):
            return self._dtype(value, name, path)
        if isinstance(value, np.datetime64):
            return self._dtype(value.dtype, name, path)
        if _is_array(value):
            array = np.asarray(value)
            if array.dtype.kind == "O":
                element = self._type(array.ravel().tolist(), name, path, depth + 1)
            else:
                element = self._dtype(array.dtype, name, path)
            return _vector_of(element, path) if array.ndim else element
        kind = value if isinstance(value, type) else type(value)
        for plain, found in _PLAIN_TYPES:
            if issubclass(kind, plain):
                return found
        if issubclass(kind, np.generic):
            return self._dtype(np.dtype(kind), name, path)
        raise _refuse(path, f"an event cannot hold a {kind.__name__} here")

    def _dtype(self, dtype: np.dtype[Any], name: str, path: str) -> Type:
        if dtype.names:
            return self._struct(dtype, name, path)
        if dtype.kind == "M":
            return _DATE if np.datetime_data(dtype)[0] == "D" else _TIMESTAMP
        if dtype.kind in "UT":
            return Type(_STRING)
        size = min(max(dtype.itemsize, 4), 8) if dtype.kind == "f" else dtype.itemsize
        if f"{dtype.kind}{size}" not in _SCALARS:
            raise _refuse(path, f"an event cannot hold {dtype}")
        return Type(_SCALARS[f"{dtype.kind}{size}"])

    def _struct(self, dtype: np.dtype[Any], name: str, path: str) -> Type:
        for position, known in enumerate(self.objects):
            if known.name == name and known.size:
                return Type(_OBJECT, target=position)
        struct = Object(name)
        for key in dtype.names or ():
            kind = self._dtype(dtype[key].base, f"{name}_{key}", f"{path}.{key}")
            if kind.base == _STRING or dtype[key].ndim > 1:
                raise _refuse(f"{path}.{key}", f"a struct cannot hold {dtype[key]}")
            if kind.base == _OBJECT:
                size, alignment = (
                    self.objects[kind.target].size,
                    self.objects[kind.target].alignment,
                )
            else:
                size = alignment = next(int(k[1]) for k, n in _SCALARS.items() if n == kind.base)
            if dtype[key].shape:
                kind = replace(kind, base=_ARRAY, element=kind.base, length=dtype[key].shape[0])
                size *= kind.length
            struct.size += -struct.size % alignment
            if max(struct.size, kind.length) > 0xFFFF:
                raise _refuse(f"{path}.{key}", "the struct is too large")
            struct.members.append(Member(key, kind, struct.size))
            struct.size += size
            struct.alignment = max(struct.alignment, alignment)
        struct.size += -struct.size % struct.alignment
        return self._add(struct)


def _frame_columns(frame: Any) -> dict[Any, list[Any]]:
    """For each column of a DataFrame, its dtype if that says enough, or else its first values."""
    if not frame.columns.is_unique:
        raise _refuse("", "the DataFrame has two columns of one name")
    columns: dict[Any, list[Any]] = {}
    for key, column in frame.items():
        dtype = getattr(column.dtype, "numpy_dtype", column.dtype)
        if isinstance(dtype, np.dtype) and dtype.kind != "O":
            columns[key] = [dtype]
        else:
            columns[key] = column.dropna().head(_FRAME_EXAMPLES).tolist()
    return columns


def objects(example: object, name: str) -> list[Object]:
    """The tables and structs of a schema, with the root last."""
    inference = _Inference()
    if _values.is_frame(example):
        inference.table_of_columns(_frame_columns(example), name, "", 0)
    elif (
        _values.is_row(example)
        or _labelled.is_labelled(example)
        or _values.as_mapping(example) is not None
    ):
        inference.table([_values.fields(example)], name, "", 0)
    else:
        raise TypeError(
            "a schema is a Schema, the path of a .fbs or .bfbs file, a DataFrame, an xarray "
            "object, or a mapping of fields to their types or to example values; "
            f"not {type(example).__name__}"
        )
    return inference.objects
