"""Bolts that fold their inputs into windows."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

from ._driver import defines, is_async, is_generator
from ._open_windows import CountWindows, OpenWindows, SessionWindows, TimeWindows
from ._seconds import to_micros, to_seconds
from ._state_store import SLICES
from .bolt import Bolt
from .exceptions import StateError

if TYPE_CHECKING:
    from ._timer_service import TimerService
    from ._tuple import Tuple

__all__ = ["Session", "Sliding", "Tumbling", "Window", "WindowBolt"]


class Window(NamedTuple):
    """The window that a result is for. It runs from `start` to just before `end`, in seconds or in tuple numbers."""

    key: Any
    start: float
    end: float
    final: bool


def _positive(value: object, name: str, *, by_count: bool = False) -> int:
    if by_count and type(value) is not int:
        raise TypeError(f"a count window's {name} must be an integer, but it is {value!r}")
    size = value if by_count and isinstance(value, int) else to_micros(to_seconds(value, f"a window's {name}"))
    if size <= 0:
        raise ValueError(f"a window's {name} must be above zero, but it is {value!r}")
    return size


class Sliding:
    """Windows of `length` seconds or `count` tuples, which may overlap.

    A new window starts every `every` seconds or tuples.
    """

    MAX_OVERLAP = 100_000

    def __init__(self, length: Any = None, every: Any = None, *, count: int | None = None) -> None:
        if (length is None) == (count is None):
            raise TypeError(f"{type(self).__name__} takes either a length in seconds or count=")
        self.by_count = count is not None
        # `length` and `every` are in tuples for count windows, and in microseconds for time windows.
        self.length = _positive(length if count is None else count, "length", by_count=self.by_count)
        self.every = _positive(every, "`every`", by_count=self.by_count)
        if self.length > self.every * self.MAX_OVERLAP:
            raise ValueError(f"each tuple would be in more than {self.MAX_OVERLAP} windows: raise `every`")


class Tumbling(Sliding):
    """Windows of `length` seconds or `count` tuples, each of which starts where the previous one ends."""

    def __init__(self, length: Any = None, *, count: int | None = None) -> None:
        super().__init__(length, length if count is None else count, count=count)


class Session:
    """A window that ends once its key has had no tuple for `gap` seconds."""

    def __init__(self, gap: Any) -> None:
        self.gap = _positive(gap, "gap")


class WindowBolt(Bolt):
    """A bolt that folds its inputs into one accumulator for each key and window.

    Set `window`, and define `start`, `fold` and `result`. If you define `event_time`, the windows use event time and
    not the wall clock.
    """

    window: Sliding | Session
    late_stream: str | None = None
    """The stream on which late tuples are emitted unchanged. Without it they become dead letters."""
    early: Any = None
    """If this is set, an open window gives an early result (`final` is False) this many seconds after it changes."""

    _polybolt_has_windows = True
    _polybolt_windows: OpenWindows

    def key(self, tup: Tuple) -> Any:
        """Hook: returns the key whose windows the tuple joins. By default there is one key, None."""
        return None

    def start(self) -> Any:
        """Hook: returns a new window's accumulator."""
        raise NotImplementedError

    def fold(self, acc: Any, tup: Tuple) -> Any:
        """Hook: adds a tuple to an accumulator, and returns the accumulator."""
        raise NotImplementedError

    def result(self, window: Window, acc: Any) -> None:
        """Hook: emits the result of a window."""
        raise NotImplementedError

    def merge(self, earlier: Any, later: Any) -> Any:
        """Hook: combines two accumulators, and returns the combined one. It may change its arguments.

        The adapter calls it to join two sessions that a tuple has connected. Defining it also makes sliding time
        windows faster: each tuple is then folded once, into a slice of time, and a window's result is its slices
        merged.
        """
        raise NotImplementedError

    def process(self, tup: Tuple) -> None:
        self._polybolt_windows.add(tup)

    def _polybolt_start_windows(self) -> None:
        self._polybolt_windows = _open_windows_for(self, self._polybolt.use_timer_service())

    def _polybolt_result(self, key: Any, start: float, end: float, final: bool, acc: Any) -> None:
        self.result(Window(key, start, end, final), acc)


def _open_windows_for(bolt: WindowBolt, service: TimerService) -> OpenWindows:
    """Checks the bolt's settings and hooks, and returns the windows of the kind that it asks for."""
    name, shape = type(bolt).__name__, getattr(bolt, "window", None)
    if not isinstance(shape, (Sliding, Session)):
        raise TypeError(f"{name} must set `window` to Tumbling(...), Sliding(...) or Session(...)")
    needed = ["start", "fold", "result"] + (["merge"] if isinstance(shape, Session) and service.on_event_time else [])
    missing = [hook for hook in needed if not defines(bolt, WindowBolt, hook)]
    if missing:
        raise TypeError(f"{name} must define {' and '.join(missing)} for its windows")
    for hook in ("key", "event_time", "start", "fold", "merge", "result"):
        if is_async(getattr(bolt, hook)) or is_generator(getattr(bolt, hook)):
            raise TypeError(f"{name}.{hook} uses async or yield, so it would never run: make it a plain method")
    outputs = bolt._polybolt.outputs
    if bolt.late_stream is not None and outputs is not None and bolt.late_stream not in outputs:
        raise ValueError(f"{name} has the late_stream {bolt.late_stream!r}: declare that stream in its outputs")
    if isinstance(shape, Session):
        return SessionWindows(bolt, service, shape.gap)
    if shape.by_count:
        return CountWindows(bolt, service, shape)
    if shape.length > shape.every and defines(bolt, WindowBolt, "merge"):
        from ._sliced_windows import SlicedWindows

        return SlicedWindows(bolt, service, shape)
    windows = TimeWindows(bolt, service, shape)
    if service.tables.get(SLICES):
        raise StateError(
            f"the saved state has slices of sliding windows, but {name} does not define merge: "
            "define it again, or run with --fresh to start over"
        )
    return windows
