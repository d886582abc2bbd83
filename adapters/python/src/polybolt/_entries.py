"""Encodes the keys and values of state as text.

The first character of each text says how to read the rest. The host stores these texts, so later versions of the
adapter must still be able to read every format.
"""

from __future__ import annotations

import json
from binascii import a2b_base64, b2a_base64
from itertools import chain

from .exceptions import StateError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

_PICKLE_PROTOCOL = 4
_SMALL = 1 << 64
_ALWAYS_KEYS = frozenset({str, int, bool, bytes, type(None)})
_to_json = json.JSONEncoder(separators=(",", ":"), default=lambda data: {"bytes": data.hex()}).encode


def encode_key(key: object) -> str:
    """Returns the text of a key. Keys that are equal in Python, such as 1, 1.0 and True, get the same text."""
    plain = key if type(key) is str else _plain(key)
    if type(plain) is str and (plain.isascii() or _is_unicode(plain)):
        return "s" + plain
    return f"i{plain}" if type(plain) is int else "j" + _to_json(plain)


def encode_pair_keys(first: object, numbers: Iterable[int]) -> list[str]:
    """Returns the text of the key `(first, number)` for each number.

    That is much faster than calling `encode_key` for each key.
    """
    prefix = encode_key((first, 0)).removesuffix("0]")
    return [f"{prefix}{number}]" for number in numbers]


def copy_value(value: Any) -> Any:
    """Returns a deep copy of the value, made by pickling it as a checkpoint does.

    That is several times faster than `copy.deepcopy`.
    """
    import pickle

    return pickle.loads(pickle.dumps(value, _PICKLE_PROTOCOL))


def encode_value(key: object, value: object) -> str:
    if type(key) is not str and repr(_plain(key)) != repr(key):
        # Decoding the key's text would give an equal key of another type, such as 1 for True. So the key itself is
        # stored with the value.
        return "k" + _pickled((key, value))
    if type(value) is int and -_SMALL < value < _SMALL:
        return f"i{value}"
    if type(value) is str and _is_unicode(value):
        return "s" + value
    return f"f{value!r}" if type(value) is float else "p" + _pickled(value)


def are_simple_keys(keys: list[Any]) -> bool:
    """Returns True if a quick test shows that all the keys can be saved.

    False means only that the keys need the full check, because some have a rarer type such as a date.
    """
    kinds = set(map(type, keys))
    if tuple in kinds:
        kinds.remove(tuple)
        kinds.update(map(type, chain.from_iterable(key for key in keys if type(key) is tuple)))
    return kinds <= _ALWAYS_KEYS


def check_key(key: object) -> None:
    """Raises if the key cannot be stored."""
    if type(key) not in _ALWAYS_KEYS:
        encode_value(key, 0)


def is_scalar(value_text: str) -> bool:
    """Returns True if an entry's value is a number or text, and its key can be decoded from the key's text alone."""
    return value_text[0] in "isf"


def decode_key(key_text: str, value_text: str) -> Any:
    return _unpickled(value_text[1:])[0] if value_text[0] == "k" else decode(key_text)


def decode(text: str) -> Any:
    reader = _READERS.get(text[0])
    if reader is None:
        raise StateError("the stored state is from a newer polybolt: upgrade, or start over with --fresh")
    return reader(text[1:])


def _plain(key: object) -> object:
    if isinstance(key, str):
        return str.__str__(key)
    if isinstance(key, tuple):
        return tuple(map(_plain, key))
    if isinstance(key, int) or (isinstance(key, float) and key.is_integer()):
        return int(key)
    if isinstance(key, float) and key == key:
        return float(key)
    if key is None or type(key) is bytes:
        return key
    return _plain_time(key)


def _plain_time(key: object) -> dict[str, str]:
    """Returns a JSON description of a date or time key, which is the same for equal keys.

    The description is never decoded, because the entry's value also holds the key itself.
    """
    from datetime import date, datetime, time, timedelta, timezone

    # `key != key` refuses pandas' NaT (a missing time), which is a datetime that is not equal to itself.
    if not isinstance(key, (date, time, timedelta)) or key != key:
        raise TypeError(
            f"{key!r:.80} cannot be a key of state, a timer or a window: "
            "use text, a number, a date, a time or a tuple of them"
        )
    if isinstance(key, timedelta):
        return {"timedelta": str(key // timedelta(microseconds=1))}
    if isinstance(key, time):
        offset = key.utcoffset()
        since_midnight = datetime.combine(date.min, key, None) - datetime.min - (offset or timedelta())
        return {"time" if offset is None else "utc time": str(since_midnight)}
    if not isinstance(key, datetime):
        return {"date": key.isoformat()}
    if key.utcoffset() is None:
        return {"datetime": key.isoformat()}
    if key.replace(fold=0).utcoffset() != key.replace(fold=1).utcoffset():
        # This time is in the hour in which the clocks change. Python compares such times by their local reading, and
        # they are never equal to a time in another zone.
        return {"datetime": key.replace(tzinfo=None).isoformat(), "zone": str(key.tzinfo)}
    return {"datetime": key.astimezone(timezone.utc).isoformat()}


def _from_json(parsed: Any) -> object:
    if type(parsed) is list:
        return tuple(map(_from_json, parsed))
    return bytes.fromhex(parsed["bytes"]) if type(parsed) is dict else parsed


def _is_unicode(text: str) -> bool:
    try:
        text.encode()
    except UnicodeEncodeError:
        return False
    return True


def _pickled(value: object) -> str:
    import pickle

    return b2a_base64(pickle.dumps(value, _PICKLE_PROTOCOL), newline=False).decode()


def _unpickled(text: str) -> Any:
    import pickle

    return pickle.loads(a2b_base64(text))


_READERS: dict[str, Any] = {
    "s": str,
    "i": int,
    "f": float,
    "j": lambda text: _from_json(json.loads(text)),
    "p": _unpickled,
    "k": lambda text: _unpickled(text)[1],
}
