"""Tells a busy driver when it is time to send progress to the host.

A background thread watches the clock, so that the driver does not have to read it after every tuple.
"""

from __future__ import annotations

import threading
from time import monotonic, sleep

from ._driver import PROGRESS_SECONDS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from ._channel import Channel

# The alarm rings after this long without a write to the host. It is a little less than `PROGRESS_SECONDS`, because the
# alarm's thread first has to wait for Python's global interpreter lock.
_QUIET_SECONDS = PROGRESS_SECONDS - 0.01


class ProgressAlarm:
    __slots__ = ("_armed", "_channel", "_on_ring", "rang")

    def __init__(self, channel: Channel, on_ring: Callable[[], None]) -> None:
        self._on_ring = on_ring
        self.rang = False
        self._channel = channel
        self._armed = threading.Event()
        threading.Thread(target=self._watch, name="polybolt-alarm", daemon=True).start()

    def arm(self) -> None:
        """Makes the alarm ring once, when nothing has been written to the host for a while.

        After it has rung, the alarm uses no CPU until it is armed again.
        """
        self.rang = False
        if self._seconds_left() <= 0:
            self.ring()
        elif not self._armed.is_set():
            self._armed.set()

    def _seconds_left(self) -> float:
        return self._channel.last_write + _QUIET_SECONDS - monotonic()

    def _watch(self) -> None:
        while self._armed.wait():
            while (seconds := self._seconds_left()) > 0:
                sleep(seconds)
            self._armed.clear()
            self.ring()

    def ring(self) -> None:
        self.rang = True
        self._on_ring()
