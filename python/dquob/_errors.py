"""One exception for each of the library's status codes."""

import logging
import traceback
from types import TracebackType
from typing import Any

from dquob._marks import Gap


class Error(Exception):
    """The base of dquob's exceptions. Its text is the library's whole message."""

    partial: Any = None
    """If `Subscription.to_pandas` raised this, a DataFrame of the rows that came before it."""


class CancelledError(Error):
    """The subscription was closed, or the node has stopped."""


class InvalidArgumentError(Error, ValueError):
    """The query, event or options are at fault."""


class DeadlineExceededError(Error, TimeoutError):
    """The timeout passed and nothing changed, so the call may be repeated."""


class NotFoundError(Error, LookupError):
    """There is no such channel, rule or file."""


class AlreadyExistsError(Error):
    """The name is taken."""


class PermissionDeniedError(Error):
    """The peer refuses the request, for our role or for its own options."""


class ResourceExhaustedError(Error):
    """A limit was passed, which the message names."""


class FailedPreconditionError(Error):
    """The call makes no sense in the present state."""


class AbortedError(Error):
    """The producer ended its stream with an error."""


class UnimplementedError(Error):
    """No node that could run the query has that function or action."""


class UnavailableError(Error, ConnectionError):
    """The peer is unreachable, or the producer went away."""


class DataLossError(Error):
    """The bytes are damaged, or the peer broke the protocol."""


class UnauthenticatedError(Error):
    """The peer refuses our key."""


class GapError(Error):
    """Events were lost. The subscription is still open, and may be read on."""

    def __init__(self, gap: Gap) -> None:
        super().__init__(gap)
        self.gap = gap


class GapWarning(RuntimeWarning):
    """Events were lost, on a subscription with `on_gap="warn"`; or a query gave a warning."""


# By absl::StatusCode.
_CLASSES: dict[int, type[Error]] = {
    1: CancelledError,
    3: InvalidArgumentError,
    4: DeadlineExceededError,
    5: NotFoundError,
    6: AlreadyExistsError,
    7: PermissionDeniedError,
    8: ResourceExhaustedError,
    9: FailedPreconditionError,
    10: AbortedError,
    11: InvalidArgumentError,
    12: UnimplementedError,
    14: UnavailableError,
    15: DataLossError,
    16: UnauthenticatedError,
}


def from_status(code: int, message: str) -> Error:
    return _CLASSES.get(code, Error)(message)


def log_warning(message: str) -> None:
    logging.getLogger("dquob").warning("%s", message)


def describe(error: BaseException, trace: TracebackType | None = None) -> str:
    """One line for a subscriber, who cannot see the traceback."""
    text = f"{type(error).__name__}: {error}" if str(error) else type(error).__name__
    places = [
        f"{frame.f_code.co_name}, line {line}"
        for frame, line in traceback.walk_tb(trace)
        if frame.f_globals.get("__package__") != __package__
    ]
    return f"{text} (in {places[-1]})" if places else text
