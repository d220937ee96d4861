from __future__ import annotations

import contextlib
import operator
from collections.abc import Mapping, Sequence
from types import TracebackType
from typing import TYPE_CHECKING, Any

from dquob import _native
from dquob._errors import Error, InvalidArgumentError, describe
from dquob._native import Record, Schema
from dquob._values import Seconds, Time, nanoseconds

if TYPE_CHECKING:
    import xarray

# How long a `with` block that failed waits for another node to hear of it.
FAILURE_SECONDS = 1.0


def _stamps(time: Time | None, step: int | None) -> tuple[int | None, int | None]:
    return (
        None if time is None else nanoseconds(time),
        None if step is None else operator.index(step),
    )


def _shape(name: str, given: int | Sequence[int]) -> tuple[int, ...]:
    shape = tuple(map(operator.index, given if isinstance(given, Sequence) else (given,)))
    if not shape or min(shape) < 0:
        raise InvalidArgumentError(f"'{name}' cannot have the shape {shape}")
    return shape


class Draft(dict[str, Any]):
    """An event from `Publisher.borrow`: a dict of fields, whose arrays lie in the event already."""

    _lender: tuple[Publisher, _native.Draft] | None = None


class Publisher:
    """The producing end of a channel, from `Node.advertise`. Any thread may use it.

    A `with` block closes it, with the block's exception if there is one. If it is dropped without
    being closed, its stream ends with an error.
    """

    def __init__(self, native: _native.Publisher) -> None:
        self._native = native
        self._closed = False

    @property
    def schema(self) -> Schema:
        return self._native.schema()

    def publish(
        self,
        event: Mapping[Any, Any] | Record | bytes | bytearray | memoryview | xarray.DataArray,
        *,
        time: Time | None = None,
        step: int | None = None,
        timeout: Seconds | None = None,
    ) -> None:
        """Queues the event for every subscriber that wants it, or for none.

        Its arrays are copied, so they may be changed as soon as this returns; those of a `Draft`
        are not, and become read-only. `time` needs a channel with `own_clock`. Only blocking
        subscribers are waited for. An xarray DataArray or Dataset brings its coordinates.
        """
        if time is not None or step is not None:
            time, step = _stamps(time, step)
        if type(event) is Draft:
            # Once it is finished it is an ordinary dict, whose arrays would be copied.
            lender = vars(event).pop("_lender", None)
            if lender is not None and lender[0] is self:
                event = lender[1].finish(event)
        self._native.publish(event, time, step, timeout)

    def borrow(self, /, **shapes: int | Sequence[int]) -> Draft:
        """An event with an uninitialised, writable array of that shape for each vector named.

        Fill the arrays, add the other fields, and `publish` it. Nothing is copied, unless
        something other than the draft still holds an array or a view of one.
        """
        native = self._native.borrow({name: _shape(name, one) for name, one in shapes.items()})
        draft = Draft(native.arrays())
        draft._lender = (self, native)
        return draft

    def wants(
        self, fields: Mapping[str, Any], *, time: Time | None = None, step: int | None = None
    ) -> bool:
        """Whether any subscriber could want the next event, given all of it but its vectors.

        If so, `publish` the whole event. If not, it counts as published.
        """
        return self._native.wants(fields, *_stamps(time, step))

    def advance(self, *, time: Time | None = None, step: int | None = None) -> None:
        """Promises that no later event is earlier than this."""
        self._native.advance(*_stamps(time, step))

    def wait_for_subscribers(self, count: int = 1, *, timeout: Seconds | None = None) -> None:
        """Waits until `count` subscribers that read this channel have their query in place."""
        self._native.wait_for_subscribers(count, timeout)

    def close(
        self, error: str | BaseException | None = None, *, timeout: Seconds | None = None
    ) -> None:
        """Ends the stream: as complete, or with an error that subscribers raise.

        On a channel that another node hosts, it waits until that node has everything.
        """
        if not self._closed:
            self._native.close(
                describe(error) if isinstance(error, BaseException) else error, timeout
            )
            self._closed = True

    def __enter__(self) -> Publisher:
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        trace: TracebackType | None,
    ) -> None:
        if error is None:
            self.close()
            return
        with contextlib.suppress(Error):
            self.close(error, timeout=FAILURE_SECONDS)
