"""Defines the base classes for spouts, the components that bring tuples in from outside."""

from __future__ import annotations

from collections import Counter
from functools import cached_property

from ._driver import DETACHED, defines
from ._values import SCALARS, unescape
from .component import Component

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from contextlib import AbstractContextManager
    from typing import Any

    from ._channel import Channel
    from ._spout_driver import SpoutDriver
    from ._values import Values

__all__ = ["ReliableSpout", "Spout"]


class Spout(Component):
    """To write a spout, extend this class, define `next_tuple`, and call `run`.

    class Greetings(Spout):
        def next_tuple(self):
            self.emit(["hello"])
            self.done()

    Greetings().run()
    """

    _polybolt: SpoutDriver

    def next_tuple(self) -> None:
        """Hook: emits any number of tuples. It may block only inside `waiting`."""
        raise NotImplementedError(f"{type(self).__name__} must define next_tuple(self)")

    def ack(self, tup_id: Any) -> None:
        """Hook: runs when the tuple that was emitted with this id is finished and needs no replay."""

    def fail(self, tup_id: Any) -> None:
        """Hook: runs when the tuple that was emitted with this id has failed.

        If a spout defines this hook, the host does not replay such tuples, and the spout has to emit them again.
        """

    def activate(self) -> None:
        """Hook: runs before the host starts to ask for tuples."""

    def deactivate(self) -> None:
        """Hook: runs after the host has stopped asking for tuples."""

    def emit(
        self,
        tup: Values,
        tup_id: Any = None,
        stream: str | None = None,
        direct_task: int | None = None,
        need_task_ids: bool = False,
        tracked: bool = True,
    ) -> list[int] | None:
        """Emits a tuple, given as a list with one value per field or as a dict by field name.

        `tup_id` can be any object, and is later passed to `ack` or `fail`. If `need_task_ids` is set, the method
        returns the receiving tasks, which costs a round trip to the host.
        """
        driver = self._polybolt
        if (
            stream is None
            and direct_task is None
            and not need_task_ids
            and tracked
            and (tup_id is None or not driver.hears_outcomes)
            and driver.ownership._is_owned()
            and len(driver.default_buffer) < driver.buffer_limit
        ):
            if type(tup) is list and driver.has_one_field:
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
        return driver.emit(tup, tup_id, "default" if stream is None else stream, direct_task, need_task_ids, tracked)

    def done(self) -> None:
        """Says that there are no more tuples. `next_tuple` is then called again only if the `fail` hook runs."""
        self._polybolt.said_done = True

    def waiting(self) -> AbstractContextManager[None]:
        """Returns a context manager in which the spout may wait on its source for any length of time.

        When the host needs the spout to answer, as on Ctrl-C, `WaitAbandoned` is raised inside the block and ends the
        hook.
        """
        if self._polybolt is DETACHED:
            from contextlib import nullcontext

            return nullcontext()
        return self._polybolt.waiting()

    def _polybolt_driver(self, channel: Channel, offer: dict[str, Any] | None) -> SpoutDriver:
        hooks = [hook for hook in ("ack", "fail") if defines(self, Spout, hook)]
        if offer is not None:
            from ._batch_spout import BatchSpoutDriver

            return BatchSpoutDriver(self, channel, hooks, offer)
        from ._classic import ClassicSpoutDriver

        return ClassicSpoutDriver(self, channel, hooks)


class ReliableSpout(Spout):
    """Keeps each tuple until it is acked, and emits a failed one again up to `max_fails` times."""

    max_fails = 3

    @cached_property
    def unacked_tuples(self) -> dict[Any, tuple[Sequence[Any], str | None, int | None, bool]]:
        """Maps the id of each tuple in flight to the values, stream, direct task and `need_task_ids` of its emit."""
        return {}

    @cached_property
    def failed_tuples(self) -> Counter[Any]:
        """Counts how often each tuple has been replayed, by its id."""
        return Counter()

    def emit(
        self,
        tup: Values,
        tup_id: Any = None,
        stream: str | None = None,
        direct_task: int | None = None,
        need_task_ids: bool = False,
        tracked: bool = True,
    ) -> list[int] | None:
        if tracked:
            if tup_id is None:
                raise ValueError(f"{type(self).__name__} is a ReliableSpout, so each emit needs a tup_id")
            # `row` checks the values before they are kept, so an emit that raises adds nothing to `unacked_tuples`.
            kept = unescape(self._polybolt.row(tup, "default" if stream is None else stream, direct_task))
            self.unacked_tuples[tup_id] = kept, stream, direct_task, need_task_ids
        return super().emit(tup, tup_id, stream, direct_task, need_task_ids, tracked)

    def ack(self, tup_id: Any) -> None:
        self.unacked_tuples.pop(tup_id, None)
        self.failed_tuples.pop(tup_id, None)

    def fail(self, tup_id: Any) -> None:
        if tup_id not in self.unacked_tuples:
            self.log(f"cannot replay tuple {tup_id!r}, since another with the same id has been acked", "error")
            return
        values, stream, direct_task, need_task_ids = self.unacked_tuples[tup_id]
        if self.failed_tuples[tup_id] < self.max_fails:
            self.failed_tuples[tup_id] += 1
            self.emit(values, tup_id=tup_id, stream=stream, direct_task=direct_task, need_task_ids=need_task_ids)
        else:
            self._polybolt.report(f"gave up on tuple {tup_id!r}, {values!r:.200}, after {self.max_fails} replays")
            self.ack(tup_id)
