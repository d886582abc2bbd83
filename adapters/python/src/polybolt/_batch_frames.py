"""Builds the emit frames and the id ranges of the batch protocol."""

from __future__ import annotations

from itertools import chain, groupby, repeat

from ._values import refused

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator
    from typing import Any

    from ._channel import Channel

_MAX_FRAME_BYTES = 128 << 20
_SPLIT_BYTES = 4 << 20
_SPLIT_ROWS = 1 << 16


def add_range(ranges: list[int], first: int, count: int) -> None:
    if ranges and ranges[-2] + ranges[-1] == first:
        ranges[-1] += count
    elif count:
        ranges += first, count


def to_ranges(ids: Iterable[int]) -> list[int]:
    if isinstance(ids, range):
        return [ids.start, len(ids)]
    ranges: list[int] = []
    for each in sorted(set(ids)):
        add_range(ranges, each, 1)
    return ranges


def from_ranges(ranges: list[int]) -> Iterator[int]:
    return chain.from_iterable(range(first, first + count) for first, count in zip(ranges[::2], ranges[1::2]))


def new_emit(stream: str, task: int | None, **more: object) -> dict[str, Any]:
    message = {"command": "emit", "stream": stream, "count": 0, "values": [], **more}
    if task is not None:
        message["task"] = task
    return message


def emit_frames(channel: Channel, message: dict[str, Any]) -> Iterator[bytes]:
    """Encodes an emit message, and splits it into several frames if it is too large for one."""
    count = message["count"]
    if count <= _SPLIT_ROWS:
        frame = channel.frame(message)
        if count == 1 and len(frame) > _MAX_FRAME_BYTES:
            frame = channel.frame({**message, "values": _refuse_largest(channel, message["values"])})
        if count == 1 or len(frame) <= _SPLIT_BYTES:
            yield frame
            return
    for part in _split(message, min(_SPLIT_ROWS, (count + 1) // 2)):
        yield from emit_frames(channel, part)


def _split(message: dict[str, Any], size: int) -> Iterator[dict[str, Any]]:
    width = len(message["values"]) // message["count"]
    anchors = list(chain.from_iterable(map(repeat, message.get("anchors", ()), message.get("counts", ()))))
    for start in range(0, message["count"], size):
        end = min(start + size, message["count"])
        part = {**message, "count": end - start, "values": message["values"][start * width : end * width]}
        if "id" in message:
            part["id"] += start
        if anchors:
            runs = [(anchor, len(list(run))) for anchor, run in groupby(anchors[start:end])]
            part["anchors"], part["counts"] = map(list, zip(*runs))
        yield part


def _refuse_largest(channel: Channel, row: list[Any]) -> list[Any]:
    """Returns a replacement for a row that is too large to send.

    The largest value becomes a `refused` escape and the others become None, so that the host's error names the field
    that is too large.
    """
    sizes = [len(channel.frame({"value": value})) for value in row]
    refusal: list[Any] = [None] * len(row)
    refusal[sizes.index(max(sizes))] = refused("a value that takes its tuple past the limit of 128 MiB")
    return refusal
