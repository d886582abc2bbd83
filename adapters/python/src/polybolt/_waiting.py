"""Implements a spout's `waiting` block. The host interrupts the block by sending SIGTERM."""

from __future__ import annotations

import signal
from contextlib import contextmanager
from threading import get_ident, main_thread

from .exceptions import WaitAbandoned

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from types import FrameType
    from typing import Protocol

    from ._channel import Channel
    from ._profile import Profile

    class WaitingDriver(Protocol):
        """The members of a spout's driver that a `Wait` uses."""

        channel: Channel
        profile: Profile | None
        wait: Wait | None

        def own(self) -> None: ...
        def disown(self) -> None: ...
        def send_gathered(self) -> None: ...


class Wait:
    def __init__(self, driver: WaitingDriver) -> None:
        self._driver = driver
        self.thread = get_ident()
        self._takes_signals = self.thread == main_thread().ident
        self._is_uninterrupted = False
        self._signalled = False

    def __enter__(self) -> None:
        driver = self._driver
        driver.send_gathered()
        if driver.profile is not None:
            driver.profile.pause()
        # After `disown`, the driver sends each emit at once and does not gather it. An emit inside the `waiting` block
        # must not stay unsent while the spout waits.
        driver.disown()
        driver.wait = self
        with self.uninterrupted():
            if self._takes_signals:
                self._outer_handler = signal.signal(signal.SIGTERM, self._on_sigterm)
            # The message `waiting` pauses the host's liveness timeout, and any other message starts it again. So the
            # channel repeats `waiting` after every write.
            driver.channel.trailer = driver.channel.frame({"command": "waiting"})
            driver.channel.write(b"")

    def __exit__(self, *_: object) -> None:
        self._leave()

    @contextmanager
    def uninterrupted(self) -> Iterator[None]:
        """Delays the effect of SIGTERM until the `with` block ends, so that no frame or emit is left half done."""
        if self._is_uninterrupted or get_ident() != self.thread:
            yield
            return
        self._is_uninterrupted = True
        try:
            yield
        finally:
            self._is_uninterrupted = False
        if self._signalled:
            self._abandon()

    def _on_sigterm(self, _number: int, frame: FrameType | None) -> None:
        self._signalled = True
        # If the body of the `waiting` block has already ended, do not raise. The spout may have just received data from
        # its source, and the exception would lose that data.
        ending = frame is not None and frame.f_code in (Wait.__exit__.__code__, Wait._leave.__code__)
        if not self._is_uninterrupted and not ending:
            self._abandon()

    def _abandon(self) -> None:
        self._leave()
        raise WaitAbandoned

    def _leave(self) -> None:
        self._is_uninterrupted = True
        driver = self._driver
        if driver.wait is self:
            driver.channel.trailer = b""
            if driver.profile is not None:
                driver.profile.resume()
            driver.own()
            driver.wait = None
            if self._takes_signals:
                signal.signal(signal.SIGTERM, self._outer_handler)
