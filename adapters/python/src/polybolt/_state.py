"""Implements the dict that components use as `state`."""

from __future__ import annotations

from collections.abc import ItemsView, KeysView, Mapping, ValuesView
from itertools import islice

from ._entries import are_simple_keys, check_key, copy_value, decode, decode_key, encode_key, encode_value, is_scalar
from ._in_place import is_shared, refiller, remember, reuse_parts
from ._values import SCALARS
from .exceptions import StateError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import Any

    _Dict = dict[Any, Any]
else:
    _Dict = dict

ABSENT: Any = object()
# The underlying dict always holds this key. C code such as `json.dumps` reads that dict's size directly, and would
# otherwise treat a state as empty if no key has been read or written since the last checkpoint.
_FILLER = object()
_is_touched = dict.__contains__


# A state becomes a `_FlatState` only if it has at least this many keys. It stays flat only while at least half of its
# keys change between two checkpoints.
_FLATTEN_FROM = 256


class _Layout(_Dict):
    """Holds the slots that `State` and `_FlatState` share, so that an object can switch between the two classes."""

    __slots__ = ("_added", "_checked", "_deleted", "_kept", "_last", "_loaded", "_saved", "_sorted", "_touched_value")

    _saved: dict[str, str]
    # `state[key] = value` runs in C and does not check the key. The first `_checked` keys of the underlying dict have
    # been checked by `_check_new_keys`, and can be saved.
    _checked: int
    # In a `_FlatState`, this is the last of the checked keys.
    _last: Any

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (self.copy(),)


class _FlatState(_Layout):
    """A state takes this form when most of its keys change all the time.

    Every key is in the underlying dict and no dict method is overridden, so it is as fast as a plain dict.
    """

    __slots__ = ()

    def _unflatten(self) -> State:
        present = self.copy()
        state: Any = self
        state.__class__ = State
        state._start_afresh(present)
        state._deleted = {text for text in self._saved if decode(text) not in present}
        return state  # type: ignore[no-any-return]

    def _check_new_keys(self) -> None:
        new = len(self) - self._checked
        tail = list(islice(reversed(self), max(0, new + 1)))
        # If no key was deleted, the new keys are those after `_last`, and only they are checked. After a deletion the
        # new keys cannot be told from the old ones, so all keys are checked.
        if tail and tail.pop() is self._last and are_simple_keys(tail):
            self._checked, self._last = len(self), next(reversed(self))
        else:
            self._unflatten()._check_new_keys()

    def _save(self) -> dict[str, str | None]:
        return self._unflatten()._save()

    def _restore(self, entries: dict[str, str | None]) -> None:
        self._unflatten()._restore(entries)

    def _load(self, _key: Any, default: Any) -> Any:
        """Returns the default.

        A component may have kept the bound method `state.get` from before the state became flat, and that method calls
        this one.
        """
        return default


class State(_Layout):
    """A dict that tracks which keys may have changed since the last checkpoint.

    The underlying dict holds only the keys that were read or written ("touched") since then, so assignments and
    repeated reads run in C. All saved entries are kept as text in `_saved`, which the garbage collector does not have
    to scan.
    """

    __slots__ = ()

    def __init__(self) -> None:
        self._touched_value = super().get
        self._saved = {}
        # These are the values that the component also refers to from outside the state. Each key maps to its value and
        # to the functions that roll that value back in place.
        self._kept: dict[Any, tuple[Any, list[Callable[[], None]]]] = {}
        self._start_afresh({})

    def _start_afresh(self, touched: dict[Any, Any]) -> None:
        dict.clear(self)
        self[_FILLER] = None
        self.update(touched)
        self._loaded: dict[Any, Any] = {}
        self._deleted: set[str] = set()
        # `_added` holds the keys that are not in `_saved`. So far, only the first `_sorted` keys of the underlying dict
        # have been looked up in `_saved`. `_sort_new_keys` looks up the rest.
        self._added: dict[Any, None] = {}
        self._sorted = self._checked = 1

    def _check_new_keys(self) -> None:
        """Checks the keys that were stored since the last call. If any cannot be saved, it removes them and raises."""
        new = dict.__len__(self) - self._checked
        if not new:
            return
        keys = list(islice(dict.__reversed__(self), new))
        refusal = None
        for key in () if are_simple_keys(keys) else keys:
            try:
                check_key(key)
            except Exception as error:
                dict.__delitem__(self, key)
                refusal = error
        self._checked = dict.__len__(self)
        if refusal is not None:
            raise refusal

    def _sort_new_keys(self) -> None:
        unsorted = dict.__len__(self) - self._sorted
        if unsorted:
            for key in reversed(list(islice(dict.__reversed__(self), unsorted))):
                text = encode_key(key)
                if text in self._saved:
                    self._deleted.discard(text)
                else:
                    self._added[key] = None
            self._sorted += unsorted

    def _load(self, key: Any, default: Any) -> Any:
        text = encode_key(key)
        saved = self._saved.get(text)
        if saved is None or text in self._deleted:
            return default
        value = self[key if type(key) is str else decode_key(text, saved)] = decode(saved)
        if type(value) not in SCALARS:
            self._loaded[key] = value
        return value

    def get(self, key: Any, default: Any = None) -> Any:
        touched_value = self._touched_value
        value = touched_value(key)
        if value is not None or _is_touched(self, key):
            return value
        return self._load(key, default)

    def _copy_of(self, key: Any, text: str) -> Any:
        """Returns a copy of the value of an existing key, without marking the key as read.

        `text` is the encoded key.
        """
        value = self._touched_value(key, ABSENT)
        if value is ABSENT:
            return decode(self._saved[text])
        return value if type(value) in SCALARS else copy_value(value)

    def __missing__(self, key: Any) -> Any:
        value = self._load(key, ABSENT)
        if value is ABSENT:
            raise KeyError(key)
        return value

    def __contains__(self, key: object) -> bool:
        return _is_touched(self, key) or ((text := encode_key(key)) in self._saved and text not in self._deleted)

    def setdefault(self, key: Any, default: Any = None) -> Any:
        value = self.get(key, ABSENT)
        if value is ABSENT:
            value = self[key] = default
        return value

    def __delitem__(self, key: Any) -> None:
        if key not in self:
            raise KeyError(key)
        self._sort_new_keys()
        if dict.pop(self, key, ABSENT) is not ABSENT:
            self._sorted -= 1
            self._checked = max(1, self._checked - 1)
        if self._added.pop(key, ABSENT) is ABSENT:
            self._deleted.add(encode_key(key))

    def pop(self, key: Any, default: Any = ABSENT) -> Any:
        value = self.get(key, ABSENT)
        if value is not ABSENT:
            del self[key]
            return value
        if default is ABSENT:
            raise KeyError(key)
        return default

    def popitem(self) -> tuple[Any, Any]:
        for key in reversed(self):
            return key, self.pop(key)
        raise KeyError("popitem(): state is empty")

    def clear(self) -> None:
        loaded = self._loaded
        self._start_afresh({})
        self._loaded, self._deleted = loaded, set(self._saved)

    def __len__(self) -> int:
        self._sort_new_keys()
        return len(self._saved) - len(self._deleted) + len(self._added)

    def __iter__(self) -> Iterator[Any]:
        self._sort_new_keys()
        yield from (decode_key(*entry) for entry in self._saved.items() if entry[0] not in self._deleted)
        yield from self._added

    def __reversed__(self) -> Iterator[Any]:
        self._sort_new_keys()
        yield from reversed(self._added)
        yield from (decode_key(*entry) for entry in reversed(self._saved.items()) if entry[0] not in self._deleted)

    def keys(self) -> Any:
        return KeysView(self)

    def values(self) -> Any:
        return ValuesView(self)

    def items(self) -> Any:
        return ItemsView(self)

    def copy(self) -> dict[Any, Any]:
        return dict(self.items())

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Mapping) and self.copy() == dict(other.items())

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __or__(self, other: Any) -> Any:
        return self.copy() | other

    def __repr__(self) -> str:
        return repr(self.copy())

    def _flatten_if_busy(self, changed: int) -> None:
        """Turns the state into a `_FlatState` if it is large, holds only numbers and text, and at least half changed.

        Call it after `_save`. A flat state encodes every key at each checkpoint, which then costs at most twice as much
        as encoding only the changed keys.
        """
        saved = self._saved
        if _FLATTEN_FROM <= len(saved) <= 2 * changed and all(map(is_scalar, saved.values())):
            dict.clear(self)
            self.__class__ = _FlatState  # type: ignore[assignment]
            self.update(zip(map(decode, saved), map(decode, saved.values())))
            self._checked, self._last = len(self), next(reversed(self))

    def _save(self) -> dict[str, str | None]:
        """Makes the current content the one that `_restore` returns to.

        Returns the changed entries, with None as the value of a deleted key.
        """
        changes: dict[str, str | None] = dict.fromkeys(self._deleted)
        changeable = self._encode_touched(changes)
        self._take(changes)
        self._kept = {}
        self._start_afresh({})
        for key, holder in changeable:
            if is_shared(holder):
                self[key] = holder[0]
                self._kept[key] = holder[0], remember(holder[0])
        return changes

    def _encode_touched(self, changes: dict[str, str | None]) -> list[tuple[Any, list[Any]]]:
        changeable = []
        for key, value in islice(dict.items(self), 1, None):
            try:
                key_text, text = encode_key(key), encode_value(key, value)
            except Exception as error:
                raise StateError(
                    f"cannot save the state under the key {key!r:.200}: {error}. Keep only what pickle can store"
                ) from None
            if self._saved.get(key_text) != text or key_text in changes:
                changes[key_text] = text
            if type(value) not in SCALARS:
                changeable.append((key, [value]))
        return changeable

    def _restore(self, entries: dict[str, str | None]) -> None:
        """Undoes the changes since the last `_save`, then adds these entries to the saved state."""
        kept, loaded = self._kept, self._loaded
        self._start_afresh({})
        self._take(entries)
        for key, (value, steps) in list(kept.items()):
            for step in steps:
                step()
            self[key] = value
            if entries and encode_key(key) in entries:
                del kept[key]
                self._refill(key, value, deep=True)
        while loaded:
            key, *holder = loaded.popitem()
            if key not in kept and is_shared(holder):
                # Refill only the top level. Since the value was loaded, the component may have put objects into it that
                # do not belong to the state, and those must not be changed.
                self._refill(key, holder[0], deep=False)

    def _adopt(self, stored: State) -> None:
        """Takes over the saved entries of `stored`.

        Those entries replace any values that the component's `__init__` put under the same keys.
        """
        self._saved = stored._saved
        initial = dict(islice(dict.items(self), 1, None))
        self._start_afresh(initial)
        for key, value in initial.items():
            if encode_key(key) in self._saved:
                self._refill(key, value, deep=True)

    def _refill(self, key: Any, value: Any, *, deep: bool) -> None:
        """Copies a key's saved content into `value`, so that the component's references to that object stay valid."""
        dict.pop(self, key, None)
        text = self._saved.get(encode_key(key))
        if text is not None and type(value) not in SCALARS and not isinstance(value, (tuple, frozenset)):
            saved = decode(text)
            if type(saved) is type(value):
                if deep:
                    reuse_parts(value, saved, set())
                refiller(value, saved)()
                # Keep the object only if it now encodes like the saved value. If it does not, it has content that could
                # not be refilled. Sets are not compared, because equal sets may be encoded in different orders.
                if isinstance(value, set) or encode_value(key, value) == encode_value(key, saved):
                    self[key] = value
                    self._kept[key] = value, remember(value)

    def _take(self, entries: dict[str, str | None]) -> None:
        for key, text in entries.items():
            if text is None:
                self._saved.pop(key, None)
            else:
                self._saved[key] = text
