"""Reads a point in time in any of the forms that a component may give, such as the result of `event_time`."""

from __future__ import annotations

from math import isfinite

from ._seconds import to_seconds

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable


class TimeReader:
    def __init__(self, zone_name: str) -> None:
        """A time that names no zone is read in the timezone `zone_name`."""
        self._zone_name = zone_name
        self._read_calendar_time: Callable[[object, str], object] | None = None

    def read(self, value: object, name: str) -> float:
        """Converts a time to Unix seconds. Raises if it is invalid, with an error that calls the value `name`."""
        if type(value) is int or (type(value) is float and isfinite(value)):
            return value
        if self._read_calendar_time is None:
            from ._calendar import read_time

            self._read_calendar_time = read_time
        try:
            return to_seconds(self._read_calendar_time(value, self._zone_name), name)
        except (TypeError, ValueError):
            raise ValueError(
                f"{name} is {value!r:.80}, which is not a valid time. Use a finite number of seconds since 1970, "
                "ISO 8601 text such as '2024-05-17T09:30:00Z', a datetime or a date"
            ) from None
