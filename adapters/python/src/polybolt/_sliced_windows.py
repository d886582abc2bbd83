"""Keeps overlapping time windows as slices, so that each tuple is folded once and not once for each window."""

from __future__ import annotations

from bisect import bisect_left
from math import gcd, inf
from typing import TYPE_CHECKING, Any

from ._entries import copy_value, encode_pair_keys
from ._open_windows import TimeWindows, WindowId, starts_around
from ._seconds import from_micros, to_micros
from ._state import ABSENT
from ._state_store import METADATA, SLICES

if TYPE_CHECKING:
    from ._hooks import SlidingSize, WindowHooks
    from ._timer_service import TimerService
    from ._tuple import Tuple

# An open window has this marker in place of an accumulator if all its tuples were folded into slices.
_ONLY_SLICES = ...
# Under this key, the metadata table stores the latest end of any closed window, in microseconds.
_CLOSED_UNTIL = "closed"


class SlicedWindows(TimeWindows):
    """Sliding time windows that fold each tuple only once, into a slice.

    A slice is the accumulator of one key for a span of time in which no window starts or ends. Slices are stored under
    their key and start. `index` maps each key to the starts of its slices, in order. Starts at the front of that list
    may belong to slices that were already deleted.

    Each open window still has an entry in `accumulators`, which is usually the marker `_ONLY_SLICES`. It is a real
    accumulator if the window was opened before the bolt had `merge`, or if `_dissolve_slices` has run. The window's
    slices are then merged into that accumulator.
    """

    def __init__(self, bolt: WindowHooks, service: TimerService, sliding: SlidingSize) -> None:
        super().__init__(bolt, service, sliding)
        self._slice_length = gcd(sliding.length, sliding.every)
        self._slices = service.tables[SLICES]
        self._metadata = service.tables[METADATA]
        self.restored(has_entries=True)

    def restored(self, *, has_entries: bool) -> None:
        self._closed_until: float = self._metadata.get(_CLOSED_UNTIL, -inf)
        # The slices, as (key, start), for which an early result is already scheduled in every window that contains the
        # slice. When another tuple is folded into such a slice, `add` skips scheduling those results.
        self._awaiting_early_results: set[tuple[Any, int]] = set()

    def add(self, tup: Tuple) -> None:
        sliding = self._sliding
        time, length, every = to_micros(self.service.now()), sliding.length, sliding.every
        # Most tuples need only the end of their first window, which is faster to compute than `starts_around`.
        first_end = time + every - (time - length) % every
        if from_micros(first_end) <= self.service.watermark:
            self.handle_late(tup)
            return
        key = self.bolt.key(tup)
        slice_id = key, time - time % self._slice_length
        try:
            if first_end <= self._closed_until:
                self._dissolve_slices()
            acc = self._slices.get(slice_id, ABSENT)
            is_new = acc is ABSENT
            if is_new:
                acc = self.bolt.start()
            folded = self.bolt.fold(acc, tup)
            if folded is None and acc is not None:
                raise self.missing_accumulator("fold")
        except Exception as error:
            self.explain_loss_from(error, starts_around(sliding, time), key)
            raise
        self._slices[slice_id] = folded
        if is_new:
            self._add_slice(*slice_id)
        if self._early is not None and slice_id not in self._awaiting_early_results:
            self._awaiting_early_results.add(slice_id)
            for start in starts_around(sliding, time):
                self.schedule_early_result((key, start, start + length), self._early)

    def _add_slice(self, key: Any, slice_start: int) -> None:
        """Adds a new slice to the index, and opens the windows that contain it.

        It skips the windows that also contain the previous or the next slice, because those are already open.
        """
        length, starts = self._sliding.length, starts_around(self._sliding, slice_start)
        slice_starts = self.index.setdefault(key, [])
        at = bisect_left(slice_starts, slice_start)
        first = bisect_left(starts, slice_starts[at - 1] + 1) if at else 0
        after = bisect_left(starts, slice_starts[at] - length + 1) if at < len(slice_starts) else len(starts)
        slice_starts.insert(at, slice_start)
        for start in starts[first:after]:
            window = key, start, start + length
            if window not in self.accumulators:
                self.accumulators[window] = _ONLY_SLICES
                self.opened(window)

    def close(self, window: WindowId, acc: Any) -> None:
        key, start, end = window
        acc = self._merge_slices(window, acc)
        slice_starts = self.index.get(key)
        if slice_starts is not None:
            done = bisect_left(slice_starts, start + self._sliding.every)
            for slice_start in slice_starts[bisect_left(slice_starts, start) : done]:
                del self._slices[key, slice_start]
            if done == len(slice_starts):
                del self.index[key]
            elif 2 * done >= len(slice_starts):
                # Removing from the front of a list moves all the rest, so deleted slices are removed many at a time.
                del slice_starts[:done]
        if end > self._closed_until:
            self._closed_until = self._metadata[_CLOSED_UNTIL] = end
            self._awaiting_early_results.clear()
        super().close(window, acc)

    def early_accumulator(self, window: WindowId) -> Any:
        self._awaiting_early_results.clear()
        acc = self.accumulators[window]
        return self._merge_slices(window, acc if acc is _ONLY_SLICES else copy_value(acc))

    def _merge_slices(self, window: WindowId, acc: Any) -> Any:
        """Merges a window's slices into `acc` in order of time, and returns the merged accumulator.

        It merges copies of the slices, because the bolt's `merge` and `result` may change their arguments.
        """
        key, start, end = window
        slice_starts = self.index.get(key, ())
        own = slice_starts[bisect_left(slice_starts, start) : bisect_left(slice_starts, end)]
        merge, copy_of = self.bolt.merge, self._slices._copy_of
        for slice_start, text in zip(own, encode_pair_keys(key, own)):
            later = copy_of((key, slice_start), text)
            if acc is _ONLY_SLICES:
                acc = later
                continue
            merged = merge(acc, later)
            if merged is None and acc is not None:
                raise self.missing_accumulator("merge")
            acc = merged
        return acc

    def _dissolve_slices(self) -> None:
        """Merges each open window's slices into that window's own accumulator, and then deletes all slices.

        This is needed when time was set back and a tuple opens a closed window again. That window must not count the
        older slices a second time.
        """
        for window in list(self.accumulators):
            self.accumulators[window] = self._merge_slices(window, self.accumulators[window])
            self.service.show_progress()
        self._slices.clear()
        self.index.clear()
        del self._metadata[_CLOSED_UNTIL]
        self.restored(has_entries=False)
