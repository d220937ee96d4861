"""What a stream carries besides events."""

from dataclasses import dataclass, field
from typing import Literal


@dataclass(frozen=True)
class Progress:
    """No later event is earlier than this, unless it is marked late."""

    time_ns: int | None
    step: int | None


@dataclass(frozen=True)
class Gap:
    """Events were lost here. An event that a query rejects is not lost."""

    reason: Literal[
        "slow_subscriber",
        "superseded",
        "malformed",
        "action_failed",
        "producer_lost",
        "evicted",
        "late",
        "expired",
        "missed_start",
    ]
    count: int | None
    detail: str
    _sentence: str = field(repr=False)
    # Set if the loss can still cost results: it can until progress passes either part of this.
    until: Progress | None = None

    def __str__(self) -> str:
        return self._sentence
