"""Records the window settings in a bolt's state, so that a resume or reload with other settings is refused."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from ._seconds import from_micros
from ._state_store import METADATA, WINDOW_INDEX, WINDOWS
from .exceptions import StateError

if TYPE_CHECKING:
    from collections.abc import Mapping

    from ._state import State

# The key under which the metadata table stores the `Shape`.
_SHAPE = "shape"


class Shape(NamedTuple):
    """The settings of a bolt's windows.

    They are stored as a plain tuple of these fields. If the settings had to be inferred from a saved window, some
    fields are None.
    """

    kind: str
    """One of "time", "count" and "session"."""
    length: int | None
    """The length of a window, in microseconds or tuples. For sessions it is the gap."""
    every: int | None = None
    clock: str | None = None
    """The clock that closes the windows: "event" or "wall". It is None for count windows."""

    def __str__(self) -> str:
        def amount(size: int) -> str:
            return f"{size} tuples" if self.kind == "count" else f"{from_micros(size)} s"

        if self.length is None:
            return "session windows"
        if self.kind == "session":
            text = f"session windows with a gap of {amount(self.length)}"
        elif self.every is None:
            text = f"windows of {amount(self.length)}"
        elif self.every == self.length:
            text = f"tumbling windows of {amount(self.length)}"
        else:
            text = f"sliding windows of {amount(self.length)} every {amount(self.every)}"
        return text + {"event": " on event time", "wall": " on the wall clock", None: ""}[self.clock]


class SavedShape:
    def __init__(self, tables: Mapping[str, State], shape: Shape) -> None:
        """Raises if the saved state was made with window settings other than `shape`."""
        self._metadata = tables[METADATA]
        self._shape = shape
        recorded = self._metadata.get(_SHAPE)
        saved = self._infer(tables) if recorded is None else Shape(*recorded)
        if saved != shape:
            raise StateError(
                f"the saved state was made with {saved}, but the bolt now has {shape}. The two cannot be mixed: "
                "change the window back, or run with --fresh to start over"
            )

    def record(self) -> None:
        """Stores the window settings in the state, unless they are there already.

        Call it whenever a window opens, because a rollback may have removed them.
        """
        if self._metadata.get(_SHAPE) is None:
            self._metadata[_SHAPE] = tuple(self._shape)

    def _infer(self, tables: Mapping[str, State]) -> Shape:
        """Infers the window settings of an older checkpoint, which does not record them.

        Returns the bolt's current settings, unless a saved open window contradicts them. In that case it returns what
        that window shows of the old settings.
        """
        shape, index = self._shape, tables[WINDOW_INDEX]
        for key, start, end in tables[WINDOWS]:
            indexed = index.get(key)
            kind = "time" if indexed is None else "count" if isinstance(indexed, int) else "session"
            if kind == "session":
                if shape.kind != kind or end - start < (shape.length or 0):
                    return Shape(kind, None)
            elif shape.kind != kind or end - start != shape.length or start % shape.every:
                return Shape(kind, end - start)
        return shape
