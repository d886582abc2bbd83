"""Reads times that are given as text, a date or a datetime. A bolt whose times are numbers never loads this module."""

from __future__ import annotations

import re
from datetime import date, datetime, timedelta, timezone, tzinfo
from functools import cache

from ._seconds import from_micros

_DECIMAL = re.compile(r"[+-]?\d+(\.\d+)?", re.ASCII)
_ISO_8601 = re.compile(
    r"(\d{4})-(\d\d)-(\d\d)"
    r"(?:[T ](\d\d):(\d\d)(?::(\d\d)(?:[.,](\d+))?)?)?"
    r"(Z|[+-](?:[01]\d|2[0-3])(?::?[0-5]\d)?)?",
    re.ASCII | re.IGNORECASE,
)
_EPOCH = datetime(1970, 1, 1, tzinfo=timezone.utc)
_MICROSECOND = timedelta(microseconds=1)


def read_time(value: object, zone_name: str) -> object:
    """Converts text, a date or a datetime to Unix seconds. Any other value, and invalid text, is returned as it is."""
    if isinstance(value, str):
        seconds = _read_text(value.strip(), zone_name)
        return value if seconds is None else seconds
    if isinstance(value, datetime):
        moment = value if value.utcoffset() is not None else value.replace(tzinfo=_named_zone(zone_name))
        return from_micros(_micros(moment))
    if isinstance(value, date):
        return from_micros(_micros(datetime(value.year, value.month, value.day, tzinfo=_named_zone(zone_name))))
    return value


def _read_text(text: str, zone_name: str) -> float | None:
    match = _ISO_8601.fullmatch(text)
    if match is None:
        if _DECIMAL.fullmatch(text) is None:
            return None
        number = float(text)
        return int(number) if number.is_integer() else number
    *parts, fraction, offset = match.groups("0")
    year, month, day, hour, minute, second = map(int, parts)
    zone = _named_zone(zone_name) if offset == "0" else _offset_zone(offset)
    try:
        # For a local time that a clock change skips or repeats, `datetime` uses the UTC offset from before the change.
        # The protocol requires that too.
        moment = datetime(year, month, day, hour, minute, second, 0, zone)
    except ValueError:
        return None
    tenths_of_micros = int(fraction[:7].ljust(7, "0"))
    return from_micros(_micros(moment) + (tenths_of_micros + 5) // 10)


def _micros(moment: datetime) -> int:
    return (moment - _EPOCH) // _MICROSECOND


@cache
def _offset_zone(offset: str) -> tzinfo:
    digits = offset[1:].replace(":", "").ljust(4, "0")
    size = timedelta(hours=int(digits[:2]), minutes=int(digits[2:]))
    return timezone(-size if offset[0] == "-" else size)


@cache
def _named_zone(name: str) -> tzinfo:
    if name == "UTC":
        return timezone.utc
    from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

    try:
        return ZoneInfo(name)
    except ZoneInfoNotFoundError:
        raise LookupError(f"Python has no data for the timezone {name!r}: run `pip install tzdata`") from None
