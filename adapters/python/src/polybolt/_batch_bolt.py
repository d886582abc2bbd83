"""Runs a bolt under the batch protocol."""

from __future__ import annotations

import sys
import time
from math import inf

from ._alarm import ProgressAlarm
from ._batch_outbox import BatchOutbox
from ._bolt_driver import BoltDriver
from ._driver import PROGRESS_SECONDS, attempt
from ._reports import describe
from ._state_store import TIMERS, WINDOWS
from ._tuple import Batch, Tuple, cursor_over
from .exceptions import StateError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from ._channel import Channel
    from ._hooks import BoltHooks
    from ._timer_service import TimerService

# The driver sends the gathered emits when they hold this many values. A higher limit would need newly allocated memory
# for each batch. A lower limit would give the host more frames to read.
_SEND_VALUES = 1 << 15


class BatchBoltDriver(BoltDriver):
    batch = True
    id_types = (int,)
    outbox: BatchOutbox

    def __init__(self, bolt: BoltHooks, channel: Channel, offer: dict[str, Any]) -> None:
        super().__init__(bolt, channel, BatchOutbox, offer)
        if self.takes_batches:
            self.features.append("process_many")
        self._has_event_time_feature = self.durable and "event-time" in offer["features"]
        if self._has_event_time_feature:
            self.features.append("event-time")
        self._timezone: str = offer.get("timezone", "UTC")
        # The tuples that the current request has rejected. Each id maps to the reason and the tuple's event time.
        self._rejections: dict[int, tuple[str, float]] = {}
        self._hooks = [hook for hook in ("flush", "finish") if bolt._polybolt_defines(hook)]
        if "finish" not in self._hooks and super().needs_timer_service():
            self._hooks.append("finish")
        self.wall_time = time.time
        self._timer_service: TimerService | None = None
        self._alarm = ProgressAlarm(channel, self._notice_alarm)
        self._may_reuse = hasattr(sys, "getrefcount") and not bolt._polybolt_holds_inputs
        self._unacked = 0
        self._checks_each_call = False

    def traits(self) -> dict[str, Any]:
        return {"role": "bolt", "hooks": self._hooks}

    def initialize(self) -> None:
        super().initialize()
        self._check_saved_timers_and_windows()
        service = self._timer_service
        if service is not None and service.on_event_time:
            service.lateness()
            self.process = self._observing_batches(service) if self.takes_batches else service.observing(self.process)

    def _observing_batches(self, service: TimerService) -> Callable[[Batch], None]:
        """Wraps `process_many` so that it gets, anchors to and settles only the tuples that were not rejected."""
        process_many = self.process

        def observe_and_process(batch: Batch) -> None:
            kept = service.observe_batch(batch)
            self._group = () if kept is None else kept._ids
            if kept is not None:
                process_many(kept)

        return observe_and_process

    def _check_saved_timers_and_windows(self) -> None:
        """Refuses a bolt whose new code would silently drop the timers or windows that its old code saved."""
        name = type(self.bolt).__name__
        if self.store.has_entries(WINDOWS) and not self.bolt._polybolt_has_windows:
            raise StateError(
                f"the saved state has open windows, but {name} is not a WindowBolt: "
                "change the bolt back, or run with --fresh to start over"
            )
        if self.store.has_entries(TIMERS) and not self.bolt._polybolt_defines("on_timer"):
            raise StateError(
                f"the saved state has timers, but {name} does not define on_timer: "
                "define it, even if it does nothing, or run with --fresh to start over"
            )

    def needs_timer_service(self) -> bool:
        """Returns True if the bolt has windows, event time or saved timers.

        A bolt that only defines `on_timer` gets the timer service when it sets its first timer, and is stateless until
        then.
        """
        return super().needs_timer_service() or self.store.has_entries(TIMERS)

    def use_timer_service(self) -> TimerService:
        if not self.durable:
            return super().use_timer_service()
        if self._timer_service is None:
            from ._timer_service import TimerService

            self.use_state()
            reject = self._reject if self._has_event_time_feature else None
            self._timer_service = TimerService(
                self.bolt, self.store, self.wall_time, self.call, self.show_progress, reject, self._timezone
            )
        return self._timer_service

    def _reject(self, tup_id: int, reason: str, event_time: float) -> None:
        self._rejections[tup_id] = reason, event_time
        self.needs_slow_path = True

    def handle(self, request: dict[str, Any]) -> None:
        with self.running_hooks() as answer:
            answer.update(self.sync(self._perform(request.get("command"), request)))
            service = self._timer_service
            if service is not None:
                service.end_request(answer)
                if service.on_event_time and self._has_event_time_feature and "error" not in answer:
                    if request["command"] == "prepare":
                        answer["on_event_time"] = service.traits()
                    elif request["command"] == "watermark":
                        answer["output_watermark"] = service.output_watermark()

    def _perform(self, command: str | None, request: dict[str, Any]) -> str | None:
        service = self._timer_service
        if command == "tuples":
            if service is not None and self._has_event_time_feature:
                service.max_time = request.get("max_time", inf)
            (self._process_many if self.takes_batches else self._process)(request)
            if self._rejections:
                self.outbox.reject(self._rejections)
                self._rejections.clear()
        elif command == "prepare":
            return self.call(self.initialize)
        elif command == "tick":
            return self.call(self.bolt.process_tick, Tuple(None, "__system", "__tick", -1, [request["seconds"]]))
        elif command == "flush":
            return self.call(self.bolt.flush) if "flush" in self._hooks else None
        elif command == "finish":
            return (None if service is None else service.fire_at_end()) or self.call(self.bolt.finish)
        elif command == "checkpoint" and self.durable:
            return attempt(self._checkpoint)
        elif command == "restore" and self.durable:
            return attempt(self.restore, request.get("entries", []))
        elif command == "timers" and service is not None:
            return service.fire_by_wall_clock()
        elif command == "watermark" and service is not None:
            return service.fire_by_watermark(
                request["time"], reset=self._has_event_time_feature and request.get("reset", False)
            )
        return None

    def _checkpoint(self) -> None:
        for message in self.save():
            self.send(message)
        if self._timer_service is not None:
            self._timer_service.saved()

    def restore(self, entries: list[Any]) -> None:
        super().restore(entries)
        if self._timer_service is not None:
            self._timer_service.restored(has_entries=bool(entries))
        elif entries and self.initialized and self.needs_timer_service():
            self.use_timer_service()

    def show_progress(self) -> None:
        if time.monotonic() >= self.channel.last_write + PROGRESS_SECONDS:
            self.outbox.send_progress()

    def batch_of(self, request: dict[str, Any]) -> Batch:
        return Batch(self.origin(request), range(request["id"], request["id"] + request["count"]), request["values"])

    def _process_many(self, request: dict[str, Any]) -> None:
        batch = self.batch_of(request)
        self._group = ids = batch._ids
        error = self.attempt_hook(self.process, batch)
        with self._outcome_lock:
            if self._rejections:
                self.conclude(
                    [each for each in ids if each not in self._rejections], error, auto_ack=self.bolt.auto_ack
                )
            elif error is None and self.bolt.auto_ack and not self.outcomes:
                self.commit_emits()
                self.outbox.ack_range(ids[0], ids[-1] + 1)
            else:
                self.conclude(ids, error, auto_ack=self.bolt.auto_ack)
            self._group = None

    def _process(self, request: dict[str, Any]) -> None:
        batch = self.batch_of(request)
        # The inputs from the id `_unacked` up to the current input have succeeded, but are not acked yet. They are
        # acked later, as one range.
        self._unacked = request["id"]
        self.needs_slow_path = False
        self._alarm.arm()
        try:
            start = self._process_with_cursor(batch) if self._may_reuse else 0
            for index in range(start, len(batch)):
                self.input = tup = batch[index]
                self._end_call(tup.id, attempt(self.process, tup))
        except BaseException:
            # The process is exiting. Ack the inputs that were finished, but not the current one.
            if self.input is not None:
                self.outbox.ack_range(self._unacked, max(self._unacked, self.input.id))
            raise
        end = request["id"] + len(batch)
        self._fail_on_bad_key(end)
        self.outbox.ack_range(self._unacked, end)

    def _fail_on_bad_key(self, end: int) -> bool:
        """Fails the unsettled inputs with ids below `end` if one of them stored a state key that cannot be saved.

        Returns True if it failed them. Call it before those inputs are settled. Because they fail together, the host
        does not count an attempt for any of them. After such a failure, the driver checks the keys after each call of
        `process`, so the retry shows which input stored the key.
        """
        error = attempt(self.check_keys) if self.uses_state else None
        if error is None:
            return False
        self.conclude(range(self._unacked, end), error, auto_ack=False)
        self._unacked = end
        self.check_keys_after_each_call()
        return True

    def check_keys_after_each_call(self) -> None:
        if self._checks_each_call:
            return
        self._checks_each_call = True
        process = self.process

        def process_and_check(tup: Tuple) -> None:
            try:
                process(tup)
            finally:
                self.check_keys()

        self.process = process_and_check

    def _process_with_cursor(self, batch: Batch) -> int:
        """Calls `process` for the inputs of a batch, and returns how many it has processed.

        This loop must be fast, so it reuses one Tuple object, the cursor, for every input. If the bolt keeps a
        reference to the cursor, the cursor cannot be reused and the loop stops early. For an input that only emits to
        the default buffer and returns, the loop calls no Python function except `process`.
        """
        bolt, outbox, default_buffer, width, process = (
            self.bolt,
            self.outbox,
            self.default_buffer,
            self.buffer_width,
            self.process,
        )
        self.input = tup = cursor_over(batch)
        last_id, steps, references = tup._last_id, tup._steps, sys.getrefcount
        steps_left: Callable[[], int] = steps.__length_hint__
        unshared = references(tup)
        for tup._step in steps:
            try:
                process(tup)
            except Exception as error:
                self._end_call(tup.id, describe(error))
            else:
                if self.needs_slow_path or not bolt.auto_ack:
                    self._end_call(tup.id, None)
                elif default_buffer:
                    values, anchors, counts = outbox.default_emit or outbox.open_default_emit(width)
                    values += default_buffer
                    anchors.append(last_id - steps_left() if bolt.auto_anchor else [])
                    counts.append(len(default_buffer) // width)
                    default_buffer.clear()
                    if len(values) >= _SEND_VALUES:
                        self._alarm.ring()
            if references(tup) != unshared:
                self._may_reuse = False
                break
        return len(batch) - steps_left()

    def _end_call(self, tup_id: int, error: str | None) -> None:
        self.needs_slow_path = False
        is_rejected = tup_id in self._rejections
        if is_rejected and error is None:
            if self.default_buffer or self.staged or self.outcomes:
                self._drop_output_for(tup_id)
            if tup_id == self._unacked and not self._alarm.rang:
                # No earlier input is waiting for its ack, so just skip this id. That keeps a long series of rejected
                # tuples cheap.
                self._unacked += 1
                return
        auto_ack = self.bolt.auto_ack and not self.bolt._polybolt_holds_inputs
        settles_alone = is_rejected or error is not None or not auto_ack or self.outcomes
        # Another thread may set `rang` at any moment. Reading it once makes both uses below agree.
        reports_progress = self._alarm.rang
        has_failed = (settles_alone or reports_progress) and self._fail_on_bad_key(tup_id + 1)
        if is_rejected and (has_failed or error is not None):
            # Report this tuple as failed and not as rejected, because only a failure makes the host roll the state
            # back.
            del self._rejections[tup_id]
            is_rejected = False
        if settles_alone and not has_failed:
            self.outbox.ack_range(self._unacked, tup_id)
            self._unacked = tup_id + 1
            if not is_rejected:
                self.conclude([tup_id], error, auto_ack=auto_ack)
        elif self.default_buffer or self.staged:
            self.commit_emits(tup_id if self.bolt.auto_anchor else [])
        if reports_progress:
            self.outbox.ack_range(self._unacked, tup_id + 1)
            self._unacked = tup_id + 1
            self.outbox.send_progress()
            self._alarm.arm()

    def _drop_output_for(self, rejected_id: int) -> None:
        """Drops what a hook emitted for a rejected tuple, and any ack or fail that would settle the tuple twice."""
        with self._outcome_lock:
            self._take_outcomes([rejected_id])
            self._release_outcomes(lost_emits=self._drop_emits())

    def _notice_alarm(self) -> None:
        self.needs_slow_path = True
