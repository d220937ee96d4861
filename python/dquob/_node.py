from __future__ import annotations

import contextlib
import os
import weakref
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from types import TracebackType
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, TypeVar, overload

from dquob import _callbacks, _gaps, _jetstream, _labelled, _lifetime, _native, _values
from dquob._errors import CancelledError, Error, InvalidArgumentError, log_warning
from dquob._jetstream import NatsAccess, StoreOptions
from dquob._marks import Progress
from dquob._native import KeyPair, PublicKey, Record, Schema
from dquob._publisher import FAILURE_SECONDS, Publisher
from dquob._recordings import Recorder, Replay, reader_options
from dquob._rule import Rule
from dquob._subscription import Subscription
from dquob._values import Parameters, Path, Seconds, Time

if TYPE_CHECKING:
    import xarray

Endpoints: TypeAlias = str | Iterable[str]
Key: TypeAlias = PublicKey | Path
# By "subscribe", "publish" or "admin", each perhaps with patterns, as in "subscribe:air,lab_*".
Allowed: TypeAlias = Mapping[str, Key | Iterable[Key]]
Placement: TypeAlias = Literal["auto", "source", "relay", "sink"]
SchemaLike: TypeAlias = "Schema | Mapping[Any, Any] | Record | Path | xarray.DataArray"
F = TypeVar("F", bound=Callable[..., Any])


@dataclass(frozen=True)
class ChannelInfo:
    name: str
    schema: Schema
    origin: str  # The name of the node where its events enter.
    hops: int
    allow_blocking: bool
    is_rule: bool


def _endpoints(given: Endpoints | None) -> list[str]:
    return [given] if isinstance(given, str) else list(given or ())


def _public_key(key: Key) -> PublicKey:
    return key if isinstance(key, PublicKey) else PublicKey.load(key)


def _grants(allow: Allowed) -> list[tuple[str, list[str], PublicKey | bytes]]:
    grants: list[tuple[str, list[str], PublicKey | bytes]] = []
    for scope, keys in allow.items():
        role, colon, patterns = scope.partition(":")
        names = patterns.split(",") if colon else ["*"]
        for key in [keys] if isinstance(keys, PublicKey | str | os.PathLike) else keys:
            grants.append((role, names, key if isinstance(key, PublicKey) else os.fsencode(key)))
    return grants


def _schema(given: SchemaLike) -> Schema:
    if isinstance(given, Schema):
        return given
    if isinstance(given, Record):
        return given.schema
    if isinstance(given, str) and "{" in given and not os.path.exists(given):
        raise InvalidArgumentError("a str is the path of a schema; give its text to Schema.parse")
    return Schema.load(given) if isinstance(given, str | os.PathLike) else Schema.infer(given)


def _query(first: Endpoints, second: str | None) -> tuple[list[str], str]:
    if second is not None:
        return _endpoints(first), second
    if not isinstance(first, str):
        raise TypeError("the query is missing")
    return [], first


class Node:
    """Hosts channels, runs queries and talks to other nodes. Any thread may use it.

    It runs until it is closed, its `with` block ends, or the interpreter exits. The options are
    those of the C++ `NodeOptions`, with `memory` for `memory_bytes`; one that is None keeps its
    default.
    """

    def __init__(
        self,
        listen: Endpoints = (),
        *,
        name: str | None = None,
        upstreams: Endpoints = (),
        accept_rules: bool = False,
        accept_channels: bool = False,
        insecure: bool = False,
        key: KeyPair | Path | None = None,
        allow: Allowed | None = None,
        server_key: Key | Mapping[str, Key] | None = None,
        limits: Mapping[str, int] | None = None,
        state_dir: Path | None = None,
        actions_dir: Path | None = None,
        scheduling: Literal["ejf", "fcfs"] | None = None,
        workers: int | None = None,
        queue_bytes: int | None = None,
        memory: int | None = None,
        lease: Seconds | None = None,
        join_memory_bytes: int | None = None,
        window_horizon: Seconds | None = None,
        max_wait: Seconds | None = None,
        nats: NatsAccess | None = None,
        shared_memory: bool = True,
    ) -> None:
        if not isinstance(server_key, Mapping):
            server_key = {} if server_key is None else {"": server_key}
        grants = _grants(allow or {})
        if allow is not None and not grants:
            raise InvalidArgumentError("allow names no key, which would let everyone in")
        self._publishers: weakref.WeakSet[Publisher] = weakref.WeakSet()
        self._native = _lifetime.start(
            {
                "listen": _endpoints(listen),
                "name": name,
                "upstreams": _endpoints(upstreams),
                "accept_rules": accept_rules,
                "accept_channels": accept_channels,
                "insecure": insecure,
                "shared_memory": shared_memory,
                "key": key if key is None or isinstance(key, KeyPair) else KeyPair.load(key),
                "allow": grants,
                "server_keys": {at: _public_key(one) for at, one in server_key.items()},
                "limits": dict(limits or {}),
                "state_dir": state_dir and os.fsencode(state_dir),
                "actions_dir": actions_dir and os.fsencode(actions_dir),
                "scheduling": scheduling,
                "workers": workers,
                "queue_bytes": queue_bytes,
                "memory": memory,
                "lease": lease,
                "join_memory_bytes": join_memory_bytes,
                "window_horizon": window_horizon,
                "max_wait": max_wait,
                "on_warning": log_warning,
                "nats": _jetstream.access_options(nats),
            }
        )

    @property
    def endpoints(self) -> list[str]:
        """Those that it listens on, with the ports that were chosen for `*`."""
        return self._native.endpoints()

    def advertise(
        self,
        channel: str,
        schema: SchemaLike,
        *,
        allow_blocking: bool = False,
        time: str | None = None,
        step: str | None = None,
        own_clock: bool = False,
        lateness: Seconds = 0,
        step_lateness: int = 0,
        retain: bool = False,
        retain_key: str | None = None,
        producer: str | None = None,
        inline_limit: Seconds | None = None,
        to: str | None = None,
        producers: int | None = None,
        store: StoreOptions | None = None,
        timeout: Seconds | None = 10,
    ) -> Publisher:
        """Opens a channel. `schema` is a Schema, a .fbs or .bfbs file, or an example.

        An example is an event or a DataFrame, and is not published. The options are those of the
        C++ `ChannelOptions`. If the example is an xarray object at one time, that coordinate is the
        default of `time`.
        """
        if time is None and not own_clock and _labelled.is_labelled(schema):
            moment = _labelled.time_coordinate(schema)
            time = moment and '"{}"'.format(moment.replace('"', '""'))
        options = {
            "allow_blocking": allow_blocking,
            "time": time,
            "step": step,
            "own_clock": own_clock,
            "lateness": lateness,
            "step_lateness": step_lateness,
            "retain": retain,
            "retain_key": retain_key,
            "producer": producer,
            "inline_limit": inline_limit,
            "to": to,
            "producers": producers,
            "store": _jetstream.store_options(store),
            "timeout": timeout,
        }
        publisher = Publisher(self._native.advertise(channel, _schema(schema), options))
        self._publishers.add(publisher)
        return publisher

    def subscribe(
        self,
        endpoint: Endpoints,
        sql: str | None = None,
        /,
        *,
        parameters: Parameters | None = None,
        placement: Placement = "auto",
        on_slow: Literal["block", "drop", "latest"] | None = None,
        on_gap: _gaps.OnGap = "raise",
        on_progress: Callable[[Progress], object] | None = None,
        queue_bytes: int | None = None,
        rejoin: Seconds = 0,
        follow: bool = False,
        record: Recorder | None = None,
        topic: str = "results",
        start: _jetstream.Start = "beginning",
        durable: str | None = None,
        partition: tuple[int, int] | None = None,
        timeout: Seconds | None = 10,
    ) -> Subscription:
        """`subscribe(endpoint, sql)`; or `subscribe(sql)`, for this node and its upstreams.

        It returns once the query is in place, so that whatever is published afterwards is seen.
        `timeout` is how long to wait for the endpoints to answer and the channels to appear. With
        `follow`, it stays on after a clean end and reads the channels' next run. With `record`, all
        that is read is kept as `topic`. `start`, `durable` and `partition` are for nats://
        endpoints.
        """
        _gaps.checked(on_gap)
        endpoints, sql = _query(endpoint, sql)
        options = {
            "from": endpoints,
            "parameters": _values.parameters(parameters),
            "placement": placement,
            "on_slow": on_slow,
            "progress": on_progress is not None or record is not None,
            "queue_bytes": queue_bytes,
            "rejoin": rejoin,
            "follow": follow,
            "durable": durable,
            "partition": partition,
            **_jetstream.start_options(start),
            "timeout": timeout,
        }
        subscription = self._native.subscribe(sql, options)
        if record is not None:
            record._add(subscription, topic)
        return Subscription(subscription, on_gap, on_progress)

    def replay(
        self,
        path: Path,
        *,
        topics: str | Iterable[str] = (),
        since: Time | None = None,
        until: Time | None = None,
        lateness: Seconds | None = None,
        speed: float | None = None,
        rate: float | None = None,
        allow_blocking: bool = True,
        to: str | None = None,
        store: StoreOptions | None = None,
    ) -> Replay:
        """Advertises the topics of an MCAP file. Nothing is published until `Replay.run`.

        It follows the events' own times, `speed` times as fast, or gives `rate` events a second.
        With neither, it goes as fast as the subscribers allow.
        """
        options = reader_options(topics, since, until, lateness) | {
            "speed": speed,
            "rate": rate,
            "allow_blocking": allow_blocking,
            "to": to,
            "store": _jetstream.store_options(store),
        }
        replay = Replay(_native.Replay(self._native, path, options))
        for reason in replay.skipped:
            log_warning(reason)
        return replay

    def work(
        self,
        endpoint: Endpoints,
        text: str,
        /,
        *,
        to: str | None = None,
        group: str | None = None,
        partition: tuple[int, int] | None = None,
        store: StoreOptions | None = None,
        parameters: Parameters | None = None,
    ) -> None:
        """Runs a rule over stored channels and stores each result once, until the node is closed.

        After Ctrl-C too, it is closing the node that stops the work.
        """
        options = {
            "from": _endpoints(endpoint),
            "to": to,
            "group": group,
            "partition": partition,
            "store": _jetstream.store_options(store),
            "parameters": _values.parameters(parameters),
        }
        with contextlib.suppress(CancelledError):
            self._native.work(text, options)

    def explain(
        self,
        endpoint: Endpoints,
        sql: str | None = None,
        /,
        *,
        parameters: Parameters | None = None,
        placement: Placement = "auto",
        dot: bool = False,
        timeout: Seconds | None = 10,
    ) -> str:
        """How `subscribe` would run the query: for people, or with `dot` for Graphviz."""
        endpoints, sql = _query(endpoint, sql)
        options = {
            "from": endpoints,
            "parameters": _values.parameters(parameters),
            "placement": placement,
            "timeout": timeout,
        }
        return self._native.explain(sql, options, dot)

    def deploy(
        self,
        text: str,
        *,
        endpoint: str | None = None,
        parameters: Parameters | None = None,
        independent: bool = False,
        timeout: Seconds | None = 10,
    ) -> list[Rule]:
        """Deploys every CREATE statement of `text`, or none: here, or on the node at `endpoint`.

        With `independent`, each starts when its own channels are there. Those that still lack one
        after `timeout` go on waiting, which is no error.
        """
        options = {
            "endpoint": endpoint,
            "parameters": _values.parameters(parameters),
            "independent": independent,
            "timeout": timeout,
        }
        return [Rule(rule) for rule in self._native.deploy(text, options)]

    def find_rule(
        self, name: str, *, endpoint: str | None = None, timeout: Seconds | None = 10
    ) -> Rule:
        """A rule that is already deployed: here, or on the node at `endpoint`."""
        return Rule(self._native.find_rule(name, {"endpoint": endpoint, "timeout": timeout}))

    @overload
    def register_function(
        self,
        function: F,
        *,
        name: str | None = None,
        arguments: Sequence[Any] | None = None,
        result: Any = None,
        pure: bool = False,
    ) -> F: ...

    @overload
    def register_function(
        self,
        *,
        name: str | None = None,
        arguments: Sequence[Any] | None = None,
        result: Any = None,
        pure: bool = False,
    ) -> Callable[[F], F]: ...

    def register_function(
        self,
        function: F | None = None,
        *,
        name: str | None = None,
        arguments: Sequence[Any] | None = None,
        result: Any = None,
        pure: bool = False,
    ) -> F | Callable[[F], F]:
        """Lets queries that run on this node call `function`. It also works as a decorator.

        Its types are its annotations, unless `arguments` and `result` give them. `pure` promises
        that a call has no effect, and that its result depends only on its arguments.

        It replaces a function of the same name, for the queries and rules that start afterwards.
        """

        def register(function: F) -> F:
            taken, given, takes_null, call = _callbacks.adapt_function(function, arguments, result)
            call = _lifetime.lend(self._native, call)
            known_as = name or function.__name__
            self._native.register_function(known_as, taken, given, pure, takes_null, call)
            return function

        return register if function is None else register(function)

    @overload
    def register_action(
        self,
        action: F,
        *,
        name: str | None = None,
        output: SchemaLike | None = None,
        pure: bool = False,
    ) -> F: ...

    @overload
    def register_action(
        self, *, name: str | None = None, output: SchemaLike | None = None, pure: bool = False
    ) -> Callable[[F], F]: ...

    def register_action(
        self,
        action: F | None = None,
        *,
        name: str | None = None,
        output: SchemaLike | None = None,
        pure: bool = False,
    ) -> F | Callable[[F], F]:
        """Lets rules on this node say `THEN FUNC name(...)`. It also works as a decorator.

        `action(event, *arguments)` gives what takes the event's place: None, an event, or an
        iterable of events, of the type `output` or else the input's. If `action` is a class, each
        rule makes its own `action(*arguments)`, and calls that with each event. It replaces
        an action of the same name, for the rules that are deployed afterwards.
        """

        def register(action: F) -> F:
            bind = _callbacks.adapt_action(action, None if output is None else _schema(output))
            bind = _lifetime.lend(self._native, bind)
            self._native.register_action(name or action.__name__, pure, bind)
            return action

        return register if action is None else register(action)

    def channels(
        self, endpoint: str | None = None, *, timeout: Seconds | None = 10
    ) -> list[ChannelInfo]:
        """What this node offers, or the one at `endpoint`."""
        target = {"endpoint": endpoint, "timeout": timeout}
        return [ChannelInfo(**channel) for channel in self._native.channels(target)]

    def stats(self, endpoint: str | None = None, *, timeout: Seconds | None = 10) -> dict[str, Any]:
        """The C++ `NodeStats`, as dicts and lists."""
        return self._native.stats({"endpoint": endpoint, "timeout": timeout})

    def reload_keys(self) -> None:
        """Reads the files and folders in `allow` again, and ends what a key may no longer have.

        A file that has gone grants nothing, and one that cannot be read grants what it did before.
        The error names those files; the others have taken effect even so.
        """
        self._native.reload_keys()

    def set_allowed(self, allow: Allowed) -> None:
        """Replaces `allow`, and ends what a key may no longer have. With `{}`, nobody may connect.

        After an error nothing has changed.
        """
        self._native.set_allowed(_grants(allow))

    def wait_for_subscribers(self, count: int = 1, *, timeout: Seconds | None = None) -> None:
        """Waits until `count` subscribers, of any channels, have their query in place."""
        self._native.wait_for_subscribers(count, timeout)

    def drain(self, *, timeout: Seconds | None = None) -> None:
        """Waits until each remote subscriber whose stream has ended has all of it, or has left."""
        self._native.drain(timeout)

    def close(self, *, timeout: Seconds | None = _lifetime.DRAIN_SECONDS) -> None:
        """Closes the open publishers as complete, waits for subscribers to finish, and stops.

        It raises if one of them did not get everything; the node has stopped even so.
        """
        self._close(None, timeout)

    def _close(self, error: BaseException | None, timeout: Seconds | None) -> None:
        self._native.refuse_in_callback()
        with contextlib.ExitStack() as steps:
            steps.callback(_lifetime.stop, self._native, timeout)
            while self._publishers:
                with contextlib.suppress(KeyError):
                    steps.callback(self._publishers.pop().close, error, timeout=timeout)

    def __enter__(self) -> Node:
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
            self._close(error, FAILURE_SECONDS)
