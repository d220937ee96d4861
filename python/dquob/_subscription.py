from __future__ import annotations

import time
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal

from dquob import _gaps, _native, _values
from dquob._errors import CancelledError, DeadlineExceededError
from dquob._marks import Progress
from dquob._native import Event, Schema
from dquob._values import Seconds

if TYPE_CHECKING:
    import pandas
    import xarray

    from dquob._frames import Rows


def _deadline(timeout: Seconds | None) -> float | None:
    return None if timeout is None else time.monotonic() + _values.seconds(timeout)


class Subscription:
    """The results of a query, from `Node.subscribe`: an iterator of events.

    Iteration stops when the stream is complete or the subscription is closed. A stream that fails
    raises its error. Any thread may use it; each event goes to one of those that are reading.
    """

    def __init__(
        self,
        native: _native.Subscription,
        on_gap: _gaps.OnGap,
        on_progress: Callable[[Progress], object] | None,
    ) -> None:
        self._native: _native.Subscription | None = native
        self._schema = native.schema()
        self._placement = native.placement()
        self._on_gap = on_gap
        self._on_progress = on_progress

    def _open(self) -> _native.Subscription:
        if (native := self._native) is None:
            raise CancelledError("the subscription is closed")
        return native

    @property
    def schema(self) -> Schema:
        return self._schema

    @property
    def placement(self) -> Literal["source", "relay", "sink"]:
        """Where the query runs."""
        return self._placement[0]

    @property
    def placement_reason(self) -> str:
        """Why it runs there, for people."""
        return self._placement[1]

    def receive(self, timeout: Seconds | None = None) -> Event | None:
        """The next event, or None if there are no more. Raises TimeoutError if none comes."""
        return self._receive(_deadline(timeout))

    def _receive(self, deadline: float | None, depth: int = 3) -> Event | None:
        while True:
            try:
                item = self._open().next(None if deadline is None else deadline - time.monotonic())
            except CancelledError:
                if self._native is None:
                    return None
                raise
            if item is None or isinstance(item, Event):
                return item
            if isinstance(item, Progress):
                if self._on_progress is not None:
                    self._on_progress(item)
            else:
                _gaps.report(item, self._on_gap, stacklevel=depth)

    def __iter__(self) -> Subscription:
        return self

    def __next__(self) -> Event:
        event = self._receive(None)
        if event is None:
            raise StopIteration
        return event

    def to_pandas(
        self, limit: int | None = None, *, timeout: Seconds | None = None, envelope: bool = False
    ) -> pandas.DataFrame:
        """Collects events until the stream ends, `limit` have come, or `timeout` has passed.

        `envelope` adds the columns `_time`, `_step`, `_seq` and `_source`. Whatever exception ends
        the wait, KeyboardInterrupt too, its `partial` holds the rows that came before it.
        """
        from dquob._frames import Rows  # Here, since pandas is optional.

        rows = Rows(self.schema, envelope)
        try:
            self._collect(rows, limit, timeout)
        except BaseException as error:
            vars(error)["partial"] = rows.frame()
            raise
        return rows.frame()

    def to_xarray(
        self,
        limit: int | None = None,
        *,
        timeout: Seconds | None = None,
        dim: str = "time",
        dims: Mapping[str, Sequence[str]] | None = None,
    ) -> xarray.Dataset:
        """Collects events as `to_pandas` does, into a Dataset in which they lie along `dim`.

        The coordinate of `dim` is the field of that name, or else `_time`. An array's axes are
        named by `dims`, or by its field `NAME_dims`, or else after the coordinates of their
        lengths. Whatever it raises, the exception's `partial` is the list of events so far.
        """
        from dquob._datasets import of_events  # Here, since xarray is optional.

        events: list[Event] = []
        try:
            self._collect(events, limit, timeout)
            dataset: xarray.Dataset = of_events(self.schema, events, dim, dims)
        except BaseException as error:
            vars(error)["partial"] = events
            raise
        return dataset

    def _collect(
        self, into: Rows | list[Event], limit: int | None, timeout: Seconds | None
    ) -> None:
        deadline = _deadline(timeout)
        try:
            while len(into) != limit and (event := self._receive(deadline, depth=4)) is not None:
                into.append(event)
                if deadline is not None and time.monotonic() >= deadline and timeout:
                    break
        except DeadlineExceededError:
            if deadline is None or time.monotonic() < deadline:
                raise

    def set_parameters(self, values: _values.Parameters | None = None, /, **named: Any) -> None:
        """Changes `$parameters`. Whatever is published after it returns is judged by them."""
        self._open().set_parameters(_values.parameters(values, named))

    def commit(self) -> None:
        """Stores, under its `durable` name, that every event given so far has been dealt with."""
        self._open().commit()

    def close(self) -> None:
        """Unsubscribes, and ends the iteration on any thread."""
        # Letting go of it is what frees a durable name.
        native, self._native = self._native, None
        if native is not None:
            native.close()

    def __enter__(self) -> Subscription:
        return self

    def __exit__(self, *failure: object) -> None:
        self.close()
