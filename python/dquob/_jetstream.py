"""Options for channels that are stored on NATS JetStream, which a nats:// endpoint names."""

import numbers
import os
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

from dquob._values import Path, Seconds, Time, nanoseconds

Start: TypeAlias = Literal["beginning", "now"] | Time


@dataclass(frozen=True, kw_only=True)
class NatsAccess:
    """How a node proves itself to NATS servers, and they to it."""

    # A .creds file, or one whose only line is USER:PASSWORD or a token.
    credentials: Path | None = None
    tls: bool = False  # Each of the three files below implies it.
    ca: Path | None = None
    certificate: Path | None = None
    key: Path | None = None


@dataclass(frozen=True, kw_only=True)
class StoreOptions:
    """How a channel is stored. Its first writer decides; None agrees with anything."""

    replicas: int | None = None
    max_age: Seconds | None = None
    max_bytes: int | None = None
    partition_by: str | None = None  # SQL over an event's fields.
    partitions: int | None = None


def access_options(access: NatsAccess | None) -> dict[str, Any]:
    given = vars(access or NatsAccess())
    return {
        name: value if name == "tls" or value is None else os.fsencode(value)
        for name, value in given.items()
    }


def store_options(store: StoreOptions | None) -> dict[str, Any]:
    return vars(store or StoreOptions())


def start_options(start: Start) -> dict[str, Any]:
    """An integer is a sequence number."""
    if isinstance(start, str):
        return {"start": start}
    if isinstance(start, numbers.Integral):
        return {"start": "sequence", "start_at": int(start)}
    return {"start": "time", "start_at": nanoseconds(start)}
