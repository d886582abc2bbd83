"""Gathers a bolt's emits, acks and fails into batch messages."""

from __future__ import annotations

from ._batch_frames import add_range, emit_frames, new_emit, to_ranges
from ._outbox import Outbox

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence
    from typing import Any

    from ._channel import Channel


class BatchOutbox(Outbox):
    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self._emits: list[dict[str, Any]] = []
        # For each stream, this holds the direct task, the row width and the newest emit message. Rows may be added only
        # to the newest message, because that keeps the stream in order.
        self._newest: dict[str, tuple[int | None, int, dict[str, Any]]] = {}
        # This caches the values, anchors and counts of the default stream's newest message, so that the driver's loop
        # over the inputs can add to them without a look-up. It is None until `open_default_emit` is called.
        self.default_emit: tuple[list[Any], list[Any], list[int]] | None = None
        self._acks: list[int] = []
        self._fails: list[dict[str, Any]] = []

    def anchor(self, ids: Sequence[int]) -> object:
        return ids[0] if len(ids) == 1 else to_ranges(ids)

    def _open_emit(self, stream: str, task: int | None, width: int) -> dict[str, Any]:
        newest = self._newest.get(stream)
        if newest is None or newest[0] != task or newest[1] != width:
            newest = self._newest[stream] = task, width, new_emit(stream, task, anchors=[], counts=[])
            self._emits.append(newest[2])
            self.default_emit = None
        return newest[2]

    def open_default_emit(self, width: int) -> tuple[list[Any], list[Any], list[int]]:
        message = self._open_emit("default", None, width)
        self.default_emit = message["values"], message["anchors"], message["counts"]
        return self.default_emit

    def emit(self, stream: str, task: int | None, anchor: Any, values: list[Any], count: int) -> None:
        message = self._open_emit(stream, task, len(values) // count)
        if message["values"]:
            message["values"] += values
        else:
            message["values"] = values
        if message["anchors"] and message["anchors"][-1] == anchor:
            message["counts"][-1] += count
        else:
            message["anchors"].append(anchor)
            message["counts"].append(count)

    def ask_task_ids(self, stream: str, anchor: Any, row: list[Any]) -> list[int]:
        return self._channel.ask_task_ids(new_emit(stream, None, count=1, values=row, anchors=[anchor]))

    def ack(self, tup_id: int) -> None:
        add_range(self._acks, tup_id, 1)

    def ack_range(self, first: int, end: int) -> None:
        add_range(self._acks, first, end - first)

    def fail(self, ids: list[int], error: str | None) -> None:
        message: dict[str, Any] = {"command": "fail", "ids": to_ranges(ids)}
        if error is not None:
            message["error"] = error
        self._fails.append(message)

    def reject(self, rejections: dict[int, tuple[str, float]]) -> None:
        """Adds one `fail` message for each reason of rejection.

        `rejections` maps ids, in rising order, to a reason and an event time.
        """
        messages: dict[str, dict[str, Any]] = {}
        for tup_id, (reason, time) in rejections.items():
            message = messages.get(reason)
            if message is None:
                message = messages[reason] = {"command": "fail", "ids": [], "reason": reason, "times": []}
            add_range(message["ids"], tup_id, 1)
            message["times"].append(time)
        self._fails += messages.values()

    def has_emits(self) -> bool:
        return bool(self._emits)

    def send(self, last: dict[str, Any] | None = None) -> None:
        self._channel.write_all(self._frames(last))
        self._emits, self._newest, self._acks, self._fails = [], {}, [], []
        self.default_emit = None

    def _frames(self, last: dict[str, Any] | None) -> Iterator[bytes]:
        channel = self._channel
        for message in self._emits:
            message["count"] = sum(message["counts"])
            yield from emit_frames(channel, message)
        if self._acks:
            yield channel.frame({"command": "ack", "ids": self._acks})
        for message in self._fails:
            yield channel.frame(message)
        if last is not None:
            yield channel.frame(last)

    def send_progress(self) -> None:
        self.send(None if self._emits or self._acks or self._fails else {"command": "progress"})
        self._channel.check()
