"""Keeps each node running until it is closed, and stops those that are left at exit."""

import atexit
import contextlib
import os
import sys
import time
import weakref
from collections.abc import Callable
from typing import Any

from dquob import _native
from dquob._errors import Error, FailedPreconditionError

DRAIN_SECONDS = 30.0

# Each with its callbacks.
_running: dict[_native.Node, list[object]] = {}
# ZeroMQ's threads do not survive a fork, and all the nodes of a process share them.
_of_parent: list[_native.Node] = []


def start(options: dict[str, object]) -> _native.Node:
    if _of_parent:
        raise FailedPreconditionError(
            "this process was forked while a node was open, so it cannot have one; "
            "fork first, or use multiprocessing's 'spawn' method"
        )
    node = _native.Node(options)
    _running[node] = []
    return node


def lend(node: _native.Node, callback: Callable[..., Any]) -> Callable[..., Any]:
    """What the node may hold in place of `callback`, which lives until the node stops.

    The collector cannot see into the node, so a callback that refers to it would never be freed.
    """
    _running.get(node, []).append(callback)
    proxy: Callable[..., Any] = weakref.proxy(callback)
    return proxy


def stop(node: _native.Node, timeout: object) -> None:
    """Drains the node and stops it. Ctrl-C cuts the draining short."""
    if node not in _running:
        return
    try:
        node.shutdown(timeout)
    except Error:
        raise
    except BaseException:
        with contextlib.suppress(Error):
            node.shutdown(0)
        raise
    finally:
        _running.pop(node, None)


def _forget_in_child() -> None:
    _of_parent.extend(_running)
    _running.clear()


def _stop_all() -> None:
    _native.begin_exit()
    interrupted = isinstance(getattr(sys, "last_value", None), KeyboardInterrupt)
    deadline = time.monotonic() + (0 if interrupted else DRAIN_SECONDS)
    for node in list(_running):
        try:
            stop(node, max(deadline - time.monotonic(), 0))
        except KeyboardInterrupt:
            interrupted, deadline = True, 0
        except Error as error:
            if not interrupted:
                print(f"dquob: at exit: {error}", file=sys.stderr)
    _native.end_callbacks()


atexit.register(_stop_all)
os.register_at_fork(after_in_child=_forget_in_child)
