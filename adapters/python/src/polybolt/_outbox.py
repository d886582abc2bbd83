"""Defines the interface through which a bolt's driver sends output under either protocol."""

from __future__ import annotations

from abc import ABC, abstractmethod

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any


class Outbox(ABC):
    """Holds a bolt's emits, acks and fails until they are sent. Only one thread may use an outbox."""

    @abstractmethod
    def anchor(self, ids: Sequence[Any]) -> object:
        """Converts the ids of inputs to the `anchor` argument of `emit`.

        For an emit that has no input, pass None as `anchor` and do not call this method.
        """

    @abstractmethod
    def emit(self, stream: str, task: int | None, anchor: Any, values: list[Any], count: int) -> None:
        """Adds `count` tuples, whose values follow each other in the flat list `values`.

        The outbox may keep the list `values` and append to it, so the caller must not reuse it.
        """

    @abstractmethod
    def ask_task_ids(self, stream: str, anchor: Any, row: list[Any]) -> list[int]: ...

    @abstractmethod
    def ack(self, tup_id: Any) -> None: ...

    @abstractmethod
    def fail(self, ids: list[Any], error: str | None) -> None: ...

    @abstractmethod
    def has_emits(self) -> bool: ...

    @abstractmethod
    def send(self, last: dict[str, Any] | None = None) -> None:
        """Writes the emits, then the acks and fails, then the message `last` if there is one."""
