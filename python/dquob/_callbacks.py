"""Fits Python functions and actions to what the native module calls."""

import contextlib
import inspect
import operator
import types
import typing
from collections.abc import Callable, Sequence
from datetime import datetime
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dquob import _values
from dquob._native import Event, Schema

_SUPPORTED = "bool, int, float, str, np.datetime64, or NDArray of np.int64, float32 or float64"


def _to_bool(value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise TypeError(f"the result must be a bool, not {type(value).__name__}")
    return bool(value)


def _to_int(value: Any) -> int:
    number = operator.index(value)
    if not -(2**63) <= number < 2**63:
        raise OverflowError("the result does not fit in 64 bits")
    return number


def _to_float(value: Any) -> float:
    if isinstance(value, str | bytes):
        raise TypeError(f"the result must be a number, not {type(value).__name__}")
    return float(value)


def _to_str(value: Any) -> str:
    if not isinstance(value, str):
        raise TypeError(f"the result must be a str, not {type(value).__name__}")
    return value


def _to_array(dtype: type[np.generic]) -> Callable[[Any], NDArray[Any]]:
    def convert(value: Any) -> NDArray[Any]:
        common = _values.common(value)
        if isinstance(common, tuple):
            raise TypeError("the result must be numbers, not times")
        array = np.asarray(common)
        if dtype is np.int64 and array.dtype.kind == "u" and array.size:
            _to_int(array.max())  # NumPy would wrap it.
        return array.astype(dtype, "C", "same_kind" if array.size else "unsafe", copy=False)

    return convert


# In the order of dquob::Function::Type: what declares each, and what makes a result of it.
_TYPES: list[tuple[object, Callable[[Any], Any]]] = [
    (bool, _to_bool),
    (int, _to_int),
    (float, _to_float),
    (str, _to_str),
    (np.datetime64, lambda time: _to_int(_values.nanoseconds(time))),
    ([np.int64], _to_array(np.int64)),
    ([np.float32], _to_array(np.float32)),
    ([np.float64], _to_array(np.float64)),
]


def _read_type(annotation: Any, what: str) -> tuple[int, bool]:
    """The type's number, and whether it admits None."""
    options = [annotation]
    if typing.get_origin(annotation) in (typing.Union, types.UnionType):
        options = list(typing.get_args(annotation))
    nullable = type(None) in options
    kinds = [option for option in options if option is not type(None)]
    kind = kinds[0] if len(kinds) == 1 else None
    if typing.get_origin(kind) is np.ndarray:
        kind = list(typing.get_args(typing.get_args(kind)[1]))
    elif typing.get_origin(kind) is NDArray:  # Where NumPy defines it with a `type` statement.
        kind = list(typing.get_args(kind))
    for number, (declared, _) in enumerate(_TYPES):
        if kind == declared:
            return number, nullable
    raise TypeError(f"{what} must be annotated as {_SUPPORTED}")


def adapt_function(
    function: Callable[..., Any], arguments: Sequence[Any] | None, result: Any
) -> tuple[list[int], int, bool, Callable[..., Any]]:
    """The argument types, the result type, whether NULL is passed, and what to call."""
    if arguments is None or result is None:
        signature = inspect.signature(function, eval_str=True)
        result = signature.return_annotation if result is None else result
        if arguments is None:
            arguments = [
                parameter.annotation
                for parameter in signature.parameters.values()
                if parameter.kind in (parameter.POSITIONAL_ONLY, parameter.POSITIONAL_OR_KEYWORD)
            ]
    taken = [_read_type(kind, f"argument {i + 1}") for i, kind in enumerate(arguments)]
    given, _ = _read_type(np.datetime64 if result is datetime else result, "the result")
    convert = _TYPES[given][1]
    takes_null = any(nullable for _, nullable in taken)
    required = [i for i, (_, nullable) in enumerate(taken) if takes_null and not nullable]

    def call(*values: Any) -> Any:
        if required and any(values[i] is None for i in required):
            return None
        value = function(*values)
        return None if _values.is_missing(value) else convert(value)

    return [number for number, _ in taken], given, takes_null, call


def _events(result: Any) -> list[Any]:
    if result is None:
        return []
    is_one = isinstance(result, Event | dict | bytes | bytearray | memoryview)
    if is_one or _values.is_row(result) or _values.as_mapping(result) is not None:
        return [result]
    return list(result)


def adapt_action(
    action: Callable[..., Any], output: Schema | None
) -> Callable[[Schema, list[Any]], tuple[Schema, Callable[[Event], list[Any]]]]:
    def bind(given: Schema, arguments: list[Any]) -> tuple[Schema, Callable[[Event], list[Any]]]:
        schema = given if output is None else output
        if isinstance(action, type):
            instance = action(*arguments)
            return schema, lambda event: _events(instance(event))
        with contextlib.suppress(ValueError):  # Some built-in callables do not say what they take.
            inspect.signature(action).bind(None, *arguments)
        return schema, lambda event: _events(action(event, *arguments))

    return bind
