"""Defines the classes that represent a bolt's inputs."""

from __future__ import annotations

from collections import namedtuple
from functools import cache
from operator import length_hint
from sys import intern

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence
    from typing import Any


class Origin:
    """Holds the sender, stream and fields that all tuples from one task on one stream share."""

    __slots__ = ("component", "fields", "positions", "stream", "task")

    def __init__(self, component: str, stream: str, task: int, fields: Sequence[str] = ()) -> None:
        self.component = component
        self.stream = stream
        self.task = task
        # Intern the field names. Python also interns the string literals in the component's source, so a look-up such
        # as `tup["word"]` only has to compare pointers.
        self.fields = tuple(map(intern, fields))
        self.positions = {field: position for position, field in enumerate(self.fields)}

    def no_such(self, field: str) -> KeyError:
        return KeyError(
            f"stream {self.stream!r} of {self.component!r} has no field {field!r}: "
            f"use one of {list(self.fields)}, or tup.values[n] for a position"
        )


@cache
def _named_values(fields: tuple[str, ...]) -> type[tuple[Any, ...]]:
    # `rename` gives a field whose name is not an identifier a name like `_1`.
    return namedtuple("Values", fields, rename=True) if fields else tuple


class _Received:
    __slots__ = ("_origin",)

    _origin: Origin

    @property
    def fields(self) -> tuple[str, ...]:
        return self._origin.fields

    @property
    def component(self) -> str:
        return self._origin.component

    @property
    def stream(self) -> str:
        return self._origin.stream

    @property
    def task(self) -> int:
        return self._origin.task


class Tuple(_Received):
    """One input. Read a field as `tup["word"]`, `tup.values.word` or `tup.values[0]`.

    To make one in a unit test, pass the values as a dict, a named tuple or a plain sequence.
    """

    __slots__ = ("_row", "id")

    def __init__(self, id: Any, component: str, stream: str, task: int, values: Sequence[Any] | dict[str, Any]) -> None:
        self.id = id
        fields = list(values) if isinstance(values, dict) else getattr(values, "_fields", ())
        self._origin = Origin(component, stream, task, fields)
        self._row: Sequence[Any] = tuple(values.values() if isinstance(values, dict) else values)

    def __getitem__(self, field: str) -> Any:
        try:
            return self._row[self._origin.positions[field]]
        except KeyError:
            raise self._origin.no_such(field) from None

    def __contains__(self, field: str) -> bool:
        return field in self._origin.positions

    def get(self, field: str, default: Any = None) -> Any:
        """Returns a field's value, or `default` if the stream has no such field."""
        return self[field] if field in self._origin.positions else default

    def keys(self) -> tuple[str, ...]:
        """Returns the names of the fields. This method makes `dict(tup)` and `**tup` work."""
        return self._origin.fields

    @property
    def values(self) -> Any:
        """The values, as a named tuple."""
        return tuple.__new__(_named_values(self._origin.fields), self._row)

    def __iter__(self) -> Iterator[Any]:
        """Yields the id, component, stream, task and values, so that a tuple unpacks like one of pystorm's."""
        return iter((self.id, self.component, self.stream, self.task, self.values))

    def __repr__(self) -> str:
        return "Tuple(id={!r}, component={!r}, stream={!r}, task={!r}, values={!r})".format(*self)

    def __reduce__(self) -> tuple[Any, ...]:
        """Makes a copy or a pickle hold only this tuple's values, and not the whole batch that they came in."""
        values = dict(zip(self.fields, self._row)) or self._row
        return Tuple, (self.id, self.component, self.stream, self.task, values)


class BlankTuple(Tuple):
    """A Tuple whose slots the driver fills, which is much cheaper than calling an `__init__`."""

    __slots__ = ()

    if TYPE_CHECKING:

        def __init__(self) -> None: ...

    else:
        __init__ = object.__init__


class Cursor(Tuple):
    """Represents each tuple of a batch in turn, which is much cheaper than creating a Tuple for each.

    The loop `for cursor._step in cursor._steps` moves the cursor. In this class, `_step` is the index of the current
    tuple.
    """

    __slots__ = ("_columns", "_last_id", "_step", "_steps", "_values", "_width")

    _step: Any

    def __init__(self, batch: Batch) -> None:
        self._origin = batch._origin
        self._last_id: int = batch._ids[-1]
        self._values = batch._values
        self._width = batch._width
        self._steps: Any = iter(self._plan(batch))

    def _plan(self, batch: Batch) -> Sequence[Any]:
        self._columns = {field: self._values[at :: self._width] for at, field in enumerate(batch.fields[: self._width])}
        return _indexes(len(batch))

    def __getitem__(self, field: str) -> Any:
        try:
            return self._columns[field][self._step]
        except KeyError:
            raise self._origin.no_such(field) from None

    @property
    def id(self) -> int:
        return self._last_id - length_hint(self._steps)

    @property
    def _row(self) -> Sequence[Any]:  # type: ignore[override]
        start = self._step * self._width
        return self._values[start : start + self._width]


class OneFieldCursor(Cursor):
    """This cursor serves a stream with one field. In this class, `_step` is the current tuple's only value."""

    __slots__ = ("_field",)

    def _plan(self, batch: Batch) -> Sequence[Any]:
        [self._field] = batch.fields
        return self._values

    def __getitem__(self, field: str) -> Any:
        if field == self._field:
            return self._step
        raise self._origin.no_such(field)

    @property
    def _row(self) -> Sequence[Any]:  # type: ignore[override]
        return (self._step,)


def cursor_over(batch: Batch) -> Cursor:
    return OneFieldCursor(batch) if batch._width == 1 == len(batch._origin.fields) else Cursor(batch)


_INDEXES: list[int] = []


def _indexes(count: int) -> list[int]:
    """Returns the numbers from 0 to `count - 1`. They are cached, because reusing an int is faster than creating it."""
    known = len(_INDEXES)
    _INDEXES[known:count] = range(known, count)
    return _INDEXES[:count]


class Batch(_Received):
    """The inputs of one `process_many` call, all from one task and stream. Read columns, or iterate over Tuples."""

    __slots__ = ("_ids", "_values", "_width")

    def __init__(self, origin: Origin, ids: Sequence[Any], values: Sequence[Any]) -> None:
        self._origin = origin
        self._ids = ids
        self._values = values
        self._width = len(values) // len(ids)

    def column(self, field: str) -> list[Any]:
        """A new list of one field's values."""
        if field not in self._origin.positions:
            raise self._origin.no_such(field)
        column = self._values[self._origin.positions[field] :: self._width]
        return column if isinstance(column, list) else list(column)

    def _select(self, indexes: list[int]) -> Batch:
        """Returns a batch of only the tuples at these indexes. There must be at least one."""
        width = self._width
        values = [value for index in indexes for value in self._values[index * width : (index + 1) * width]]
        return Batch(self._origin, [self._ids[index] for index in indexes], values)

    def __len__(self) -> int:
        return len(self._ids)

    def __getitem__(self, index: int) -> Tuple:
        tup = BlankTuple()
        tup.id, tup._origin = self._ids[index], self._origin
        start = index % len(self._ids) * self._width
        tup._row = self._values[start : start + self._width]
        return tup

    def __iter__(self) -> Iterator[Tuple]:
        return map(self.__getitem__, range(len(self._ids)))


def is_tick(tup: Tuple) -> bool:
    origin = tup._origin
    return origin.stream == "__tick" and origin.component == "__system"
