"""Keeps a bolt's timers and its watermark, and fires timers and closes windows in order of time."""

from __future__ import annotations

from math import inf

from ._schedule import Schedule
from ._seconds import MAX_SECONDS, from_micros, round_to_micros, to_duration, to_micros, to_seconds, too_far_from_1970
from ._state_store import METADATA, TIMERS
from ._times import TimeReader

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from ._hooks import BoltHooks, Windows
    from ._state_store import StateStore
    from ._tuple import Batch, Tuple

# The watermark's key in the metadata table.
_WATERMARK = 0
# At the end of input, the remaining timers fire in rounds, and each round fires the timers that the previous one set.
# This constant limits the number of rounds. Without a limit, a timer that always sets another would keep the run from
# ending.
_FINAL_ROUNDS = 100
_EVENT_TIME = "the result of event_time"


class TimerService:
    """Keeps a bolt's timers and watermark, and fires the timers and closes the windows that are due.

    The `fire_` methods stop at the first hook that raises, and return its traceback. Otherwise they return None.
    """

    def __init__(
        self,
        bolt: BoltHooks,
        store: StateStore,
        wall_time: Callable[[], float],
        call_hook: Callable[..., str | None],
        show_progress: Callable[[], None],
        reject: Callable[[int, str, float], None] | None,
        timezone: str,
    ) -> None:
        """`reject` makes a tuple a dead letter, given its id, the reason and its event time.

        `reject` is None if the host lacks the protocol feature `event-time`.
        """
        self.reject = reject
        self._read_time = TimeReader(timezone).read
        self._call_hook = call_hook
        self.show_progress = show_progress
        self._bolt = bolt
        self.tables = store.tables
        self.on_event_time = bolt._polybolt_defines("event_time")
        self._has_timer_hook = bolt._polybolt_defines("on_timer")
        self.wall_time = wall_time
        self.timers = Schedule(self.tables[TIMERS], lambda key, time: bolt.on_timer(key, time))
        # The schedules of timers, window ends and early results, in one list for each clock. If two schedules in a list
        # have something due at the same time, the one that comes first in the list fires first.
        self.wall_schedules: list[Schedule] = []
        self.event_schedules: list[Schedule] = []
        self._own_clock_schedules = self.event_schedules if self.on_event_time else self.wall_schedules
        self._own_clock_schedules.append(self.timers)
        self._windows: Windows | None = None
        self._window_ends: Schedule | None = None
        self._load_watermark()
        # The event time of the tuple or timer that is being handled.
        self._current: float | None = None
        # The highest event time among the tuples of the current request.
        self._highest = -inf
        # A tuple of the current request is rejected if its event time is above this.
        self.max_time = inf
        # The number of tuples that the current request has emitted to the late stream.
        self.late_emits = 0

    def add_windows(self, windows: Windows, ends: Schedule, early_results: Schedule) -> None:
        """Registers a bolt's windows, so that the service closes them and gives their early results when due.

        A window closes before a timer with the same time fires. So a timer that is set for a window's end fires after
        all results for that time.
        """
        self._windows, self._window_ends = windows, ends
        if not windows.by_count:
            self._own_clock_schedules.insert(0, ends)
        self.wall_schedules.append(early_results)

    def now(self) -> float:
        """Returns the bolt's current time, in seconds.

        Without `event_time`, that is the wall clock. With it, that is the time of the tuple or timer that is being
        handled, or the watermark in a hook that has neither, such as a tick.
        """
        if not self.on_event_time:
            return self.wall_time()
        if self._current is None and self.watermark == -inf:
            raise RuntimeError("there is no event time yet for `after` to count from: use `at`")
        return self.watermark if self._current is None else self._current

    def set_timer(self, key: Any, at: object, after: object) -> None:
        if (at is None) == (after is None):
            raise TypeError("set_timer takes one of `at` and `after`")
        if not self._has_timer_hook:
            raise TypeError(f"{type(self._bolt).__name__} sets a timer, so it must define on_timer(self, key, time)")
        if at is None:
            at = from_micros(to_micros(self.now()) + to_micros(to_seconds(after, "`after`")))
        elif not self.on_event_time and hasattr(at, "astimezone"):
            # A wall-clock time with no zone usually comes from `datetime.now()`, which is in the machine's zone.
            at = at.astimezone()
        self.timers.set(key, self._read_time(at, "`at`"))

    def cancel_timer(self, key: Any) -> None:
        self.timers.table.pop(key, None)

    def observing(self, process: Callable[[Tuple], object]) -> Callable[[Tuple], None]:
        """Wraps `process` so that it reads the event time first, and rejects a tuple that is too far in the future."""
        event_time, read_time = self._bolt.event_time, self._read_time

        def observe_and_process(tup: Tuple) -> None:
            time = read_time(event_time(tup), _EVENT_TIME)
            if time > self.max_time:
                self._reject_future(tup.id, time)
                return
            if abs(time) >= MAX_SECONDS:
                raise too_far_from_1970(time)
            self._current = time
            if time > self._highest:
                self._highest = time
            process(tup)

        return observe_and_process

    def observe_batch(self, batch: Batch) -> Batch | None:
        """Reads a batch's event times, and rejects the tuples that are too far in the future.

        Returns a batch of the remaining tuples, or None if none remain. Their highest event time becomes the current
        time.
        """
        event_time, read_time, max_time = self._bolt.event_time, self._read_time, self.max_time
        times = [read_time(event_time(tup), _EVENT_TIME) for tup in batch]
        if max(times) > max_time:
            kept = [index for index, time in enumerate(times) if time <= max_time]
            for tup_id, time in zip(batch._ids, times):
                if time > max_time:
                    self._reject_future(tup_id, time)
            if not kept:
                return None
            batch, times = batch._select(kept), [times[index] for index in kept]
        farthest = max(times, key=abs)
        if abs(farthest) >= MAX_SECONDS:
            raise too_far_from_1970(farthest)
        self._current = self._highest = max(times)
        return batch

    def _reject_future(self, tup_id: int, time: float) -> None:
        assert self.reject is not None
        # The time is sent as a float if it is very large, because the codecs cannot carry every integer.
        self.reject(tup_id, "future", time if time < MAX_SECONDS else float(time))

    def traits(self) -> dict[str, Any]:
        """Describes the bolt's event-time settings. The answer to `prepare` carries this dict as `on_event_time`."""
        windows = self._windows
        return {
            "windows": windows is not None and not windows.by_count,
            "late_stream": windows is not None and getattr(self._bolt, "late_stream", None) is not None,
            "lateness": self.lateness(),
        }

    def output_watermark(self) -> float:
        """Returns a time such that every later result is for a window that starts at or after it.

        Call it only when the bolt has a watermark.
        """
        return self.watermark if self._windows is None else self._windows.output_watermark(self.watermark)

    def end_request(self, sync: dict[str, Any]) -> None:
        """Adds `event_time`, `late` and `timer_in` to the `sync` that ends a request."""
        if self._highest > -inf:
            sync["event_time"] = from_micros(to_micros(self._highest) - to_micros(self.lateness()))
        if self.late_emits and self.reject is not None:
            sync["late"] = self.late_emits
        self._current, self._highest, self.late_emits = None, -inf, 0
        due = min(map(Schedule.earliest, self.wall_schedules), default=inf)
        if due < inf:
            sync["timer_in"] = max(0, due - self.wall_time())

    def lateness(self) -> float:
        return to_duration(self._bolt.lateness, "`lateness`")

    def saved(self) -> None:
        for schedule in self.wall_schedules + self.event_schedules:
            schedule.saved()
        if self._windows is not None:
            self._windows.saved()

    def restored(self, *, has_entries: bool) -> None:
        self._load_watermark()
        for schedule in self.wall_schedules + self.event_schedules:
            schedule.restored(has_entries=has_entries)
        if self._windows is not None:
            self._windows.restored(has_entries=has_entries)

    def fire_by_wall_clock(self) -> str | None:
        return self._fire(self.wall_schedules, self.wall_time())

    def fire_by_watermark(self, watermark: float, *, reset: bool) -> str | None:
        """Moves the watermark, and fires the timers and closes the windows that are then due.

        A lower watermark is ignored unless `reset` is True. Returns the traceback if a hook raised, and otherwise None.
        """
        if self.on_event_time and (reset or watermark > self.watermark):
            if watermark < self.watermark and self._windows is not None:
                self._windows.allow_earlier_times()
            self.tables[METADATA][_WATERMARK] = watermark
            self._load_watermark()
        return self._fire(self.event_schedules, self.watermark)

    def fire_at_end(self) -> str | None:
        """Closes every window and fires every timer, because the input has ended."""
        ends = self._window_ends
        if ends is not None and ends not in self.event_schedules:
            # Count windows and wall-clock windows close first, so that the timers which their results set still fire.
            ends.rebuild()
            error = self._fire([ends], ends.latest())
            if error is not None:
                return error
        return self._fire_in_rounds() if self.on_event_time else self._fire_each_timer_once()

    def _load_watermark(self) -> None:
        self.watermark = round_to_micros(self.tables[METADATA].get(_WATERMARK, -inf)) if self.on_event_time else -inf

    def _fire_in_rounds(self) -> str | None:
        """Fires all remaining event-time timers and closes the windows, in at most `_FINAL_ROUNDS` rounds.

        Each round moves event time to the last timer or window end that exists when the round begins. Returns the
        traceback if a hook raised.
        """
        schedules = self.event_schedules
        for _ in range(_FINAL_ROUNDS):
            error = self._fire(schedules, max(map(Schedule.latest, schedules)))
            if error is not None or min(map(Schedule.earliest, schedules)) == inf:
                return error
        self._bolt.log(f"the input has ended, so timers that keep setting timers stop after {_FINAL_ROUNDS} rounds")
        return None

    def _fire_each_timer_once(self) -> str | None:
        """Fires all wall-clock timers at once, even those that are not due.

        A timer that sets itself again does not fire a second time.
        """
        table = self.timers.table
        fired: set[Any] = set()
        for _ in range(_FINAL_ROUNDS):
            for key in sorted((key for key in table if key not in fired), key=table.__getitem__):
                if key not in table:
                    continue
                fired.add(key)
                error = self._call_hook(self._bolt.on_timer, key, table.pop(key))
                if error is not None:
                    return error
                self.show_progress()
            if fired.issuperset(table):
                break
        return None

    def _fire(self, schedules: list[Schedule], limit: float) -> str | None:
        """Fires the entries of `schedules` that are due at or before `limit`, earliest first.

        That includes timers which the hooks set meanwhile. Returns the traceback if a hook raised.
        """
        limit = round_to_micros(limit)
        while schedules:
            schedule = min(schedules, key=Schedule.earliest)
            time = schedule.earliest()
            if time > limit and round_to_micros(time) > limit:
                break
            self._current = time if schedules is self.event_schedules else None
            error = self._call_hook(schedule.fire_earliest)
            if error is not None:
                return error
            self.show_progress()
        self._current = None
        return None
