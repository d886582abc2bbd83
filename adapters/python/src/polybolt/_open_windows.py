"""Folds a window bolt's tuples into its open windows, and closes those windows."""

from __future__ import annotations

import json
import time
from abc import ABC, abstractmethod
from bisect import bisect_left
from typing import TYPE_CHECKING, Any

from ._entries import encode_key
from ._reports import add_last_line
from ._saved_shape import SavedShape, Shape
from ._schedule import Schedule
from ._seconds import from_micros, to_duration, to_micros
from ._state import ABSENT
from ._state_store import EARLY_RESULTS, WINDOW_INDEX, WINDOWS

if TYPE_CHECKING:
    from ._hooks import SlidingSize, WindowHooks
    from ._state import State
    from ._timer_service import TimerService
    from ._tuple import Tuple

# A window's key, start and end, under which its accumulator is stored. The bounds are microseconds or tuple numbers.
WindowId = tuple[Any, int, int]


class LateTupleError(Exception):
    pass


class _WindowEnds(Schedule):
    def time_of(self, key: WindowId) -> float | None:
        return from_micros(key[2]) if key in self.table else None


class _SessionStarts(Schedule):
    """Orders the open sessions by their start, to find the earliest.

    A session's entry in the heap stays valid when the session's end moves later.
    """

    def __init__(self, accumulators: State, index: State) -> None:
        self._index = index
        super().__init__(accumulators, lambda *_: None)

    def time_of(self, key: WindowId) -> float | None:
        if key not in self.table:
            spans = self._index.get(key[0], ())
            at = bisect_left(spans, (key[1],))
            if at == len(spans) or (key[0], key[1], spans[at][1]) not in self.table:
                return None
        return from_micros(key[1])


class OpenWindows(ABC):
    """What all kinds of window share. A subclass decides which windows a tuple belongs to."""

    def __init__(self, bolt: WindowHooks, service: TimerService, shape: Shape) -> None:
        self.bolt = bolt
        self.service = service
        self.accumulators = service.tables[WINDOWS]
        self.index = service.tables[WINDOW_INDEX]
        self._saved_shape = SavedShape(service.tables, shape)
        self.by_count = shape.kind == "count"
        self._early = None if bolt.early is None else to_duration(bolt.early, "`early`")
        self._ends = _WindowEnds(self.accumulators, self.close)
        self.early_results = Schedule(service.tables[EARLY_RESULTS], self._give_early_result)
        service.add_windows(self, self._ends, self.early_results)

    @abstractmethod
    def add(self, tup: Tuple) -> None: ...

    def output_watermark(self, watermark: float) -> float:
        return watermark

    def allow_earlier_times(self) -> None:  # noqa: B027
        """Runs before the watermark is set back, after which tuples may arrive for windows that have closed."""

    def saved(self) -> None:  # noqa: B027
        """Runs after a checkpoint."""

    def restored(self, *, has_entries: bool) -> None:  # noqa: B027
        """Runs after the tables were restored, so that a subclass can update what it keeps outside them."""

    def fold(self, window: WindowId, tup: Tuple, initial: Any = ABSENT) -> None:
        """Folds a tuple into a window's accumulator.

        If the window is not open yet, it opens with `initial` as its accumulator, or else with the result of the bolt's
        `start`.
        """
        acc = self.accumulators.get(window, ABSENT)
        is_new = acc is ABSENT
        if is_new:
            acc = self.bolt.start() if initial is ABSENT else initial
        folded = self.bolt.fold(acc, tup)
        if folded is None and acc is not None:
            raise self.missing_accumulator("fold")
        self.accumulators[window] = folded
        if is_new:
            self.opened(window)
        if self._early is not None:
            self.schedule_early_result(window, self._early)

    def opened(self, window: WindowId) -> None:
        self._saved_shape.record()
        if not self.by_count:
            self._ends.push(window, from_micros(window[2]), encode_key(window))

    def schedule_early_result(self, window: WindowId, delay: float) -> None:
        if window not in self.early_results.table:
            self.early_results.set(window, self.service.wall_time() + delay)

    def early_accumulator(self, window: WindowId) -> Any:
        return self.accumulators[window]

    def missing_accumulator(self, hook: str) -> TypeError:
        return TypeError(f"{type(self.bolt).__name__}.{hook} returned None: it must return the accumulator")

    def close(self, window: WindowId, acc: Any) -> None:
        """Gives the final result of a window that has been removed from `accumulators`."""
        self.early_results.table.pop(window, None)
        self._give_result(window, acc, final=True)

    def handle_late(self, tup: Tuple) -> None:
        if self.bolt.late_stream is not None:
            self.bolt.emit(tup.values, stream=self.bolt.late_stream)
            self.service.late_emits += 1
        elif self.service.reject is not None:
            self.service.reject(tup.id, "late", self.service.now())
        else:
            raise LateTupleError(
                f"this tuple is late: its time is {self.service.now()} and the watermark is {self.service.watermark}. "
                "Raise `lateness` to wait longer, or set `late_stream` to emit such tuples"
            )

    def explain_loss(self, error: Exception, windows: str, start: int, key: Any) -> None:
        """Adds a last line to a hook's error, which says which windows will lack the tuple that failed."""
        if self.service.reject is not None:
            utc = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(start // 1_000_000))
            key_text = json.dumps(key, ensure_ascii=False, default=str)
            add_last_line(
                error, f"The {windows} ({utc}) of key {key_text:.200} will lack this tuple if it becomes a dead letter."
            )

    def _give_early_result(self, window: WindowId, _time: float) -> None:
        self._give_result(window, self.early_accumulator(window), final=False)

    def _give_result(self, window: WindowId, acc: Any, *, final: bool) -> None:
        key, start, end = window
        first, last = (start, end) if self.by_count else (from_micros(start), from_micros(end))
        self.bolt._polybolt_result(key, first, last, final, acc)


def starts_around(sliding: SlidingSize, position: int) -> range:
    """Returns the starts of the windows that contain `position`, earliest first.

    `position` is a time in microseconds, or a tuple's number.
    """
    return range(((position - sliding.length) // sliding.every + 1) * sliding.every, position + 1, sliding.every)


def _clock_of(service: TimerService) -> str:
    return "event" if service.on_event_time else "wall"


class TimeWindows(OpenWindows):
    def __init__(self, bolt: WindowHooks, service: TimerService, sliding: SlidingSize) -> None:
        super().__init__(bolt, service, Shape("time", sliding.length, sliding.every, _clock_of(service)))
        self._sliding = sliding

    def add(self, tup: Tuple) -> None:
        length, starts = self._sliding.length, starts_around(self._sliding, to_micros(self.service.now()))
        if starts and from_micros(starts[0] + length) <= self.service.watermark:
            self.handle_late(tup)
            return
        key = self.bolt.key(tup)
        try:
            for start in starts:
                self.fold((key, start, start + length), tup)
        except Exception as error:
            self.explain_loss_from(error, starts, key)
            raise

    def explain_loss_from(self, error: Exception, starts: range, key: Any) -> None:
        span = f"from {from_micros(starts[0])} to {from_micros(starts[-1] + self._sliding.length)}"
        self.explain_loss(error, f"window {span}" if len(starts) == 1 else f"windows {span}", starts[0], key)

    def output_watermark(self, watermark: float) -> float:
        return from_micros(starts_around(self._sliding, to_micros(watermark)).start)


class CountWindows(OpenWindows):
    """Windows of a fixed number of tuples. `index` maps each key to the number of that key's next tuple."""

    def __init__(self, bolt: WindowHooks, service: TimerService, sliding: SlidingSize) -> None:
        super().__init__(bolt, service, Shape("count", sliding.length, sliding.every))
        self._sliding = sliding

    def add(self, tup: Tuple) -> None:
        key, length, every = self.bolt.key(tup), self._sliding.length, self._sliding.every
        number = self.index.get(key, 0)
        if length <= every and (number + 1) % every == 0:
            # This tuple leaves the key with no open window, and the next one starts a window. So counting can restart
            # at 0, and the key's counter is removed. Otherwise the state would keep an entry for every key that it has
            # ever seen.
            self.index.pop(key, None)
        else:
            self.index[key] = number + 1
        for start in starts_around(self._sliding, number):
            if start >= 0:
                window = key, start, start + length
                self.fold(window, tup)
                if window[2] == number + 1:
                    self.close(window, self.accumulators.pop(window))


class SessionWindows(OpenWindows):
    """Windows that end when their key has had no tuple for the length of the gap.

    `index` maps each key to the start and end of its sessions, in order. Sessions at the front of that list may have
    closed already.
    """

    def __init__(self, bolt: WindowHooks, service: TimerService, gap: int) -> None:
        super().__init__(bolt, service, Shape("session", gap, None, _clock_of(service)))
        self._gap = gap
        needs_starts = service.on_event_time and service.reject is not None
        self._starts = _SessionStarts(self.accumulators, self.index) if needs_starts else None

    def add(self, tup: Tuple) -> None:
        start = own_time = to_micros(self.service.now())
        if from_micros(start) < self.service.watermark:
            self.handle_late(tup)
            return
        key = self.bolt.key(tup)
        spans = self._spans_of(key)
        if spans and not self.service.on_event_time:
            # If the wall clock was set back, the tuple joins the last session. A tuple then never connects two
            # sessions, so a bolt on the wall clock need not define `merge`.
            start = max(start, spans[-1][0])
        end = start + self._gap
        first = after = bisect_left(spans, (end,))
        while first > 0 and spans[first - 1][1] > start:
            first -= 1
        joined = spans[first:after]
        if joined:
            start, end = min(start, joined[0][0]), max(end, joined[-1][1])
        spans[first:after] = [(start, end)]
        window = key, start, end
        try:
            self.fold(window, tup, self._join([(key, *span) for span in joined], window) if joined else ABSENT)
        except Exception as error:
            self.explain_loss(error, f"session at {from_micros(own_time)}", own_time, key)
            raise
        if self._starts is not None and (not joined or start < joined[0][0]):
            self._starts.push(window, from_micros(start), encode_key(window))

    def output_watermark(self, watermark: float) -> float:
        return watermark if self._starts is None else min(watermark, self._starts.earliest())

    def allow_earlier_times(self) -> None:
        """Removes the closed sessions from the index, so that no tuple can join them."""
        for key in list(self.index):
            self.index[key] = [span for span in self.index[key] if (key, *span) in self.accumulators]

    def saved(self) -> None:
        if self._starts is not None:
            self._starts.saved()

    def restored(self, *, has_entries: bool) -> None:
        if self._starts is not None:
            self._starts.restored(has_entries=has_entries)

    def close(self, window: WindowId, acc: Any) -> None:
        key = window[0]
        spans = self._spans_of(key)
        closed = bisect_left(spans, window[1:]) + 1
        if closed == len(spans):
            del self.index[key]
        elif 2 * closed >= len(spans):
            # Removing from the front of a list moves all the rest, so closed sessions are removed many at a time.
            del spans[:closed]
        super().close(window, acc)

    def _spans_of(self, key: Any) -> list[tuple[int, int]]:
        spans = self.index.get(key, ())
        if not isinstance(spans, list):
            # The key is new, or comes from an older checkpoint, which stored the sessions as a Python tuple and not as
            # a list.
            spans = self.index[key] = list(spans)
        return spans

    def _join(self, sessions: list[WindowId], window: WindowId) -> Any:
        """Removes the sessions that `window` replaces, and returns their merged accumulator."""
        acc = self.accumulators.pop(sessions[0])
        for later in sessions[1:]:
            merged = self.bolt.merge(acc, self.accumulators.pop(later))
            if merged is None and acc is not None:
                raise self.missing_accumulator("merge")
            acc = merged
        due = [time for session in sessions if (time := self.early_results.table.pop(session, None)) is not None]
        if due:
            self.early_results.set(window, min(due))
        return acc
