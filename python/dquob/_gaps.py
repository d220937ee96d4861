"""The ways in which a gap may be noticed. To ignore it is not one of them."""

import sys
import warnings
from collections.abc import Callable
from typing import Literal, TypeAlias

from dquob._errors import GapError, GapWarning, InvalidArgumentError
from dquob._marks import Gap

OnGap: TypeAlias = Literal["raise", "warn"] | Callable[[Gap], object]


def checked(on_gap: OnGap) -> OnGap:
    if on_gap not in ("raise", "warn") and not callable(on_gap):
        raise InvalidArgumentError("on_gap must be 'raise', 'warn' or a function")
    return on_gap


def report(gap: Gap, on_gap: OnGap, stacklevel: int) -> None:
    if callable(on_gap):
        on_gap(gap)
    elif on_gap == "warn" or (gap.reason == "action_failed" and gap.count == 0):
        # `warnings.warn` keeps a registry, which hides a gap that reads like an earlier one.
        frame = sys._getframe()
        for _ in range(stacklevel):
            frame = frame.f_back or frame
        module = frame.f_globals.get("__name__", "")
        warnings.warn_explicit(
            str(gap), GapWarning, frame.f_code.co_filename, frame.f_lineno, module
        )
    else:
        raise GapError(gap)
