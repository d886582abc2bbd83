"""Finds the entry of a saved table that is due first."""

from __future__ import annotations

from heapq import heapify, heappop, heappush
from math import inf

from ._entries import encode_key

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from ._state import State

# The heap is rebuilt when its size exceeds twice its size after the last rebuild, plus this number.
_SPARE_HEAP_ENTRIES = 4096


class Schedule:
    """Orders the keys of a table by the time at which each is due.

    Only the table is saved, and the heap is an index of it. When a key is removed or its time changes, its old entry
    stays in the heap, and is skipped when it reaches the top.
    """

    def __init__(self, table: State, on_due: Callable[[Any, Any], object]) -> None:
        """When a key is due, it is removed from `table`, and then `on_due` is called with the key and its value."""
        self.table = table
        self._on_due = on_due
        # The key's text orders entries with equal times, because keys of different types cannot be compared.
        self._heap: list[tuple[float, str, Any]] = []
        self.rebuild()
        self.saved()

    def time_of(self, key: Any) -> float | None:
        time: float | None = self.table.get(key)
        return time

    def rebuild(self) -> None:
        self._heap = [(self.time_of(key) or 0, encode_key(key), key) for key in self.table]
        heapify(self._heap)
        self._rebuild_at = 2 * len(self._heap) + _SPARE_HEAP_ENTRIES
        # The entries that have left the heap since the last checkpoint, which a rollback puts back. It is None after a
        # rebuild, when those entries are not known. A rollback then has to rebuild the heap again.
        self._removed: list[tuple[float, str, Any]] | None = None

    def saved(self) -> None:
        self._removed = []

    def restored(self, *, has_entries: bool) -> None:
        if has_entries or self._removed is None:
            self.rebuild()
        for entry in self._removed or ():
            heappush(self._heap, entry)
        self.saved()

    def set(self, key: Any, time: float) -> None:
        text = encode_key(key)
        if self.table.get(key) != time:
            self.table[key] = time
            self.push(key, time, text)

    def push(self, key: Any, time: float, text: str) -> None:
        """Adds a key to the heap. The key must already be in the table."""
        heappush(self._heap, (time, text, key))
        if len(self._heap) > self._rebuild_at:
            self.rebuild()

    def earliest(self) -> float:
        """Returns the time of the key that is due first, or infinity if the table is empty."""
        while self._heap:
            time, _, key = self._heap[0]
            if self.time_of(key) == time:
                return time
            self._pop()
        return inf

    def latest(self) -> float:
        return max((self.time_of(key) or 0 for key in self.table), default=-inf)

    def fire_earliest(self) -> None:
        """Removes the key that is due first, and calls `on_due` for it.

        Call this directly after `earliest`, which takes outdated entries off the top of the heap.
        """
        _, _, key = self._pop()
        self._on_due(key, self.table.pop(key))

    def _pop(self) -> tuple[float, str, Any]:
        entry = heappop(self._heap)
        if self._removed is not None:
            self._removed.append(entry)
        return entry
