"""Defines the base class that spouts and bolts share."""

from __future__ import annotations

import os
import sys
from functools import cached_property
from operator import attrgetter

from ._driver import DETACHED, Driver
from ._reports import describe, sendable
from ._session import Transport, is_starting_worker, run_component
from ._tuple import Tuple
from .exceptions import StateError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from logging import Logger
    from typing import IO, Any

    from typing_extensions import Self

    from ._channel import Channel
    from ._state import State

__all__ = ["Component", "Tuple"]

_LOG_LEVELS = {"trace": 0, "debug": 1, "info": 2, "warn": 3, "warning": 3, "error": 4, "critical": 4}


class _FirstUse:
    """Creates a component's state when it is first read.

    The state is then stored in an instance attribute of the same name, so this descriptor is not called again.
    """

    def __get__(self, component: Component | None, _owner: object) -> Any:
        if component is None:
            return self
        state: dict[Any, Any]
        if component._polybolt is DETACHED:
            from ._state import State

            state = component._polybolt_early_state = State()
        else:
            state = component._polybolt.open_state()
        component._polybolt_state, component._polybolt_read_state = state, True
        return state


class _BareState:
    """Replaces the `state` property on a component's class.

    It has no `__set__`, so Python reads an instance's own `state` attribute directly. For an instance that does not
    have that attribute yet, `__get__` returns the state.
    """

    def __get__(self, component: Component | None, _owner: object) -> Any:
        return self if component is None else component._polybolt_state


def _assign_state(component: Component, contents: object) -> None:
    state = component._polybolt_state
    if contents is state:
        return
    if type(contents) is not dict:
        raise StateError(
            f"`state` is the task's saved map, and cannot become a {type(contents).__name__}: keep that under a key, "
            'as in self.state.setdefault("name", ...), or give your attribute another name'
        )
    if component._polybolt.initialized:
        state.clear()
        state.update(contents)
        return
    # Until `initialize` has returned, the assigned items are only defaults. Otherwise `self.state = {...}` would erase
    # the state of a run that resumes.
    for key, value in contents.items():
        state.setdefault(key, value)


class Component:
    """The base of `Spout` and `Bolt`. A subclass's `__init__` need not call `Component.__init__`."""

    if TYPE_CHECKING:
        state: dict[Any, Any]
        """A map that belongs to this task. The host saves it, and rolls it back after a failure."""
    else:
        state = property(attrgetter("_polybolt_state"), _assign_state)

    # The adapter sets the attributes below from the host's handshake, before it calls `initialize`.
    storm_conf: dict[str, Any]
    context: dict[str, Any]
    topology_name = ""
    component_name = ""
    task_id = 0
    debug = False
    pid = os.getpid()

    # The adapter's own attributes start with `_polybolt`, so that they cannot clash with those of a subclass.
    _polybolt: Driver
    _polybolt_transport = Transport()
    _polybolt_state: Any = _FirstUse()
    _polybolt_read_state = False
    _polybolt_early_state: State | None = None

    def __new__(cls, *_arguments: Any, **_options: Any) -> Self:
        # `_polybolt` is set in `__new__` because a subclass need not call `__init__`. A default on the class would make
        # it slower to read, and every emit reads it.
        component = super().__new__(cls)
        component._polybolt = DETACHED
        return component

    def __init__(
        self,
        input_stream: IO[Any] | None = None,
        output_stream: IO[Any] | None = None,
        rdb_signal: object = None,
        serializer: str = "json",
    ) -> None:
        """Accepts the same arguments as pystorm's `Component`, but ignores `rdb_signal`.

        `serializer` is "json" or "msgpack". It sets how the handshake and the classic protocol's messages are encoded.
        """
        self._polybolt_transport = Transport(input_stream, output_stream, serializer)

    def initialize(self, storm_conf: dict[str, Any], context: dict[str, Any]) -> Any:
        """Hook: runs once, before any other hook. It may be async."""

    def close(self) -> Any:
        """Hook: runs once, when the host has closed the pipe. It may be async."""

    def run(self) -> None:
        """Serves the host until it closes the pipe, then exits the process.

        The method does nothing in a worker of `multiprocessing`, which imports the script only to find the functions in
        it.
        """
        if not is_starting_worker():
            run_component(self, self._polybolt_transport, self._polybolt_driver)

    @cached_property
    def logger(self) -> Logger:
        """A standard logger that writes to the host's log."""
        from . import _logging

        if self._polybolt is not DETACHED:
            _logging.connect(self)
        return _logging.logger_for(self)

    def log(self, message: object, level: str | None = None) -> None:
        """Writes to the host's log. The levels are trace, debug, info (the default), warn and error."""
        if self._polybolt is DETACHED or os.getpid() != self.pid:
            print(message, file=sys.stderr)
            return
        number = _LOG_LEVELS.get(level or "info", _LOG_LEVELS["info"])
        self._polybolt.send({"command": "log", "msg": sendable(str(message)), "level": number})

    def report_metric(self, name: str, value: object) -> None:
        """Reports a metric. On Storm, the name must be registered on the Java side."""
        if not isinstance(name, str) or not name:
            raise TypeError(f"a metric's name must be text and not empty, but it is {name!r}")
        params = self._polybolt.checked(value, f"metric {name!r}")
        if self._polybolt.batch or self.storm_conf.get("polybolt.metrics") is not False:
            self._polybolt.send({"command": "metrics", "name": name, "params": params})

    def raise_exception(self, exception: BaseException, tup: object = None) -> None:
        """Reports an error to the host. Despite its name, it does not raise, and it fails no tuple."""
        heading = "" if tup is None else sendable(f"While processing {tup!r}:\n")
        self._polybolt.report(heading + describe(exception))

    @staticmethod
    def is_heartbeat(tup: Tuple) -> bool:
        """Returns True for a heartbeat tuple. The adapter answers heartbeats itself, so no hook ever receives one."""
        return tup.task == -1 and tup.stream == "__heartbeat"

    def _polybolt_initialize(self) -> None:
        self._polybolt.wait_if_async(self.initialize(self.storm_conf, self.context))

    def _polybolt_bare_state(self) -> dict[Any, Any]:
        """Turns `state` from a property into a plain attribute, which is much faster to read.

        After this, the adapter notices `self.state = ...` only when the driver calls `_polybolt_take_assignment`.
        """
        type(self).state = _BareState()  # type: ignore[assignment]
        state: dict[Any, Any] = self._polybolt_state
        self.state = state
        return state

    def _polybolt_take_assignment(self, state: dict[Any, Any]) -> None:
        assigned, self.state = self.state, state
        _assign_state(self, assigned)

    def _polybolt_driver(self, channel: Channel, offer: dict[str, Any] | None) -> Driver:
        raise TypeError(f"{type(self).__name__} must extend polybolt.Bolt or polybolt.Spout")
