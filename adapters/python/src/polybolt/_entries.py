"""Keys and values of state as text. This is stored data: the first character of each says how to read the rest."""

from __future__ import annotations

import json
from binascii import a2b_base64, b2a_base64
from itertools import chain

from .exceptions import StateError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_PICKLE_PROTOCOL = 4
_SMALL = 1 << 64
_ALWAYS_KEYS = frozenset({str, int, bool, bytes, type(None)})
_to_json = json.JSONEncoder(separators=(",", ":"), default=lambda data: {"bytes": data.hex()}).encode


def encode_key(key: object) -> str:
    """Equal keys, such as 1, 1.0 and True, give equal text."""
    plain = key if type(key) is str else _plain(key)
    if type(plain) is str and (plain.isascii() or _is_unicode(plain)):
        return "s" + plain
    return f"i{plain}" if type(plain) is int else "j" + _to_json(plain)


def encode_value(key: object, value: object) -> str:
    if type(key) is not str and repr(_plain(key)) != repr(key):
        # The key's text would bring it back as an equal key of another type.
        return "k" + _pickled((key, value))
    if type(value) is int and -_SMALL < value < _SMALL:
        return f"i{value}"
    if type(value) is str and _is_unicode(value):
        return "s" + value
    return f"f{value!r}" if type(value) is float else "p" + _pickled(value)


def are_simple_keys(keys: list[Any]) -> bool:
    """A quick test that all of them can be stored. It says False for the rarer kinds of key."""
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
    """Whether it is a number or text, under a key that its own text brings back."""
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
    """Describes a date or a time. No key is read back from this, since its entry's value holds the key itself."""
    from datetime import date, datetime, time, timedelta, timezone

    # The missing time of pandas is a datetime that is not equal to itself.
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
        # In the hour in which clocks change, Python compares times by the wall clock, and only within one zone.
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
