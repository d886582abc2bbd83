"""Runs a bolt's hooks, and applies the rules of anchoring and acking that both protocols share.

A hook's emits, acks and fails are staged (kept back) until the hook ends, so that they can be dropped if the hook
raises.
"""

from __future__ import annotations

import threading
from threading import get_ident
from time import monotonic

from ._driver import PROGRESS_SECONDS, Driver, is_async
from ._tuple import Origin, Tuple, is_tick

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Sequence
    from typing import Any

    from ._channel import Channel
    from ._hooks import BoltHooks
    from ._outbox import Outbox
    from ._timer_service import TimerService
    from ._values import Values

# As an anchor, this placeholder means "anchor to the input of the running hook". `commit_emits` replaces it with the
# real anchor.
_INPUT = object()


class _HookScope:
    """Implements `BoltDriver.running_hooks`.

    It is used for every request. It is a class because `@contextmanager` would make a request about a tenth slower.
    """

    __slots__ = ("_driver", "_last")

    def __init__(self, driver: BoltDriver) -> None:
        self._driver = driver
        self._last: dict[str, Any] = {}

    def __enter__(self) -> dict[str, Any]:
        self._driver.hook_lock.acquire()
        self._driver.own()
        return self._last

    def __exit__(self, *_: object) -> None:
        try:
            self._driver.end_hooks(self._last or None)
        finally:
            self._driver.hook_lock.release()


class BoltDriver(Driver):
    __slots__ = ("needs_slow_path",)

    id_types: tuple[type, ...]

    # This function handles the input. It is the bolt's `process` or `process_many`, possibly inside a wrapper.
    process: Callable[[Any], object]

    def __init__(
        self,
        bolt: BoltHooks,
        channel: Channel,
        new_outbox: Callable[[Channel], Outbox],
        offer: dict[str, Any] | None = None,
    ) -> None:
        super().__init__(bolt, channel, offer)
        self.takes_batches = bolt._polybolt_defines("process_many")
        self.bolt = bolt
        self.outbox = new_outbox(channel)
        self._new_outbox = new_outbox
        self._origins: dict[tuple[str, str, int], Origin] = {}
        # The next three attributes say what the running hook was called for. `input` is one tuple, `_group` has the ids
        # of several tuples, and `tick_id` is the id of a tick under the classic protocol.
        self.input: Tuple | None = None
        self._group: Sequence[Any] | None = None
        self.tick_id: Any = None
        # `staged` holds the running hook's emits that came before those in the default buffer. `outcomes` holds the
        # hook's own calls of `ack` (True) and `fail` (False).
        self.staged: list[tuple[str, int | None, object, list[Any], int]] = []
        self.outcomes: list[tuple[Any, bool]] = []
        self._outcome_lock = threading.RLock()
        # This is set when `staged` or `outcomes` grows, so that the loop over a batch's inputs has to test only one
        # flag.
        self.needs_slow_path = False
        # This becomes True the first time that a hook ends and leaves its input unsettled. Until then, if `auto_ack` is
        # on, the driver ignores the bolt's own calls of `ack`, because they could only repeat an automatic ack.
        self._has_held = False
        self._warned_of_repeat = False

    def initialize(self) -> None:
        bolt = self.bolt
        super().initialize()
        if self.takes_batches and bolt._polybolt_defines("process"):
            raise TypeError(f"{type(bolt).__name__} has both process and process_many: keep one")
        has_inputs = bool(bolt.context.get("source->stream->fields"))
        if has_inputs and not self.takes_batches and not bolt._polybolt_defines("process"):
            raise TypeError(f"{type(bolt).__name__} has inputs, so it must define process(self, tup) or process_many")
        self.choose_process()
        if self.needs_timer_service():
            self.use_timer_service()
            bolt._polybolt_start_windows()

    def needs_timer_service(self) -> bool:
        return self.bolt._polybolt_has_windows or self.bolt._polybolt_defines("event_time")

    def use_timer_service(self) -> TimerService:
        raise RuntimeError(
            f"component {self.bolt.component_name!r} uses timers or windows, which this host does not have: "
            "run it with `polybolt run`"
        )

    def choose_process(self) -> None:
        hook: Any = self.bolt.process_many if self.takes_batches else self.bolt.process
        self.process = hook
        if is_async(hook):
            wait_for = self.event_loop.wait_for
            self.process = lambda tup: wait_for(hook(tup))

    def in_hook(self) -> bool:
        return get_ident() == self.owner

    def origin(self, message: dict[str, Any]) -> Origin:
        component, stream, _ = key = message["comp"], message["stream"], message["task"]
        if key not in self._origins:
            fields = self.bolt.context.get("source->stream->fields", {}).get(component, {}).get(stream, ())
            self._origins[key] = Origin(*key, fields)
        return self._origins[key]

    def running_hooks(self) -> _HookScope:
        """Returns a context manager that makes this thread the one that runs hooks.

        The `with` block gets an empty dict. If the block fills it, the dict is sent as a message after all other
        output.
        """
        return _HookScope(self)

    def end_hooks(self, last: dict[str, Any] | None) -> None:
        # If a hook exits the process, its output is still staged. Drop it, because the hook did not finish.
        with self._outcome_lock:
            self.disown()
            self.input = None
            lost_emits = self._drop_emits()
            if self.outcomes:
                self._release_outcomes(lost_emits=lost_emits)
            self.outbox.send(last)

    def emit(
        self, values: Values, stream: str, anchors: Iterable[Any] | None, task: int | None, need_task_ids: bool
    ) -> list[int] | None:
        row = self.row(values, stream, task)
        in_hook = self.in_hook()
        is_plain = stream == "default" and anchors is None and task is None and not need_task_ids
        if is_plain and in_hook and self.buffer_width > 0:
            self.default_buffer += row
            return None
        anchor = _INPUT if anchors is None else self._anchor_to(anchors)
        if anchor is _INPUT and not in_hook:
            anchor = None
        if need_task_ids and task is None:
            if in_hook:
                self.commit_emits()
                self.outbox.send()
            return self.outbox.ask_task_ids(stream, self._input_anchor() if anchor is _INPUT else anchor, row)
        self._add_emits(stream, task, anchor, row, 1)
        return [task] if need_task_ids and task is not None else None

    def emit_columns(self, columns: Sequence[Any], stream: str, task: int | None) -> None:
        values = self.rows(columns, stream, task)
        if values:
            self._add_emits(stream, task, _INPUT if self.in_hook() else None, values, len(values) // len(columns))

    def _add_emits(self, stream: str, task: int | None, anchor: object, values: list[Any], count: int) -> None:
        if self.in_hook():
            if self.default_buffer:
                self._stage_default_buffer()
            self.staged.append((stream, task, anchor, values, count))
            self.needs_slow_path = True
        else:
            outbox = self._new_outbox(self.channel)
            outbox.emit(stream, task, anchor, values, count)
            outbox.send()

    def settle(self, tup: object, *, ack: bool) -> None:
        tup_id = self._id_of(tup)
        if tup_id is None:
            return
        if self.in_hook():
            self.outcomes.append((tup_id, ack))
            self.needs_slow_path = True
            return
        with self._outcome_lock:
            # Another thread is settling this input. While a hook runs, that thread's ack or fail may have to wait. It
            # must not reach the host before emits that are anchored to the input, and it must not race with the
            # automatic ack.
            current = self.input
            is_current = current is not None and current.id == tup_id
            behind = is_current or self._group or self.default_buffer or self.staged or self.outbox.has_emits()
            if behind and self.owner is not None:
                self.outcomes.append((tup_id, ack))
                self.needs_slow_path = True
            else:
                outbox = self._new_outbox(self.channel)
                self._send_outcome(outbox, tup_id, ack)
                outbox.send()

    def call(self, hook: Callable[..., object], *arguments: object) -> str | None:
        """Runs a hook that has no input, and returns the traceback if it raised."""
        error = self.attempt_hook(hook, *arguments)
        self.conclude([], error, auto_ack=False)
        return error

    def call_for_group(self, tups: list[Tuple], hook: Callable[..., object], *arguments: object) -> None:
        """Runs a hook on behalf of several held inputs, which succeed or fail together."""
        if get_ident() != self.owner:
            with self.running_hooks():
                self.call_for_group(tups, hook, *arguments)
            return
        self.commit_emits()
        self._release_outcomes(lost_emits=False)
        outer = self._group
        self._group = ids = [tup.id for tup in tups]
        self.conclude(ids, self.attempt_hook(hook, *arguments), auto_ack=self.bolt.auto_ack)
        self._group = outer
        if monotonic() >= self.channel.last_write + PROGRESS_SECONDS:
            self.outbox.send()

    def conclude(self, inputs: Sequence[Any], error: str | None, *, auto_ack: bool) -> None:
        """Ends a hook's call: keeps or drops its emits, and settles its inputs."""
        lost_emits = error is not None and self._drop_emits()
        if self.default_buffer or self.staged:
            self.commit_emits()
        with self._outcome_lock:
            by_hand = self._take_outcomes(inputs) if self.outcomes else {}
            failed = []
            for tup_id in inputs:
                outcome = by_hand.get(tup_id)
                if error is None and (auto_ack if outcome is None else outcome):
                    self.outbox.ack(tup_id)
                elif outcome is not None or (error is not None and self.bolt.auto_fail):
                    failed.append(tup_id)
                else:
                    self._has_held = True
            if failed:
                self.outbox.fail(failed, error)
            elif inputs and error is not None:
                self.report(error)
            if self.outcomes:
                self._release_outcomes(lost_emits=lost_emits)

    def _take_outcomes(self, inputs: Sequence[Any]) -> dict[Any, bool]:
        """Removes and returns the bolt's own acks (True) and fails (False) of these inputs, by input id.

        If the bolt settled an input more than once, only the first time counts.
        """
        if len(self.outcomes) == 1 and self.outcomes[0][0] in inputs:
            return dict([self.outcomes.pop()])
        wanted = set(inputs)
        taken = {tup_id: ack for tup_id, ack in reversed(self.outcomes) if tup_id in wanted}
        others = [outcome for outcome in self.outcomes if outcome[0] not in wanted]
        if len(taken) + len(others) < len(self.outcomes) and not self.bolt.auto_ack and not self._warned_of_repeat:
            self._warned_of_repeat = True
            self.bolt.log("acked or failed a tuple twice; only the first counts, so settle each once", "warn")
        self.outcomes[:] = others
        return taken

    def _release_outcomes(self, *, lost_emits: bool) -> None:
        with self._outcome_lock:
            for tup_id, ack in self.outcomes:
                # If the hook's emits were dropped, its acks become fails. The emits may have been the only result of a
                # held input, so that input has to be retried.
                if self._acks_count() or not ack:
                    self._send_outcome(self.outbox, tup_id, ack and not lost_emits)
            self.outcomes.clear()

    def _send_outcome(self, outbox: Outbox, tup_id: Any, ack: bool) -> None:
        if not ack:
            outbox.fail([tup_id], None)
        elif self._acks_count():
            outbox.ack(tup_id)

    def _acks_count(self) -> bool:
        return self._has_held or not self.bolt.auto_ack

    def _stage_default_buffer(self) -> None:
        self.staged.append(
            ("default", None, _INPUT, self.default_buffer.copy(), len(self.default_buffer) // self.buffer_width)
        )
        self.default_buffer.clear()

    def commit_emits(self, input_anchor: object = None) -> None:
        if self.default_buffer:
            self._stage_default_buffer()
        if input_anchor is None:
            input_anchor = self._input_anchor()
        for stream, task, anchor, values, count in self.staged:
            self.outbox.emit(stream, task, input_anchor if anchor is _INPUT else anchor, values, count)
        self.staged.clear()

    def _drop_emits(self) -> bool:
        had_any = bool(self.default_buffer or self.staged)
        self.default_buffer.clear()
        self.staged.clear()
        return had_any

    def _input_anchor(self) -> object:
        single = self.tick_id if self.input is None else self.input.id
        if not self._group and single is None:
            return None
        return self.outbox.anchor((self._group or [single]) if self.bolt.auto_anchor else [])

    def _anchor_to(self, anchors: Iterable[Any]) -> object:
        given = [anchors] if isinstance(anchors, (Tuple, str, int)) else list(anchors)
        ids = [tup_id for tup_id in map(self._id_of, given) if tup_id is not None]
        # `_id_of` gives no id for a tick, so `ids` is empty if all the anchors are ticks. Such an emit is treated as if
        # `process_tick` had made it without `anchors`.
        if given and not ids:
            return None if self.tick_id is None else _INPUT
        return self.outbox.anchor(ids)

    def _id_of(self, tup: object) -> Any:
        """Returns an input's id. Returns None for a tick, because only the adapter settles ticks."""
        if isinstance(tup, Tuple):
            return None if is_tick(tup) else tup.id
        if tup is None or tup == self.tick_id:
            return None
        if type(tup) not in self.id_types:
            raise TypeError(f"component {self.bolt.component_name!r} gave {tup!r:.80} in place of a Tuple or its id")
        return tup
