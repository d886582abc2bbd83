"""What a bolt's driver needs of a protocol."""

from __future__ import annotations

from abc import ABC, abstractmethod

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any


class Outbox(ABC):
    """Gathers a bolt's output in one protocol's form, for one thread."""

    @abstractmethod
    def anchor(self, ids: Sequence[Any]) -> object:
        """The form that `emit` takes for these inputs. None is the anchor of an emit that has no input."""

    @abstractmethod
    def emit(self, stream: str, task: int | None, anchor: Any, values: list[Any], count: int) -> None:
        """It may keep `values`, and add to that list."""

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
        """Writes the emits, then the acks and fails, then `last`."""
