"""Keeps a component's messages in memory and decodes them, so that `polybolt.testing` can act as the host."""

from __future__ import annotations

import io
import json
from collections.abc import Sequence
from typing import Any, NamedTuple

from ._batch_frames import from_ranges
from ._channel import Channel
from ._codecs import BatchJson
from ._values import MARKER, snapshot, unescape


class HookError(Exception):
    """A hook without an input, such as `finish`, has raised, or the component sent a value that the host refuses."""


class Emit(NamedTuple):
    values: list[Any]
    stream: str
    anchors: list[int] | None
    """The ids of the inputs that the tuple is anchored to. `[]` means untracked, and None means a new root."""
    task: int | None
    id: int | None
    """The id of a spout's tuple, if the spout wants to be told its outcome."""


class LoopbackChannel(Channel):
    def __init__(self, task_ids: Sequence[int]) -> None:
        self._written = io.BytesIO()
        self._receivers = task_ids
        super().__init__(io.BytesIO(), self._written, BatchJson())

    def ask_task_ids(self, emit: dict[str, Any]) -> list[int]:
        self.send(emit)
        return list(self._receivers)

    def take_messages(self) -> list[dict[str, Any]]:
        with self._writing:
            lines = self._written.getvalue().splitlines()
            self._written.seek(0)
            self._written.truncate()
        return [json.loads(line) for line in lines]

    def as_received(self, values: list[Any]) -> list[Any]:
        """Encodes and decodes the values, and so returns them as a component would receive them."""
        return read_values(json.loads(self.frame({"values": snapshot(values)})))


def read_values(message: dict[str, Any]) -> list[Any]:
    _raise_if_refused(message["values"])
    values: list[Any] = unescape(message["values"])
    return values


def _raise_if_refused(value: Any) -> None:
    if isinstance(value, int) and not -(1 << 63) <= value < 1 << 63:
        raise HookError("the host refuses an integer beyond 64 bits")
    if isinstance(value, dict) and value.get(MARKER, [None])[0] == "refused":
        raise HookError(f"the host refuses {value[MARKER][1]}")
    if isinstance(value, (list, dict)):
        for part in value.values() if isinstance(value, dict) else value:
            _raise_if_refused(part)


def read_emits(message: dict[str, Any]) -> list[Emit]:
    count, values = message["count"], read_values(message)
    width = len(values) // count
    runs = message.get("anchors", [[] if message.get("replay") == "none" else None])
    anchors = [anchor for anchor, length in zip(runs, message.get("counts", [count])) for _ in range(length)]
    return [
        Emit(
            values[row * width : (row + 1) * width],
            message["stream"],
            [anchor] if isinstance(anchor, int) else anchor and list(from_ranges(anchor)),
            message.get("task"),
            message["id"] + row if "id" in message else None,
        )
        for row, anchor in enumerate(anchors)
    ]
