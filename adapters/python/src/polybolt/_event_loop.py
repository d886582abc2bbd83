"""Provides the event loop that a component's async hooks share. It is imported only if there are such hooks."""

from __future__ import annotations

import asyncio
import threading

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Awaitable


class EventLoop:
    """An event loop that runs on the caller's thread, and only while a hook is awaited."""

    def __init__(self) -> None:
        self.loop = asyncio.new_event_loop()

    def wait_for(self, call: Awaitable[object]) -> None:
        self.loop.run_until_complete(call)


class BackgroundEventLoop(EventLoop):
    """An event loop that always runs, on its own thread, so that hooks go on while the driver reads from the host."""

    def __init__(self) -> None:
        super().__init__()
        threading.Thread(target=self.loop.run_forever, name="polybolt-loop", daemon=True).start()

    def wait_for(self, call: Awaitable[object]) -> None:
        raised = asyncio.run_coroutine_threadsafe(_catching(call), self.loop).result()
        if raised is not None:
            raise raised


async def _catching(call: Awaitable[object]) -> BaseException | None:
    """Awaits the call, and returns its exception instead of raising it.

    A SystemExit would otherwise stop the loop, and the caller would wait forever.
    """
    try:
        await call
    except BaseException as raised:
        return raised
    return None
