"""Runs bolts and spouts under the classic protocol, which is Storm's multilang protocol."""

from __future__ import annotations

from itertools import count

from ._bolt_driver import BoltDriver
from ._driver import attempt
from ._outbox import Outbox
from ._spout_driver import SpoutDriver
from ._tuple import Batch, BlankTuple, Tuple, is_tick
from ._values import unescape

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from ._channel import Channel
    from ._driver import Driver
    from ._hooks import BoltHooks, SpoutHooks
    from ._values import Values

_TRIES = 3


def _emit_message(stream: str, task: int | None, row: list[Any], anchors: list[Any] | None = None) -> dict[str, Any]:
    message = {"command": "emit", "stream": stream, "tuple": row, "need_task_ids": False}
    if task is not None:
        message["task"] = task
    if anchors is not None:
        message["anchors"] = anchors
    return message


def _stop_if_unprepared(driver: Driver, error: str | None) -> None:
    if error is not None:
        driver.report(error)
        raise SystemExit(error)


class ClassicOutbox(Outbox):
    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self._messages: list[dict[str, Any]] = []

    def anchor(self, ids: Sequence[Any]) -> object:
        return list(dict.fromkeys(ids))

    def emit(self, stream: str, task: int | None, anchor: Any, values: list[Any], count: int) -> None:
        width = len(values) // count
        self._messages += [
            _emit_message(stream, task, values[n * width : (n + 1) * width], anchor) for n in range(count)
        ]

    def ask_task_ids(self, stream: str, anchor: Any, row: list[Any]) -> list[int]:
        return self._channel.ask_task_ids(_emit_message(stream, None, row, anchor))

    def ack(self, tup_id: Any) -> None:
        self._messages.append({"command": "ack", "id": tup_id})

    def fail(self, ids: list[Any], error: str | None) -> None:
        if error is not None:
            self._messages.append({"command": "error", "msg": error})
        self._messages += [{"command": "fail", "id": tup_id} for tup_id in ids]

    def has_emits(self) -> bool:
        return bool(self._messages)

    def send(self, last: dict[str, Any] | None = None) -> None:
        if last is not None:
            self._messages.append(last)
        if self._messages:
            self._channel.write(b"".join(map(self._channel.frame, self._messages)))
            self._messages = []


class ClassicBoltDriver(BoltDriver):
    id_types = (str,)

    def __init__(self, bolt: BoltHooks, channel: Channel) -> None:
        super().__init__(bolt, channel, ClassicOutbox)

    def serve(self) -> None:
        with self.running_hooks():
            _stop_if_unprepared(self, self.call(self.initialize))
        if self.bolt._polybolt_defines("finish"):
            self.bolt.log("this host never says that the input has ended, so `finish` will not run", "warn")
        super().serve()

    def handle(self, request: dict[str, Any]) -> None:
        tup = BlankTuple()
        tup.id, tup._origin, tup._row = request["id"], self.origin(request), ()
        if self.bolt.is_heartbeat(tup):
            self.send({"command": "sync"})
            return
        with self.running_hooks():
            if is_tick(tup):
                tup._row = tuple(request["tuple"])
                self._tick(tup)
            else:
                self.input = tup
                error = attempt(self._process, tup, request["tuple"])
                self.conclude([tup.id], error, auto_ack=self.bolt.auto_ack and not self.bolt._polybolt_holds_inputs)

    def _process(self, tup: Tuple, values: list[Any]) -> None:
        # Storm does not check escapes. They are decoded here so that a malformed one fails only its own tuple.
        tup._row = tuple(unescape(values))
        self.process(Batch(tup._origin, [tup.id], tup._row) if self.takes_batches else tup)

    def _tick(self, tup: Tuple) -> None:
        self.tick_id = tup.id
        error = self.call(self.bolt.process_tick, tup)
        self.tick_id = None
        if error is not None:
            self.report(error)
        self.outbox.ack(tup.id)


class ClassicSpoutDriver(SpoutDriver):
    def __init__(self, spout: SpoutHooks, channel: Channel, hooks: list[str]) -> None:
        super().__init__(spout, channel, hooks)
        self._numbers = count(1)
        # This holds the tuples in flight, by the id that was sent to the host. Each value has the spout's own id, the
        # emit message (None if the spout replays the tuple itself), and the number of attempts so far.
        self._pending: dict[str, tuple[Any, dict[str, Any] | None, int]] = {}
        self._has_emitted = False

    def serve(self) -> None:
        _stop_if_unprepared(self, attempt(self.initialize))
        super().serve()

    def handle(self, request: dict[str, Any]) -> None:
        error = attempt(self._perform, request.get("command"), request.get("id"))
        if error is not None:
            self.report(error)
        self.send({"command": "sync"})

    def _perform(self, command: str, wire_id: Any) -> None:
        if command == "next" and not self.is_done():
            self._has_emitted = False
            self.spout.next_tuple()
            self.may_replay &= self._has_emitted
        elif command in ("activate", "deactivate"):
            getattr(self.spout, command)()
        elif command in ("ack", "fail") and wire_id in self._pending:
            own_id, message, tries = self._pending.pop(wire_id)
            if command == "ack":
                if own_id is not None:
                    self.spout.ack(own_id)
            elif message is None:
                self.may_replay = True
                self.spout.fail(own_id)
            elif tries != self.spout.storm_conf.get("polybolt.attempts", _TRIES):
                self.send(self._track(message, own_id, tries + 1))
            else:
                self.report(
                    f"component {self.spout.component_name!r} gave up on {message['tuple']!r:.200} of stream "
                    f"{message['stream']!r} after {tries} tries: to keep such tuples, emit with tup_id and define fail"
                )

    def emit(
        self, values: Values, tup_id: Any, stream: str, task: int | None, need_task_ids: bool, tracked: bool
    ) -> list[int] | None:
        message = _emit_message(stream, task, self.row(values, stream, task))
        if tracked:
            message = self._track(message, tup_id, 1)
        self._has_emitted = True
        if need_task_ids and task is None:
            return self.channel.ask_task_ids(message)
        self.send(message)
        self.channel.check()
        return [task] if need_task_ids and task is not None else None

    def _track(self, message: dict[str, Any], own_id: Any, tries: int) -> dict[str, Any]:
        wire_id = str(next(self._numbers))
        self._pending[wire_id] = own_id, None if self.replays and own_id is not None else message, tries
        return {**message, "id": wire_id}
