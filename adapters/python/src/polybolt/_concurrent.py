"""Runs several `process` calls of a bolt at once: on threads, or on one event loop if `process` is async."""

from __future__ import annotations

import threading
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cached_property
from queue import SimpleQueue

from ._batch_bolt import BatchBoltDriver
from ._batch_outbox import BatchOutbox
from ._bolt_driver import BoltDriver
from ._driver import is_async
from ._reports import describe
from ._session import exit_now
from .exceptions import StormWentAwayError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from asyncio import Task
    from collections.abc import Iterable, Iterator, Sequence
    from typing import Any, NoReturn

    from ._channel import Channel
    from ._event_loop import EventLoop
    from ._hooks import BoltHooks
    from ._outbox import Outbox
    from ._tuple import Tuple
    from ._values import Values

_current: ContextVar[_Call | None] = ContextVar("polybolt_call", default=None)


class _Call(BoltDriver):
    """Drives the `process` call of one input, so that its output is staged separately from that of other calls."""

    batch = True
    id_types = (int,)

    def __init__(self, parent: ConcurrentBoltDriver, tup: Tuple) -> None:
        super().__init__(parent.bolt, parent.channel, BatchOutbox)
        self.input = tup
        self._parent = parent
        self._outcome_lock = parent._outcome_lock
        self._has_held, self._warned_of_repeat = parent._has_held, parent._warned_of_repeat

    def in_hook(self) -> bool:
        return self.owner is not None

    def _send_outcome(self, outbox: Outbox, tup_id: Any, ack: bool) -> None:
        self._parent._send_outcome(outbox, tup_id, ack)


class ConcurrentBoltDriver(BatchBoltDriver):
    def __init__(self, bolt: BoltHooks, channel: Channel, offer: dict[str, Any]) -> None:
        super().__init__(bolt, channel, offer)
        self.features.append("concurrency")
        self.buffer_width, self.has_one_field = -1, False
        self._limit: int = offer["concurrency"]
        self._running: dict[int, _Call] = {}
        self._call_ended = threading.Condition()
        self._work: SimpleQueue[tuple[_Call, Tuple]] = SimpleQueue()
        self._threads = 0

    def traits(self) -> dict[str, Any]:
        return {**super().traits(), "hooks": list(dict.fromkeys(["flush", *self._hooks]))}

    def use_state(self) -> NoReturn:
        self._refuse("`state`, timers or windows")

    def _refuse(self, what: str) -> NoReturn:
        raise RuntimeError(
            f"component {self.bolt.component_name!r} cannot combine `concurrency` with {what}: "
            "remove `concurrency`, or move the slow calls to a bolt of their own"
        )

    def initialize(self) -> None:
        if self.takes_batches or self.bolt._polybolt_holds_inputs:
            self._refuse("`process_many`" if self.takes_batches else "a BatchingBolt")
        super().initialize()

    @cached_property
    def event_loop(self) -> EventLoop:
        from ._event_loop import BackgroundEventLoop

        return BackgroundEventLoop()

    def choose_process(self) -> None:
        self._loop = self.event_loop.loop if is_async(self.bolt.process) else None
        # The event loop has only weak references to its tasks, so this set keeps them alive.
        self._tasks: set[Task[None]] = set()

    def serve(self) -> None:
        try:
            super().serve()
        except StormWentAwayError:
            self._wait_for_calls(0)
            raise

    def handle(self, request: dict[str, Any]) -> None:
        command = request.get("command")
        if command == "tuples":
            for tup in self.batch_of(request):
                self._wait_for_calls(self._limit - 1)
                self._start(tup)
            self.send(self.sync(None))
            return
        if command != "heartbeat":
            self._wait_for_calls(0)
        super().handle(request)

    def emit(
        self, values: Values, stream: str, anchors: Iterable[Any] | None, task: int | None, need_task_ids: bool
    ) -> list[int] | None:
        return BoltDriver.emit(_current.get() or self, values, stream, anchors, task, need_task_ids)

    def emit_columns(self, columns: Sequence[Any], stream: str, task: int | None) -> None:
        BoltDriver.emit_columns(_current.get() or self, columns, stream, task)

    def settle(self, tup: object, *, ack: bool) -> None:
        BoltDriver.settle(_current.get() or self, tup, ack=ack)

    def _send_outcome(self, outbox: Outbox, tup_id: Any, ack: bool) -> None:
        call = self._running.get(tup_id)
        if call is None or call.input is None:
            super()._send_outcome(outbox, tup_id, ack)
        else:
            # The `process` call for `tup_id` is still running. Hand the ack or fail to that call, so that the call's
            # emits are sent first.
            outbox.send()
            call.outcomes.append((tup_id, ack))

    def _wait_for_calls(self, most: int) -> None:
        with self._call_ended:
            self._call_ended.wait_for(lambda: len(self._running) <= most)

    def _start(self, tup: Tuple) -> None:
        call = self._running[tup.id] = _Call(self, tup)
        if self._loop is not None:
            self._loop.call_soon_threadsafe(self._start_task, self._loop, call, tup)
            return
        if self._threads < len(self._running):
            self._threads += 1
            threading.Thread(target=self._work_on_calls, name="polybolt-call", daemon=True).start()
        self._work.put((call, tup))

    def _work_on_calls(self) -> None:
        while True:
            call, tup = self._work.get()
            with self._calling(call, tup):
                self.bolt.process(tup)

    def _start_task(self, loop: Any, call: _Call, tup: Tuple) -> None:
        task = loop.create_task(self._await_call(call, tup))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def _await_call(self, call: _Call, tup: Tuple) -> None:
        process: Any = self.bolt.process
        with self._calling(call, tup):
            await process(tup)

    @contextmanager
    def _calling(self, call: _Call, tup: Tuple) -> Iterator[None]:
        _current.set(call)
        with call.running_hooks():
            error = None
            try:
                yield
            except SystemExit as request:
                # `sys.exit` would end only this thread, but the bolt means to end the process.
                exit_now(request.code)
            except BaseException as raised:
                error = describe(raised)
            with self._outcome_lock:
                call.conclude([tup.id], error, auto_ack=self.bolt.auto_ack)
                call.outbox.send()
                call.input = None
                self._has_held |= call._has_held
                self._warned_of_repeat |= call._warned_of_repeat
        with self._call_ended:
            del self._running[tup.id]
            self._call_ended.notify()
