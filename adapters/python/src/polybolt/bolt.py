"""Defines the base classes for bolts, the components that process tuples."""

from __future__ import annotations

import threading
import time
from collections import defaultdict
from functools import cached_property

from ._driver import DETACHED, defines
from ._session import exit_now
from ._tuple import Batch, Tuple, is_tick
from ._values import SCALARS
from .component import Component
from .exceptions import StormWentAwayError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

    from ._bolt_driver import BoltDriver
    from ._channel import Channel
    from ._values import Values

__all__ = ["BatchingBolt", "Bolt", "TicklessBatchingBolt", "Tuple"]


class Bolt(Component):
    """To write a bolt, extend this class, define `process`, and call `run`.

    class Split(Bolt):
        def process(self, tup):
            for word in tup["line"].split():
                self.emit([word])

    Split().run()
    """

    auto_anchor = True
    """If this is True, the emits of `process` are anchored to its input."""
    auto_ack = True
    """If this is True, the input is acked when `process` returns."""
    auto_fail = True
    """If this is True, the input fails when `process` raises."""
    lateness: Any = 0
    """For a bolt with `event_time`, this is how many seconds out of order the inputs may arrive."""

    _polybolt: BoltDriver
    _polybolt_has_windows = False
    _polybolt_holds_inputs = False

    def process(self, tup: Tuple) -> Any:
        """Hook: handles one input. If it raises, its emits are dropped and the input fails. It may be async."""
        raise NotImplementedError(f"{type(self).__name__} must define process(self, tup)")

    def process_many(self, batch: Batch) -> None:
        """Hook: handles a batch of inputs, in place of `process`.

        Its emits are anchored to the whole batch. The inputs are acked together when it returns, and fail together if
        it raises.
        """
        raise NotImplementedError

    def event_time(self, tup: Tuple) -> Any:
        """Hook: returns an input's time, as Unix seconds, ISO 8601 text, a datetime or a date.

        If a bolt defines it, timers and windows follow this time and not the wall clock.
        """
        raise NotImplementedError

    def on_timer(self, key: Any, time: float) -> None:
        """Hook: runs when the timer of `key` is due. `time` is the time that the timer was set for."""

    def process_tick(self, tup: Tuple) -> None:
        """Hook: runs on each tick. `tup.values[0]` is the interval in seconds."""

    def flush(self) -> None:
        """Hook: runs when the host needs the bolt to ack or fail all the inputs that it holds."""

    def finish(self) -> None:
        """Hook: runs when the input has ended."""

    def emit(
        self,
        tup: Values,
        stream: str | None = None,
        anchors: Iterable[Any] | None = None,
        direct_task: int | None = None,
        need_task_ids: bool = False,
    ) -> list[int] | None:
        """Emits a tuple, given as a list with one value per field or as a dict by field name.

        `anchors` holds Tuples or their ids, and `[]` makes the new tuple untracked. If `need_task_ids` is set, the
        method returns the receiving tasks, which costs a round trip to the host.
        """
        driver = self._polybolt
        if (
            stream is None
            and anchors is None
            and direct_task is None
            and not need_task_ids
            and driver.ownership._is_owned()
        ):
            if type(tup) is list and driver.has_one_field:
                # Unpacking the list is faster than checking its length and then reading the item.
                try:
                    [value] = tup
                except ValueError:
                    pass
                else:
                    if type(value) is str:
                        driver.default_buffer.append(value)
                        return None
            if (type(tup) is list or isinstance(tup, tuple)) and len(tup) == driver.buffer_width:
                for value in tup:
                    if type(value) not in SCALARS:
                        break
                else:
                    driver.default_buffer += tup
                    return None
        return driver.emit(tup, "default" if stream is None else stream, anchors, direct_task, need_task_ids)

    def emit_columns(self, *columns: Iterable[Any], stream: str = "default", direct_task: int | None = None) -> None:
        """Emits many tuples, given as one column of values per field."""
        self._polybolt.emit_columns(columns, stream, direct_task)

    def set_timer(self, key: Any, *, at: Any = None, after: Any = None) -> None:
        """Makes `on_timer` run at a time, or after some seconds. A key has one timer, so setting it again moves it."""
        self._polybolt.use_timer_service().set_timer(key, at, after)

    def cancel_timer(self, key: Any) -> None:
        self._polybolt.use_timer_service().cancel_timer(key)

    def ack(self, tup: Tuple | int | str) -> None:
        """Acks an input, given as a Tuple or its id, to say that the bolt has finished with it."""
        self._polybolt.settle(tup, ack=True)

    def fail(self, tup: Tuple | int | str) -> None:
        """Fails an input, given as a Tuple or its id, so that its root is replayed."""
        self._polybolt.settle(tup, ack=False)

    @staticmethod
    def is_tick(tup: Tuple) -> bool:
        return is_tick(tup)

    def _polybolt_initialize(self) -> None:
        super()._polybolt_initialize()
        # Copy `auto_ack` to the instance. The driver reads it after every tuple, and an instance attribute is faster to
        # read than a class attribute.
        if isinstance(type(self).auto_ack, bool):
            self.auto_ack = self.auto_ack

    def _polybolt_start_windows(self) -> None:
        """Lets a WindowBolt set up its windows. It runs after `initialize`, once the timer service exists."""

    def _polybolt_defines(self, hook: str) -> bool:
        return defines(self, Bolt, hook)

    def _polybolt_driver(self, channel: Channel, offer: dict[str, Any] | None) -> BoltDriver:
        if offer is None:
            from ._classic import ClassicBoltDriver

            return ClassicBoltDriver(self, channel)
        if offer.get("concurrency", 1) > 1:
            from ._concurrent import ConcurrentBoltDriver

            return ConcurrentBoltDriver(self, channel, offer)
        from ._batch_bolt import BatchBoltDriver

        return BatchBoltDriver(self, channel, offer)


class BatchingBolt(Bolt):
    """Holds its inputs in groups, and gives each group to `process_batch` on a tick or when the host flushes."""

    ticks_between_batches = 1
    """The number of ticks to skip before the groups are processed. As in pystorm, 1 means every second tick."""

    _polybolt_holds_inputs = True
    _polybolt_ticks = 0

    @cached_property
    def _batches(self) -> defaultdict[Any, list[Tuple]]:
        return defaultdict(list)

    def group_key(self, tup: Tuple) -> Any:
        """Hook: returns the hashable key of an input's group. By default all inputs are in one group."""
        return None

    def process_batch(self, key: Any, tups: list[Tuple]) -> None:
        """Hook: handles one group. Its emits are anchored to the whole group, which is acked or failed as one."""
        raise NotImplementedError(f"{type(self).__name__} must define process_batch(self, key, tups)")

    def process(self, tup: Tuple) -> None:
        self._batches[self.group_key(tup)].append(tup)

    def process_tick(self, tup: Tuple) -> None:
        self._polybolt_ticks += 1
        if self._polybolt_ticks > self.ticks_between_batches and self._batches:
            self._polybolt_ticks = 0
            self.process_batches()

    def flush(self) -> None:
        self.process_batches()

    def process_batches(self) -> None:
        """Processes every group now."""
        for key in list(self._batches):
            tups = self._batches.pop(key)
            if self._polybolt is DETACHED:
                self.process_batch(key, tups)
            else:
                self._polybolt.call_for_group(tups, self.process_batch, key, tups)


class TicklessBatchingBolt(BatchingBolt):
    """A BatchingBolt that needs no ticks: a thread processes the groups, never while another hook runs."""

    secs_between_batches: float = 2

    def process_tick(self, tup: Tuple) -> None:
        """Ignores ticks."""

    def _polybolt_initialize(self) -> None:
        super()._polybolt_initialize()
        threading.Thread(target=self._polybolt_keep_time, daemon=True).start()

    def _polybolt_keep_time(self) -> None:
        driver = self._polybolt
        try:
            while True:
                time.sleep(self.secs_between_batches)
                with driver.running_hooks():
                    error = driver.call(self.process_batches)
                if error is not None:
                    driver.report(error)
        except StormWentAwayError:
            pass
        except SystemExit as request:
            # `sys.exit` would end only this thread. The bolt would go on, but never process its groups on time again.
            exit_now(request.code)
