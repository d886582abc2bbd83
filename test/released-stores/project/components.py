import os
import sys
from collections import Counter, deque
from dataclasses import dataclass
from datetime import date, datetime, timezone
from decimal import Decimal

from polybolt import Bolt, Session, Sliding, Spout, Tumbling, WindowBolt


@dataclass
class Account:
    owner: str
    balance: float


KEYS = ["word", "", "żółw 🐢", "7", 7, -(2**70), 2.5, 3.0, True, None, b"\x00\xff", "\udc80", ("a", 1), (("b",), b"c")]
VALUES = [
    *[7, 2**70, 1.0, -0.0, float("inf"), float("nan"), True, None, "żółw 🐢\n", "\udc80", b"\x00\xff"],
    *[[1, [2.0]], (1, "a"), {"b": 1, 2: None}, {1, 2}, Counter("aab"), deque([1], maxlen=3), Decimal("1.10")],
    *[date(2020, 2, 29), datetime(2020, 2, 29, 12, 0, 0, 5, timezone.utc), Account("Ada", 1.5)],
]
WINDOWS = {
    "tumbling": Tumbling(10),
    "sliding": Sliding(20, every=10),
    "session": Session(10),
    "tumbling-count": Tumbling(count=3),
    "sliding-count": Sliding(count=4, every=2),
    "wall-clock": Tumbling(4_000_000_000),
}


class Numbers(Spout):
    def next_tuple(self):
        if self.state.get("last", 0) < int(os.environ["LAST_NUMBER"]):
            self.state["last"] = self.state.get("last", 0) + 1
            self.emit([self.state["last"], b"\x00\xff"])
        elif "COMPLETE" in os.environ:
            self.done()


class Ledger(Bolt):
    def process(self, tup):
        if "BROKEN" in os.environ and tup["amount"] > 3:
            raise ValueError("the amount is too large")
        for key in KEYS:
            self.state[key] = self.state.get(key, 0) + tup["amount"]
        self.emit(list(tup.values))

    def finish(self):
        known = [repr(key) for key in KEYS]
        for key, total in self.state.items():
            self.emit([known.index(repr(key)) if repr(key) in known else repr(key), total], stream="totals")


class Values(Bolt):
    def process(self, tup):
        if tup["amount"] == 1:
            self.state.update(enumerate(VALUES))

    def finish(self):
        for index, value in self.state.items():
            self.emit([index, "intact" if repr(value) == repr(VALUES[index]) else repr(value)])


class Reminders(Bolt):
    def process(self, tup):
        if tup["at"] is None:
            self.cancel_timer(tup["key"])
        else:
            self.set_timer(tup["key"], at=tup["at"])

    def on_timer(self, key, time):
        self.emit([key, time])


class Deadlines(Bolt):
    def event_time(self, tup):
        return tup["time"]

    def process(self, tup):
        self.set_timer((tup["key"], tup["id"]), after=30.5)

    def on_timer(self, key, time):
        self.emit([key, time])


class Windows(WindowBolt):
    def key(self, tup):
        return tup["key"]

    def start(self):
        return []

    def fold(self, ids, tup):
        return [*ids, tup["id"]]

    def result(self, window, ids):
        self.emit([sys.argv[2], window.key, sorted(ids)])


class EventWindows(Windows):
    lateness = 20
    late_stream = "late"

    def event_time(self, tup):
        return tup["time"]

    def merge(self, earlier, later):
        return earlier + later

    def result(self, window, ids):
        self.emit([sys.argv[2], window.key, sorted(ids), window.start, window.end])


class Count(Bolt):
    def process(self, tup):
        if "BROKEN" in os.environ and tup["value"] == "unlucky":
            raise ValueError("the value is unlucky")
        key = repr(tup["value"])
        self.state[key] = self.state.get(key, 0) + 1
        self.emit([tup["value"], self.state[key]])


class Alert(Bolt):
    def process(self, tup):
        if tup["value"] == "alarming" and tup["count"] == 1:
            if "BROKEN" in os.environ:
                raise ValueError("the pager is down")
            self.emit(["sent"])


component = globals()[sys.argv[1]]()
if isinstance(component, Windows):
    component.window = WINDOWS[sys.argv[2]]
component.run()
