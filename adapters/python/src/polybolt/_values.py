"""Checks and copies the values that a component emits, and escapes those that a codec would change."""

from __future__ import annotations

from binascii import a2b_base64, b2a_base64

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence
    from typing import Any, Union

    # `emit` takes the values either in the order of the fields or by field name.
    Values = Union[Sequence[Any], Mapping[str, Any]]

MARKER = "$polybolt"
MAX_DEPTH = 100
# Values of exactly these types cannot change after `emit`, so they need no copy.
SCALARS = frozenset({str, int, float, bool, bytes, type(None)})

_NOT_FINITE = {"nan": "NaN", "inf": "Infinity", "-inf": "-Infinity"}
_BAD_TEXT = "text that is not valid Unicode (a lone surrogate)"


class OutsideModelError(Exception):
    """A value cannot be sent. The message describes the value, for example "a datetime.date"."""


def are_scalars(values: list[Any]) -> bool:
    if values and type(values[0]) is str:
        # This tests whether all values are text. `startswith` raises a TypeError if any item of the tuple is not text.
        # It checks every item, because none can match when the search starts past the end of the empty string. This is
        # many times faster than calling `type` on each value.
        try:
            "".startswith(tuple(values), 1)
        except TypeError:
            pass
        else:
            return True
    return SCALARS.issuperset(map(type, values))


def snapshot(value: object, depth: int = 0) -> object:
    """Copies a value into built-in types that share nothing mutable with it."""
    if type(value) in SCALARS:
        return value
    if isinstance(value, (list, tuple, dict)):
        if depth == MAX_DEPTH:
            raise OutsideModelError(f"a value nested more than {MAX_DEPTH} deep, or one that contains itself")
        if isinstance(value, dict):
            return _snapshot_map(value, depth + 1)
        return [item if type(item) in SCALARS else snapshot(item, depth + 1) for item in value]
    # Call the base types' methods, because a subclass such as an enum may have overridden them.
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, int):
        return int.__int__(value)
    if isinstance(value, float):
        return float.__float__(value)
    if isinstance(value, (bytes, bytearray, memoryview)):
        return bytes(value)
    raise OutsideModelError(f"a {_type_name(value)}")


def _snapshot_map(source: dict[Any, Any], depth: int) -> object:
    copy = {
        key if type(key) is str else _text_key(key): item if type(item) in SCALARS else snapshot(item, depth)
        for key, item in source.items()
    }
    if len(copy) != len(source):
        raise OutsideModelError("a map that has the same key as an integer and as text")
    if MARKER in copy:
        return {MARKER: ["map", [part for pair in copy.items() for part in pair]]}
    return copy


def _text_key(key: object) -> str:
    if isinstance(key, (str, int)) and not isinstance(key, bool):
        return str(snapshot(key))
    raise OutsideModelError(f"a map with the {_type_name(key)} key {key!r:.40}")


def _type_name(value: object) -> str:
    kind = type(value)
    return f"{kind.__module__}.{kind.__qualname__}".removeprefix("builtins.")


def escape_bytes(value: bytes) -> object:
    return {MARKER: ["bytes", b2a_base64(value, newline=False).decode()]}


def refused(what: str) -> object:
    return {MARKER: ["refused", what]}


def make_encodable(value: object, *, batch: bool) -> object:
    """Takes the result of `snapshot`, and escapes the scalars that would make a codec raise, such as NaN.

    Some values cannot be sent at all, such as invalid text. The batch protocol has a `refused` escape that reports them
    to the host. The classic protocol has none, so there this function raises.
    """
    if isinstance(value, float) and repr(value) in _NOT_FINITE:
        return {MARKER: ["float", _NOT_FINITE[repr(value)]]}
    if isinstance(value, int) and batch and not -(1 << 63) <= value < 1 << 63:
        return refused("an integer beyond 64 bits")
    if isinstance(value, list):
        return [make_encodable(item, batch=batch) for item in value]
    if isinstance(value, (str, dict)):
        text = value if isinstance(value, str) else "".join(value)
        try:
            text.encode()
        except UnicodeEncodeError:
            if batch:
                return refused(_BAD_TEXT)
            raise OutsideModelError(_BAD_TEXT) from None
    if isinstance(value, dict):
        return {key: make_encodable(item, batch=batch) for key, item in value.items()}
    return value


def unescape(value: Any) -> Any:
    if type(value) is list:
        return [unescape(item) for item in value]
    if type(value) is not dict:
        return value
    if len(value) == 1 and MARKER in value:
        kind, body = value[MARKER]
        return _READERS[kind](body)
    return {key: unescape(item) for key, item in value.items()}


_READERS: dict[str, Any] = {
    "bytes": a2b_base64,
    "float": float,
    "int": int,
    "map": lambda parts: dict(zip(parts[::2], map(unescape, parts[1::2]))),
}
