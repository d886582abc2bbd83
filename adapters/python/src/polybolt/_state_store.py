"""Holds everything that a task saves: the component's `state`, and the adapter's tables for timers and windows."""

from __future__ import annotations

from collections import defaultdict

from ._state import State
from .exceptions import StateError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

# An entry's key starts with its table's letter.
TABLES = USER, TIMERS, METADATA, WINDOWS, WINDOW_INDEX, EARLY_RESULTS, SLICES = "utmwxes"

_MESSAGE_CHARACTERS = 1 << 20
# The most characters that one entry may have, so that it fits in a frame of 128 MiB. The limit assumes one byte for
# each character. A character can take six bytes in JSON, but large values are base64 pickles, whose characters take
# one.
_MAX_ENTRY_CHARACTERS = (128 << 20) - (8 << 20)


class StateStore:
    def __init__(self) -> None:
        self.tables: defaultdict[str, State] = defaultdict(State)

    def has_entries(self, letter: str) -> bool:
        return bool(self.tables.get(letter))

    def adopt(self, state: State) -> None:
        """Makes `state` the user's table. The component created that map before it had a host, as in `__init__`."""
        state._adopt(self.tables[USER])
        self.tables[USER] = state

    def check_keys(self) -> None:
        """Raises if the component has stored a key that cannot be saved, and removes that key."""
        if USER in self.tables:
            self.tables[USER]._check_new_keys()

    def restore(self, entries: list[Any]) -> None:
        by_table: dict[str, dict[str, str | None]] = {letter: {} for letter in TABLES}
        for key, text in zip(entries[::2], entries[1::2]):
            if key[:1] not in by_table:
                raise StateError(
                    "the stored state is from another language or a newer polybolt: use --fresh to drop it"
                )
            by_table[key[0]][key[1:]] = text
        for letter, own in by_table.items():
            if own or letter in self.tables:
                self.tables[letter]._restore(own)

    def save(self) -> list[dict[str, Any]]:
        """Returns the `state` messages that carry the changes. There is always at least one message."""
        parts = list(self._changes_in_parts())
        messages: list[dict[str, Any]] = [{"command": "state", "entries": part, "more": True} for part in parts]
        del messages[-1]["more"]
        return messages

    def _changes_in_parts(self) -> Iterator[list[str | None]]:
        part: list[str | None] = []
        size = 0
        for letter, table in self.tables.items():
            changes = table._save()
            if letter == USER:
                table._flatten_if_busy(len(changes))
            for key, text in changes.items():
                length = len(key) + len(text or "") + 8
                if length > _MAX_ENTRY_CHARACTERS:
                    raise StateError(
                        f"cannot save the state under the key {key[1:]!r:.200}: its value takes more than "
                        f"{_MAX_ENTRY_CHARACTERS >> 20} MiB. Spread it over several keys"
                    )
                if part and size + length > _MESSAGE_CHARACTERS:
                    yield part
                    part, size = [], 0
                part += letter + key, text
                size += length
        yield part
