from __future__ import annotations

import contextlib
import operator
from collections.abc import Mapping
from types import TracebackType
from typing import Any

from dquob import _native
from dquob._errors import Error, describe
from dquob._native import Record, Schema
from dquob._values import Seconds, Time, nanoseconds

# How long a `with` block that failed waits for another node to hear of it.
FAILURE_SECONDS = 1.0


def _stamps(time: Time | None, step: int | None) -> tuple[int | None, int | None]:
    return (
        None if time is None else nanoseconds(time),
        None if step is None else operator.index(step),
    )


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
        event: Mapping[str, Any] | Record | bytes | bytearray | memoryview,
        *,
        time: Time | None = None,
        step: int | None = None,
        timeout: Seconds | None = None,
    ) -> None:
        """Queues the event for every subscriber that wants it, or for none.

        Its arrays are copied, so they may be changed as soon as this returns. `time` needs a
        channel with `own_clock`. Only blocking subscribers are waited for.
        """
        if time is not None or step is not None:
            time, step = _stamps(time, step)
        self._native.publish(event, time, step, timeout)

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
