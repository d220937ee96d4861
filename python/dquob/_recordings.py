"""Streams kept in MCAP files."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable
from types import TracebackType
from typing import Any

from dquob import _gaps, _native
from dquob._errors import Error, describe, log_warning
from dquob._marks import Gap
from dquob._native import Event, Schema
from dquob._values import Path, Seconds, Time, nanoseconds


def reader_options(
    topics: str | Iterable[str], since: Time | None, until: Time | None, lateness: Seconds | None
) -> dict[str, Any]:
    return {
        "topics": [topics] if isinstance(topics, str) else list(topics),
        "since_ns": None if since is None else nanoseconds(since),
        "until_ns": None if until is None else nanoseconds(until),
        "lateness": lateness,
        "on_warning": log_warning,
    }


class Recorder:
    """Writes an MCAP file. Give it to `Node.subscribe`, and it keeps all that is then read.

    If it is dropped without being closed, the file says that it was cut short.
    """

    def __init__(
        self,
        path: Path,
        *,
        overwrite: bool = False,
        compress: bool = True,
        chunk_bytes: int | None = None,
        flush_period: Seconds | None = None,
    ) -> None:
        options = {
            "overwrite": overwrite,
            "compress": compress,
            "chunk_bytes": chunk_bytes,
            "flush_period": flush_period,
        }
        self._native = _native.RecordingWriter(path, options)
        self._topics: list[str] = []
        self._closed = False

    def _add(self, subscription: _native.Subscription, topic: str) -> None:
        self._native.add_topic(subscription, topic)
        self._topics.append(topic)

    def flush(self) -> None:
        """Returns once all that was recorded is on the disk."""
        self._native.flush()

    def close(self) -> None:
        """Writes the index. A topic whose stream has not ended is kept as complete."""
        if not self._closed:
            self._closed = True
            self._native.close()

    def __enter__(self) -> Recorder:
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        trace: TracebackType | None,
    ) -> None:
        # Ctrl-C is the usual way to end a recording, and no failure.
        if isinstance(error, Exception):
            for topic in self._topics:
                with contextlib.suppress(Error):  # It may have ended already.
                    self._native.fail_topic(topic, describe(error))
        self.close()


class Recording:
    """Reads an MCAP file, as an iterator of (topic, event) in the order of their times.

    A recorded gap, or a part of the file that is damaged or cut off, goes to `on_gap`. A topic that
    ended with an error raises it. The rest may still be read afterwards.
    """

    def __init__(
        self,
        path: Path,
        *,
        topics: str | Iterable[str] = (),
        since: Time | None = None,
        until: Time | None = None,
        on_gap: _gaps.OnGap = "raise",
    ) -> None:
        self._on_gap = _gaps.checked(on_gap)
        reader = _native.RecordingReader(path, reader_options(topics, since, until, None))
        self._native: _native.RecordingReader | None = reader
        self._topics = reader.topics()
        for reason in self.unreadable.values():
            log_warning(reason)

    @property
    def topics(self) -> dict[str, Schema]:
        """Those that give events, with their types."""
        return {name: found for name, found in self._topics if isinstance(found, Schema)}

    @property
    def unreadable(self) -> dict[str, str]:
        """The topics that give no events, such as those that are not FlatBuffers, and why."""
        return {name: found for name, found in self._topics if isinstance(found, str)}

    def __iter__(self) -> Recording:
        return self

    def __next__(self) -> tuple[str, Event]:
        while (reader := self._native) is not None and (found := reader.next()) is not None:
            position, item = found
            if isinstance(item, Event):
                return self._topics[position][0], item
            if isinstance(item, Gap):
                _gaps.report(item, self._on_gap, stacklevel=2)
        raise StopIteration

    def close(self) -> None:
        """Closes the file, and ends the iteration."""
        self._native = None

    def __enter__(self) -> Recording:
        return self

    def __exit__(self, *failure: object) -> None:
        self.close()


class Replay:
    """A recording whose topics are channels of a node, from `Node.replay`."""

    def __init__(self, native: _native.Replay) -> None:
        self._native = native

    @property
    def skipped(self) -> list[str]:
        """For each topic that has no channel, the reason."""
        return self._native.skipped()

    def run(self, *, timeout: Seconds | None = None) -> None:
        """Publishes until the recording ends. After a TimeoutError, another call carries on."""
        self._native.run(timeout)
