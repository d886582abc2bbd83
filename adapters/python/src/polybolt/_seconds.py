"""Converts between the times that components give and the whole microseconds in which the adapter computes.

Whole microseconds keep sums exact, so that windows of 0.1 s do not drift.
"""

from __future__ import annotations

from math import floor, isfinite

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_MICROS = 1_000_000
# An event time must be less than this many seconds from 1970, in every adapter. Within that limit, a time in
# microseconds fits a 64-bit integer.
MAX_SECONDS = 4e12


def to_micros(seconds: float) -> int:
    """Converts seconds to whole microseconds.

    It rounds halves up, as the other adapters do. The built-in `round` would round them to the even neighbour.
    """
    exact = seconds * _MICROS
    micros = floor(exact)
    return micros + 1 if exact - micros >= 0.5 else micros


def from_micros(micros: int) -> float:
    """Converts microseconds to seconds. The result is an int if it is a whole number."""
    return micros / _MICROS if micros % _MICROS else micros // _MICROS


def round_to_micros(seconds: float) -> float:
    """Rounds seconds to the nearest microsecond. A time beyond `MAX_SECONDS`, such as infinity, is not changed."""
    return from_micros(to_micros(seconds)) if abs(seconds) < MAX_SECONDS else seconds


def to_seconds(value: Any, name: str) -> float:
    """Converts a number, a datetime or a timedelta to seconds.

    Raises for any other value, with an error that calls the value `name`.
    """
    if type(value) is not int and type(value) is not float:
        if hasattr(value, "timestamp"):
            value = value.timestamp()
        elif hasattr(value, "total_seconds"):
            value = value.total_seconds()
        elif hasattr(value, "__float__") and not isinstance(value, bool):
            value = float(value)
    if type(value) is int or (type(value) is float and isfinite(value)):
        return value
    raise TypeError(f"{name} must be a finite number of seconds, a datetime or a timedelta, but it is {value!r:.80}")


def to_duration(value: Any, name: str) -> float:
    """Converts a length of time to seconds. It may be zero, but a negative length raises."""
    seconds = to_seconds(value, name)
    if seconds < 0:
        raise ValueError(f"{name} cannot be negative, but it is {seconds}")
    return seconds


def too_far_from_1970(event_time: float) -> ValueError:
    return ValueError(
        f"the result of event_time is {event_time}, which is too far from 1970 to be a number of seconds. "
        "If it is in microseconds or nanoseconds, divide it by 1e6 or 1e9"
    )
