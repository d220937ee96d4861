"""Publish/subscribe with SQL in the stream. Start with `dquob.Node`."""

from dquob import _native
from dquob._blocks import block
from dquob._errors import (
    AbortedError,
    AlreadyExistsError,
    CancelledError,
    DataLossError,
    DeadlineExceededError,
    Error,
    FailedPreconditionError,
    GapError,
    GapWarning,
    InvalidArgumentError,
    NotFoundError,
    PermissionDeniedError,
    ResourceExhaustedError,
    UnauthenticatedError,
    UnavailableError,
    UnimplementedError,
)
from dquob._jetstream import NatsAccess, StoreOptions
from dquob._marks import Gap, Progress
from dquob._native import Event, KeyPair, PublicKey, Record, Schema
from dquob._node import ChannelInfo, Node
from dquob._publisher import Draft, Publisher
from dquob._recordings import Recorder, Recording, Replay
from dquob._rule import Rule
from dquob._subscription import Subscription

__version__: str = _native.version

__all__ = [
    "AbortedError",
    "AlreadyExistsError",
    "CancelledError",
    "ChannelInfo",
    "DataLossError",
    "DeadlineExceededError",
    "Draft",
    "Error",
    "Event",
    "FailedPreconditionError",
    "Gap",
    "GapError",
    "GapWarning",
    "InvalidArgumentError",
    "KeyPair",
    "NatsAccess",
    "Node",
    "NotFoundError",
    "PermissionDeniedError",
    "Progress",
    "PublicKey",
    "Publisher",
    "Record",
    "Recorder",
    "Recording",
    "Replay",
    "ResourceExhaustedError",
    "Rule",
    "Schema",
    "StoreOptions",
    "Subscription",
    "UnauthenticatedError",
    "UnavailableError",
    "UnimplementedError",
    "block",
]

# Tracebacks and pickles then give the public names.
for _name in __all__:
    globals()[_name].__module__ = __name__
del _name
