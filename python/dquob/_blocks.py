"""One producer's part of an array that several produce."""

import operator
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from dquob._errors import InvalidArgumentError


def block(
    name: str, array: ArrayLike, *, start: Iterable[int], whole: Iterable[int]
) -> dict[str, Any]:
    """The fields of an event in which `name` is a block of a larger array, of the shape `whole`.

    `start` is the position of the block's first element. Give the result to `advertise` or
    `publish`, and join the blocks in a query with `assemble(NAME, NAME_start, NAME_whole)`.
    """
    array = np.asanyarray(array)
    start, whole = list(map(operator.index, start)), list(map(operator.index, whole))
    shape = list(array.shape)
    if not 0 < len(shape) == len(start) == len(whole):
        raise InvalidArgumentError(
            f"{name}: a block of shape {shape} needs a start and a whole shape of as many axes, "
            f"not {start} and {whole}"
        )
    if any(not 0 <= at <= end - n for at, n, end in zip(start, shape, whole, strict=True)):
        raise InvalidArgumentError(
            f"{name}: a block of shape {shape} at {start} does not lie inside {whole}"
        )
    return {name: array, f"{name}_shape": shape, f"{name}_start": start, f"{name}_whole": whole}
