"""Defines the base class of the drivers.

A driver runs one component's hooks in answer to the host's requests. There is one driver class for each role (spout or
bolt) under each protocol.
"""

from __future__ import annotations

import sys
import threading
from collections.abc import Mapping
from functools import cached_property

from ._reports import describe
from ._values import SCALARS, OutsideModelError, are_scalars, make_encodable, snapshot
from .exceptions import StateError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any

    from ._channel import Channel
    from ._event_loop import EventLoop
    from ._hooks import ComponentHooks
    from ._profile import Profile
    from ._state_store import StateStore
    from ._values import Values

# While the component is busy, its gathered output waits at most this long before it is sent.
PROGRESS_SECONDS = 0.1
# These are bits of a function's `co_flags`. `_ASYNC` marks a coroutine, and `_YIELDS` a plain or async generator.
_ASYNC = 0x80
_YIELDS = 0x20 | 0x200
_HOOKS = (
    *("initialize", "process", "process_many", "process_tick", "process_batch", "on_timer", "flush", "finish"),
    *("next_tuple", "ack", "fail", "activate", "deactivate", "close"),
)
_MAY_BE_ASYNC = ("initialize", "process", "close")


class Driver:
    # These attributes are slots because every emit reads them, and a slot is faster to read than an entry of a large
    # `__dict__`.
    __slots__ = ("__dict__", "buffer_width", "default_buffer", "has_one_field", "ownership")

    batch = False
    initialized = False
    _logging_is_connected = False

    def __init__(self, component: ComponentHooks, channel: Channel, offer: dict[str, Any] | None = None) -> None:
        self.component = component
        self.channel = channel
        self.outputs: dict[str, list[str]] | None = component.context.get("stream->outputfields")
        # `durable` means that the host saves the state. `features` lists what the reply to the handshake accepts.
        self.durable = "state" in (offer or {}).get("features", ())
        self.features = ["state"] if self.durable else []
        self.uses_state = False
        self._bare_state: dict[Any, Any] | None = None
        self.profile: Profile | None = None
        # The thread that runs hooks holds this lock, and `owner` is that thread's id. Output from any other thread is
        # sent at once.
        self.hook_lock = threading.RLock()
        self.owner: int | None = None
        # The default buffer is the fast path of `emit`. It is a flat list of the rows that the thread which runs hooks
        # has emitted on the default stream with no options. Each row has `buffer_width` values. A width of -1 turns the
        # buffer off.
        self.default_buffer: list[Any] = []
        self.buffer_width = (len((self.outputs or {}).get("default", ())) if self.batch else 0) or -1
        self.has_one_field = self.buffer_width == 1
        # The thread that runs hooks also holds this lock. `emit` calls the lock's private `_is_owned()`, as
        # `threading.Condition` does, because that is the fastest way to test whether the caller is that thread.
        self.ownership: Any = threading.RLock()

    def own(self) -> None:
        """Makes this thread the one that runs hooks."""
        self.owner = threading.get_ident()
        if not self.ownership._is_owned():
            self.ownership.acquire()

    def disown(self) -> None:
        self.owner = None
        if self.ownership._is_owned():
            self.ownership.release()

    def traits(self) -> dict[str, Any]:
        """Returns the keys that describe the component in the reply to a batch handshake, such as its role."""
        raise NotImplementedError

    def handle(self, request: dict[str, Any]) -> None:
        raise NotImplementedError

    def serve(self) -> None:
        while True:
            self._serve_one()

    def _serve_one(self) -> None:
        request = self.channel.receive()
        if self.profile is not None:
            self.profile.resume()
        self.handle(request)
        if not self._logging_is_connected:
            self.connect_logging()
        if self._bare_state is None and self.initialized and self.component._polybolt_read_state:
            self._bare_state = self.component._polybolt_bare_state()

    def connect_logging(self) -> None:
        """Connects `logging` to the host's log, if the component has imported it.

        The adapter does not import `logging` itself, because that would slow down every start.
        """
        if "logging" in sys.modules:
            from . import _logging

            _logging.connect(self.component)
            self._logging_is_connected = True

    @cached_property
    def store(self) -> StateStore:
        from ._state_store import StateStore

        return StateStore()

    def use_state(self) -> None:
        if not self.batch and self.component.storm_conf.get("polybolt.state") is False:
            raise StateError(
                "this host cannot save `state`: keep the data in a database, or set polybolt.state to true in the "
                "component's config if it may be lost"
            )
        if self.durable and not self.uses_state:
            self.send({"command": "state"})
        self.uses_state = True

    def open_state(self) -> dict[Any, Any]:
        self.use_state()
        if not self.durable:
            return {}
        from ._state_store import USER

        return self.store.tables[USER]

    def check_keys(self) -> None:
        """Raises if `state` has been given a key that cannot be saved, and removes that key.

        Drivers call this before they tell the host that an input or a hook has succeeded or failed. A check in every
        `state[key] = value` would turn each assignment into a slow Python call.
        """
        if self.uses_state and self.durable:
            self._take_assignment()
            self.store.check_keys()

    def attempt_hook(self, hook: Callable[..., object], *arguments: object) -> str | None:
        """Calls a hook. Returns a traceback if it raised, or stored a key that cannot be saved."""
        error = attempt(hook, *arguments)
        key_error = attempt(self.check_keys) if self.uses_state else None
        return error or key_error

    def _take_assignment(self) -> None:
        if self._bare_state is not None:
            self.component._polybolt_take_assignment(self._bare_state)

    def save(self) -> list[dict[str, Any]]:
        self._take_assignment()
        return self.store.save()

    def restore(self, entries: list[Any]) -> None:
        if self._bare_state is not None:
            self.component.state = self._bare_state
        self.store.restore(entries)

    def initialize(self) -> None:
        component = self.component
        for name in _HOOKS:
            hook = getattr(component, name, None)
            if _flags(hook) & _YIELDS or (is_async(hook) and name not in _MAY_BE_ASYNC):
                raise TypeError(
                    f"{type(component).__name__}.{name} uses async or yield, so calling it would do nothing: "
                    f"make it a plain method that calls self.emit. Only {', '.join(_MAY_BE_ASYNC)} may be async"
                )
        early_state = component._polybolt_early_state
        if early_state is not None:
            self.use_state()
            if self.durable:
                self.store.adopt(early_state)
        component._polybolt_initialize()
        self.initialized = True

    def close(self) -> None:
        self.wait_if_async(self.component.close())

    def wait_if_async(self, result: Any) -> None:
        """Takes the value that a hook returned. If the hook is async, this method runs it to its end."""
        if hasattr(result, "__await__"):
            self.event_loop.wait_for(result)

    @cached_property
    def event_loop(self) -> EventLoop:
        from ._event_loop import EventLoop

        return EventLoop()

    def send(self, message: dict[str, Any]) -> None:
        self.channel.send(message)

    def report(self, error: str) -> None:
        self.send({"command": "error", "msg": error})

    def sync(self, error: str | None) -> dict[str, Any]:
        """Builds the `sync` message that answers a batch request."""
        answer: dict[str, Any] = {"command": "sync"}
        if error is not None:
            answer["error"] = error
        if self.uses_state and not self.durable:
            answer["stateful"] = True
        if self.profile is not None:
            answer["profile"] = self.profile.pause()
        return answer

    def row(self, values: Values, stream: str, task: int | None) -> list[Any]:
        """Checks an emit, and copies its values so that later changes by the component do not affect the tuple."""
        if not isinstance(values, (list, tuple)):
            values = self._in_field_order(values, stream)
        fields = self.fields(stream, len(values), task)
        if self.batch and SCALARS.issuperset(map(type, values)):
            return list(values)
        return [self.checked(value, field, stream) for field, value in zip(fields, values)]

    def _in_field_order(self, named: object, stream: str) -> list[Any]:
        if not isinstance(named, Mapping):
            raise TypeError(
                f"{self._emitter(stream)} a {type(named).__name__}: "
                "pass a list with one value per field, or a dict by field name"
            )
        fields = self._declared_fields(stream)
        if fields is None:
            raise TypeError(f"{self._emitter(stream)} a dict, but this host does not name the fields: pass a list")
        if named.keys() != set(fields):
            raise ValueError(
                f"{self._emitter(stream)} a dict with the keys {list(named)!r:.200} for the fields {fields}: "
                "give exactly those keys. To send the dict as one value, put it in a list"
            )
        return [named[field] for field in fields]

    def rows(self, columns: Sequence[Any], stream: str, task: int | None) -> list[Any]:
        """Checks and copies the columns of `emit_columns`. Returns their values as one flat list, row after row."""
        fields = self.fields(stream, len(columns), task)
        checked = [self._column(column, field, stream) for column, field in zip(columns, fields)]
        if len(set(map(len, checked))) != 1:
            raise ValueError(f"emit_columns needs columns of one length, but they have {list(map(len, checked))}")
        if len(checked) == 1:
            return checked[0]
        values: list[Any] = [None] * sum(map(len, checked))
        for position, column in enumerate(checked):
            values[position :: len(checked)] = column
        return values

    def _column(self, column: Any, field: str | int, stream: str) -> list[Any]:
        if isinstance(column, (str, bytes, dict)):
            raise TypeError(f"emit_columns got a {type(column).__name__} for the field {field!r}: pass a list")
        values = list(column.tolist() if hasattr(column, "tolist") else column)
        return values if self.batch and are_scalars(values) else [self.checked(each, field, stream) for each in values]

    def fields(self, stream: str, width: int, task: int | None) -> Sequence[str | int]:
        """Checks an emit's stream, number of values and direct task. Returns the fields of the stream."""
        if task is not None and type(task) is not int:
            raise TypeError(f"{self._emitter(stream)} with direct_task={task!r}: pass a task's number")
        fields = self._declared_fields(stream)
        if fields is None:
            return range(width)
        if width != len(fields):
            raise ValueError(
                f"{self._emitter(stream)} {width} value{'' if width == 1 else 's'} for the fields "
                f"{fields}: emit one value per field, or change its outputs"
            )
        return fields

    def _declared_fields(self, stream: str) -> list[str] | None:
        """Returns a stream's fields, or None on old versions of Storm, which do not send the declared outputs."""
        if self.outputs is None:
            return None
        if stream not in self.outputs:
            raise ValueError(
                f"{self._emitter(stream)} a tuple, but its streams are {list(self.outputs)}: "
                "declare this one in its outputs"
            )
        return self.outputs[stream]

    def checked(self, value: object, field: str | int, stream: str | None = None) -> object:
        try:
            return snapshot(value) if self.batch else make_encodable(snapshot(value), batch=False)
        except OutsideModelError as found:
            place = field if stream is None else f"field {field!r} of stream {stream!r}"
            raise TypeError(
                f"component {self.component.component_name!r} cannot send {found} in {place}: convert it to None, "
                "bool, int, float, str, bytes, a list, or a dict with text keys"
            ) from None

    def _emitter(self, stream: str) -> str:
        return f"on stream {stream!r}, component {self.component.component_name!r} emitted"


class _Detached:
    """Takes the place of the driver until `run` has connected to a host, so that an early emit gets a clear error."""

    owner = None
    initialized = False

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        raise RuntimeError(
            "this component has no host yet: emit from `initialize` or a later hook, "
            "or in a unit test use polybolt.testing"
        )


DETACHED: Any = _Detached()


def attempt(hook: Callable[..., object], *arguments: object) -> str | None:
    """Calls a hook, and returns the traceback if it raised."""
    try:
        hook(*arguments)
    except Exception as error:
        return describe(error)
    return None


def _flags(hook: object) -> int:
    return int(getattr(getattr(hook, "__code__", None), "co_flags", 0))


def is_async(hook: object) -> bool:
    return bool(_flags(hook) & _ASYNC)


def is_generator(hook: object) -> bool:
    return bool(_flags(hook) & _YIELDS)


def defines(component: object, base: type, hook: str) -> bool:
    method = getattr(component, hook)
    return callable(method) and getattr(method, "__func__", None) is not getattr(base, hook)
