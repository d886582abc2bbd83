"""Defines the part of a spout's driver that both protocols share."""

from __future__ import annotations

from contextlib import nullcontext

from ._driver import Driver

TYPE_CHECKING = False
if TYPE_CHECKING:
    from contextlib import AbstractContextManager
    from typing import Any

    from ._channel import Channel
    from ._hooks import SpoutHooks
    from ._values import Values


class SpoutDriver(Driver):
    def __init__(
        self, spout: SpoutHooks, channel: Channel, hooks: list[str], offer: dict[str, Any] | None = None
    ) -> None:
        super().__init__(spout, channel, offer)
        self.spout = spout
        self.hears_outcomes = bool(hooks)
        self.replays = "fail" in hooks
        self.said_done = False
        # This is set when the spout is told of a failed tuple, which it may want to emit again. Even after `done`, the
        # driver then calls `next_tuple` until a call emits nothing.
        self.may_replay = False
        # When the default buffer holds this many values, `Spout.emit` calls the driver, which can then send them.
        self.buffer_limit = 0

    def is_done(self) -> bool:
        return self.said_done and not self.may_replay

    def emit(
        self, values: Values, tup_id: Any, stream: str, task: int | None, need_task_ids: bool, tracked: bool
    ) -> list[int] | None:
        raise NotImplementedError

    def waiting(self) -> AbstractContextManager[None]:
        return nullcontext()
