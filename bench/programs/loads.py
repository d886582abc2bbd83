"""The spouts and bolts of the other workloads. The argument names the one to run, and `conf` sizes it."""

import sys
import time
from typing import Any

from plain_compute import compute
from plain_logs import failed_request

from polybolt import Bolt, Spout, Tuple


class Messages(Spout):
    def initialize(self, storm_conf: dict[str, Any], context: dict[str, Any]) -> None:
        self.left = storm_conf["count"]
        self.message = "m" * storm_conf["size"]

    def next_tuple(self) -> None:
        if self.left == 0:
            self.done()
            return
        self.left -= 1
        self.emit([self.message])


class Paced(Spout):
    """Emits the current time `rate` times a second for `seconds`, and then the longest wait between two calls."""

    def initialize(self, storm_conf: dict[str, Any], context: dict[str, Any]) -> None:
        self.rate = storm_conf["rate"]
        self.count = storm_conf["rate"] * storm_conf["seconds"]
        self.started = self.called = self.longest_wait = 0.0
        self.sent = 0

    def next_tuple(self) -> None:
        now = time.monotonic()
        self.started = self.started or now
        # The first second is the warm-up.
        if self.sent > self.rate:
            self.longest_wait = max(self.longest_wait, now - self.called)
        self.called = now
        if self.sent == self.count:
            self.emit([self.longest_wait * 1000], stream="waits")
            self.done()
        elif self.sent < (now - self.started) * self.rate:
            self.sent += 1
            self.emit([now])


class PacedOnceStored(Paced):
    """Starts emitting when its first tuple is acked. That ack follows the first checkpoint that stores all keys."""

    asked = acked = False

    def ack(self, tup_id: Any) -> None:
        self.acked = True

    def next_tuple(self) -> None:
        if self.acked:
            super().next_tuple()
        elif not self.asked:
            self.asked = True
            self.emit([0.0], tup_id=1)


class Idle(Spout):
    def next_tuple(self) -> None:
        """Emits nothing, so that the topology stays idle."""


class Relay(Bolt):
    def process(self, tup: Tuple) -> None:
        self.emit(tup.values)


class Total(Bolt):
    """Adds up the lengths of its inputs' first values."""

    total = 0

    def process(self, tup: Tuple) -> None:
        self.total += len(tup["value"])

    def finish(self) -> None:
        self.emit([self.total])


class TotalInState(Bolt):
    def initialize(self, storm_conf: dict[str, Any], context: dict[str, Any]) -> None:
        self.state.setdefault("total", 0)

    def process(self, tup: Tuple) -> None:
        self.state["total"] += len(tup["value"])

    def finish(self) -> None:
        self.emit([self.state["total"]])


class Latency(Bolt):
    def initialize(self, storm_conf: dict[str, Any], context: dict[str, Any]) -> None:
        self.warm_up = storm_conf["rate"] * storm_conf["warm_up"]
        self.delays: list[float] = []

    def process(self, tup: Tuple) -> None:
        self.delays.append(time.monotonic() - tup["value"])

    def finish(self) -> None:
        delays = sorted(self.delays[self.warm_up :])
        self.emit([delays[len(delays) * 99 // 100] * 1000])


class ManyKeys(Bolt):
    """Holds `keys` keys, and changes another one for each input."""

    def initialize(self, storm_conf: dict[str, Any], context: dict[str, Any]) -> None:
        self.keys = storm_conf["keys"]
        self.turn = 0
        self.state.update((f"key {number}", 0) for number in range(self.keys))

    def process(self, tup: Tuple) -> None:
        self.turn += 1
        self.state[f"key {self.turn * 7919 % self.keys}"] += 1


class Compute(Bolt):
    def process(self, tup: Tuple) -> None:
        compute()
        self.emit(tup.values)


class Wait(Bolt):
    def process(self, tup: Tuple) -> None:
        time.sleep(0.05)
        self.emit(tup.values)


class FilterLogs(Bolt):
    def process(self, tup: Tuple) -> None:
        request = failed_request(tup["line"])
        if request:
            self.emit([request])


globals()[sys.argv[1]]().run()
