"""Runs a spout under the batch protocol."""

from __future__ import annotations

import threading
from contextlib import nullcontext
from itertools import chain
from threading import get_ident
from time import monotonic

from ._alarm import ProgressAlarm
from ._batch_frames import emit_frames, from_ranges, new_emit
from ._driver import attempt
from ._spout_driver import SpoutDriver
from ._waiting import Wait
from .exceptions import StateError, WaitAbandoned

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from contextlib import AbstractContextManager
    from typing import Any

    from ._channel import Channel
    from ._hooks import SpoutHooks
    from ._values import Values

    # Tuples can share a frame only if all of these are equal: the stream, the direct task, who replays them, whether
    # the spout wants their outcomes, and the number of fields.
    Kind = tuple[str, "int | None", str, bool, int]

_TURN_SECONDS = 0.01
_MOST_ROWS_UNTIMED = 64
_GATHER_ROWS = 4096
_GATHER_BYTES = 1 << 20
_MAX_ROWS_WITH_STATE = 1_000_000


class EmitBuffer:
    """Holds the tuples of one stream that will go in one emit message, and the spout's own id for each tuple."""

    __slots__ = ("ids", "kind", "values")

    def __init__(self, kind: Kind, values: list[Any], ids: list[Any]) -> None:
        self.kind = kind
        self.values = values
        self.ids = ids


class BatchSpoutDriver(SpoutDriver):
    batch = True

    def __init__(self, spout: SpoutHooks, channel: Channel, hooks: list[str], offer: dict[str, Any]) -> None:
        super().__init__(spout, channel, hooks, offer)
        # When this is True, emits are sent only together with the spout's state, and only at moments when that state
        # reflects exactly the tuples emitted so far.
        self._saves_state = False
        self.wait: Wait | None = None
        # The driver sends the gathered rows when there are this many. After each send, it adjusts the limit to the
        # rows' size in bytes.
        self._row_limit = 64
        self._alarm = ProgressAlarm(channel, self._close_default_buffer)
        self._buffers: list[EmitBuffer] = []
        self._newest: dict[str, EmitBuffer] = {}
        self._gathered = 0
        # This counts all rows emitted so far, except those that are still in the default buffer.
        self._emitted = 0
        # To save time, `_ask` does not read the clock again until the spout has emitted this many rows in total.
        self._untimed_until = 0
        self._numbering = threading.RLock()
        self._next_id = 1
        self._own_ids: dict[int, Any] = {}

    def traits(self) -> dict[str, Any]:
        return {"role": "spout"}

    def use_state(self) -> None:
        super().use_state()
        self._saves_state = self.durable

    def handle(self, request: dict[str, Any]) -> None:
        command = request.get("command")
        error, answer, was_done = None, None, self.said_done
        self.own()
        self._open_default_buffer()
        try:
            if command == "next":
                error = self._call(self._ask, request["count"])
            elif command == "prepare":
                error = self._call(self.initialize)
            elif command == "restore" and self.durable:
                error = attempt(self.restore, request.get("entries", []))
            elif command in ("activate", "deactivate"):
                error = self._call(getattr(self.spout, request["command"]))
            elif command in ("ack", "fail"):
                self.may_replay |= command == "fail"
                error = self._deliver_outcomes(getattr(self.spout, request["command"]), request["ids"])
            answer = self.sync(error)
            # After the driver has said `done` once, it says it again only in answers to `next`. In an answer to another
            # request, `done` could be out of date, because the host may already have sent a `fail` that this process
            # has not read yet.
            if self.is_done() and (command == "next" or not was_done):
                answer["done"] = True
        finally:
            self.disown()
            self.send_gathered(answer)

    def _call(self, hook: Callable[..., object], *arguments: object) -> str | None:
        try:
            return self.attempt_hook(hook, *arguments)
        except WaitAbandoned:
            return attempt(self.check_keys)

    def _ask(self, count: int) -> None:
        next_tuple, default_buffer, width = self.spout.next_tuple, self.default_buffer, self.buffer_width
        deadline = monotonic() + _TURN_SECONDS
        total = first = self._untimed_until = self._emitted
        enough = total + count
        while self.may_replay or not self.said_done:
            next_tuple()
            before, total = total, self._emitted + len(default_buffer) // width
            if total == before:
                self.may_replay = False
                return
            if total >= self._untimed_until:
                if total >= enough or monotonic() >= deadline:
                    return
                self._untimed_until = min(enough, total + min(_MOST_ROWS_UNTIMED, (total - first) // 4))
                # The progress alarm normally tells this loop to read the clock. But it rings only once, and a spout
                # with state does not arm it again during a `next` request. So after it has rung, the loop reads the
                # clock after every call of `next_tuple`.
                if self._alarm.rang:
                    self._untimed_until = 0

    def _deliver_outcomes(self, hook: Callable[[Any], object], ranges: list[int]) -> str | None:
        """Calls `ack` or `fail` for each tuple, even after one of the calls has raised. Returns the first traceback."""
        first_error = None
        for number in from_ranges(ranges):
            own_id = self._own_ids.pop(number, None)
            if own_id is not None:
                error = self._call(hook, own_id)
                first_error = first_error or error
        return first_error

    def emit(
        self, values: Values, tup_id: Any, stream: str, task: int | None, need_task_ids: bool, tracked: bool
    ) -> list[int] | None:
        row = self.row(values, stream, task)
        hears = tracked and tup_id is not None and self.hears_outcomes
        replay = "spout" if hears and self.replays else "host" if tracked else "none"
        kind = stream, task, replay, hears, len(row)
        in_hook = get_ident() == self.owner
        if need_task_ids and task is None:
            if self._saves_state:
                raise RuntimeError(
                    "a spout that uses `state` cannot ask for task ids, since its emits wait for the state"
                )
            if in_hook:
                self.send_gathered()
            with self._uninterrupted(), self._numbering:
                self._emitted += in_hook or self.wait is not None
                return self.channel.ask_task_ids(self._message(EmitBuffer(kind, row, [tup_id])))
        if self._saves_state and (in_hook or (self.wait is not None and self.wait.thread == get_ident())):
            with self._uninterrupted():
                self._gather_with_state(kind, row, tup_id)
        elif in_hook:
            if self.default_buffer:
                self._gather_default_buffer()
            self._gather(kind, row, [tup_id])
            if self._gathered >= self._row_limit or self._alarm.rang:
                self.send_gathered()
                self._open_default_buffer()
        else:
            with self._uninterrupted(), self._numbering:
                self._emitted += self.wait is not None
                self.channel.write_all(self._frames(EmitBuffer(kind, row, [tup_id])))
                if self._saves_state:
                    self.channel.send({"command": "state", "entries": []})
        return [task] if need_task_ids and task is not None else None

    def _gather_with_state(self, kind: Kind, row: list[Any], tup_id: Any) -> None:
        if self.default_buffer:
            self._gather_default_buffer()
        if self._gathered >= _MAX_ROWS_WITH_STATE:
            raise RuntimeError(
                f"component {self.spout.component_name!r} uses `state` and emitted more than {_MAX_ROWS_WITH_STATE:,} "
                "tuples in one call: return from next_tuple now and then, so that they can be sent"
            )
        self._gather(kind, row, [tup_id])
        self.buffer_limit = min(_GATHER_ROWS, _MAX_ROWS_WITH_STATE - self._gathered) * self.buffer_width

    def send(self, message: dict[str, Any]) -> None:
        with self._uninterrupted():
            super().send(message)

    def waiting(self) -> AbstractContextManager[None]:
        if get_ident() != self.owner:
            return nullcontext()
        # Check the keys first, because entering the `waiting` block saves the state.
        self.check_keys()
        return Wait(self)

    def send_gathered(self, last: dict[str, Any] | None = None) -> None:
        if self.default_buffer:
            self._gather_default_buffer()
        buffers, rows = self._buffers, self._gathered
        self._buffers, self._newest, self._gathered = [], {}, 0
        changes = self._changes() if self._saves_state else []
        rest = [message for message in changes if rows or message["entries"]]
        if last is not None:
            rest.append(last)
        with self._numbering:
            emits = [frame for buffer in buffers for frame in self._frames(buffer)]
            self.channel.write_all(chain(emits, map(self.channel.frame, rest)))
        if rows:
            self._row_limit = max(1, min(_GATHER_ROWS, rows * _GATHER_BYTES // sum(map(len, emits))))
        self.channel.check()

    def _changes(self) -> list[dict[str, Any]]:
        try:
            return self.save()
        except StateError as error:
            # The spout has to exit. Its emits cannot be sent without its state, and the host never rolls a spout back.
            self.report(str(error))
            raise SystemExit(str(error)) from None

    def _open_default_buffer(self) -> None:
        self.buffer_limit = self._row_limit * self.buffer_width
        self._alarm.arm()

    def _close_default_buffer(self) -> None:
        self.buffer_limit = self._untimed_until = 0

    def _uninterrupted(self) -> AbstractContextManager[None]:
        wait = self.wait
        return nullcontext() if wait is None else wait.uninterrupted()

    def _gather_default_buffer(self) -> None:
        width = self.buffer_width
        self._gather(
            ("default", None, "host", False, width),
            self.default_buffer.copy(),
            [None] * (len(self.default_buffer) // width),
        )
        self.default_buffer.clear()

    def _gather(self, kind: Kind, values: list[Any], ids: list[Any]) -> None:
        self._gathered += len(ids)
        self._emitted += len(ids)
        buffer = self._newest.get(kind[0])
        if buffer is not None and buffer.kind == kind:
            buffer.values += values
            buffer.ids += ids
        else:
            buffer = self._newest[kind[0]] = EmitBuffer(kind, values, ids)
            self._buffers.append(buffer)

    def _frames(self, buffer: EmitBuffer) -> Iterator[bytes]:
        return emit_frames(self.channel, self._message(buffer))

    def _message(self, buffer: EmitBuffer) -> dict[str, Any]:
        stream, task, replay, hears, _ = buffer.kind
        message = new_emit(stream, task, count=len(buffer.ids), values=buffer.values)
        if replay != "host":
            message["replay"] = replay
        if hears:
            message["id"] = self._next_id
            self._own_ids.update(enumerate(buffer.ids, self._next_id))
            self._next_id += len(buffer.ids)
        return message
