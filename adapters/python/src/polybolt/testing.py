"""Runs one component in a unit test, through the same code as a real run but with no host or subprocess."""

from __future__ import annotations

import time
from collections.abc import Mapping, Sequence
from typing import Any, Union

from ._batch_bolt import BatchBoltDriver
from ._batch_frames import from_ranges, to_ranges
from ._batch_spout import BatchSpoutDriver
from ._handshake import set_task_context
from ._logging import LEVEL_NAMES, private_logger
from ._loopback import Emit, HookError, LoopbackChannel, read_emits
from ._seconds import from_micros, to_micros, to_seconds
from ._times import TimeReader
from .bolt import Bolt
from .component import Component
from .spout import Spout

__all__ = ["BoltHarness", "Emit", "HookError", "SpoutHarness"]

Streams = Union[Sequence[str], Mapping[str, Sequence[str]]]


def _by_stream(streams: Streams) -> dict[str, list[str]]:
    named = streams if isinstance(streams, Mapping) else {"default": streams}
    if any(isinstance(fields, str) for fields in named.values()):
        raise TypeError(f"give field names as a list, not as {streams!r}")
    return {stream: list(fields) for stream, fields in named.items()}


class _Harness:
    def __init__(
        self,
        component: Component,
        outputs: Streams,
        conf: Mapping[str, Any] | None,
        task_ids: Sequence[int],
        timezone: str = "UTC",
    ) -> None:
        self.emits: list[Emit] = []
        self.logs: list[tuple[str, str]] = []
        """The level and the text of each log message."""
        self.errors: list[str] = []
        """The errors that the component reported without failing a tuple."""
        self.metrics: list[tuple[str, Any]] = []
        self._component = component
        self._channel = LoopbackChannel(task_ids)
        self._sync: dict[str, Any] = {}
        context = {"taskid": 1, "componentid": type(component).__name__, "stream->outputfields": _by_stream(outputs)}
        set_task_context(component, dict(conf or {}), context)
        component.logger = private_logger(component)
        offer = {"features": ["state", "event-time"], "timezone": timezone}
        self._driver = component._polybolt = component._polybolt_driver(self._channel, offer)

    @property
    def state(self) -> dict[Any, Any]:
        return self._component.state

    def values(self, stream: str = "default") -> list[list[Any]]:
        """Returns the values of each tuple emitted on a stream so far."""
        self._collect()
        return [emit.values for emit in self.emits if emit.stream == stream]

    def close(self) -> None:
        self._driver.close()
        self._collect()

    def _ask(self, command: str, **keys: Any) -> dict[str, Any]:
        self._driver.handle({"command": command, **keys})
        self._collect()
        if "error" in self._sync:
            raise HookError(self._sync["error"])
        return self._sync

    def _collect(self) -> None:
        for message in self._channel.take_messages():
            self._note(message["command"], message)

    def _note(self, command: str, message: dict[str, Any]) -> None:
        if command == "sync":
            self._sync = message
        elif command == "emit":
            self.emits += read_emits(message)
        elif command == "log":
            self.logs.append((LEVEL_NAMES[message["level"]], message["msg"]))
        elif command == "error":
            self.errors.append(message["msg"])
        elif command == "metrics":
            self.metrics.append((message["name"], message["params"]))


class BoltHarness(_Harness):
    """Runs a bolt in a unit test.

    `inputs` and `outputs` are lists of field names, or maps from a stream to its field names. The wall clock starts at
    `now`, and moves only when the test calls `advance`. `timezone` and `max_future` are as in a topology, with
    `max_future` in seconds or None.
    """

    _driver: BatchBoltDriver

    def __init__(
        self,
        bolt: Bolt,
        inputs: Streams,
        outputs: Streams = (),
        *,
        conf: Mapping[str, Any] | None = None,
        now: Any = None,
        task_ids: Sequence[int] = (2,),
        timezone: str = "UTC",
        max_future: Any = 3600,
    ) -> None:
        super().__init__(bolt, outputs, conf, task_ids, timezone)
        self.acked: list[int] = []
        self.failed: dict[int, str | None] = {}
        """Maps the id of each failed or rejected input to its error, or to None if the bolt called `fail`."""
        self.rejected: dict[int, str] = {}
        """Maps the id of each rejected input to the reason, which is "late" or "future"."""
        self._read_time = TimeReader(timezone).read
        self.now = int(time.time()) if now is None else self._read_time(now, "`now`")
        self._max_future = None if max_future is None else to_seconds(max_future, "`max_future`")
        self._highest_time: float | None = None
        self._inputs = _by_stream(inputs)
        bolt.context["source->stream->fields"] = {"input": self._inputs}
        self._next_id = 1
        self._driver.wall_time = lambda: self.now
        self._lateness = self._run("prepare").get("on_event_time", {}).get("lateness", 0)
        self._driver.check_keys_after_each_call()

    def feed(
        self, *rows: Sequence[Any] | Mapping[str, Any], stream: str = "default", source: str = "input"
    ) -> list[int]:
        """Gives the bolt tuples, then moves the watermark as a checkpoint would. Returns their ids."""
        if stream not in self._inputs:
            raise ValueError(f"the harness has no input stream {stream!r}, only {list(self._inputs)}")
        fields = self._inputs[stream]
        self._component.context["source->stream->fields"][source] = self._inputs
        lists = [[row[field] for field in fields] if isinstance(row, Mapping) else row for row in rows]
        for row in lists:
            if isinstance(row, (str, bytes)) or len(row) != len(fields):
                raise ValueError(f"each row must be a list of values for the fields {fields}, but one is {row!r}")
        numbered = list(enumerate(lists, self._next_id))
        self._next_id += len(rows)
        groups = [numbered] if self._driver.takes_batches and rows else [[each] for each in numbered]
        times = [time for group in groups for time in self._process(group, source, stream)]
        if times:
            highest = from_micros(to_micros(max(times)) + to_micros(self._lateness))
            self._highest_time = highest if self._highest_time is None else max(highest, self._highest_time)
            self.watermark(max(times))
        return [tup_id for tup_id, _ in numbered]

    def tick(self, seconds: float = 1) -> None:
        self._run("tick", seconds=seconds)

    def advance(self, seconds: Any) -> None:
        """Moves the wall clock forward by `seconds`, and on the way fires each timer at the time that it is due."""
        end = to_micros(self.now) + to_micros(to_seconds(seconds, "`seconds`"))
        while "timer_in" in self._sync:
            # Advance by at least one microsecond, or a timer that is due between two microseconds would never be
            # reached.
            due = to_micros(self.now) + max(1, to_micros(self._sync["timer_in"]))
            if due > end:
                break
            self.now = from_micros(due)
            self._run("timers")
        self.now = from_micros(end)
        self._run("timers")

    def watermark(self, time: Any) -> None:
        """Says that no more tuples from before this event time are expected."""
        self._run("watermark", time=self._read_time(time, "a watermark"))

    def flush(self) -> None:
        self._run("flush")

    def finish(self) -> None:
        """Ends the input. As in a real run, the watermark first moves to the highest event time that was fed."""
        self._run("flush")
        if self._highest_time is not None:
            self.watermark(self._highest_time)
        self._run("finish")

    def _process(self, group: list[tuple[int, Sequence[Any]]], source: str, stream: str) -> list[float]:
        """Processes one batch, and returns the event times that the bolt reported.

        Like the host, it splits a failed batch in half and retries each half.
        """
        values = self._channel.as_received([value for _, row in group for value in row])
        emits, acks = len(self.emits), len(self.acked)
        request = {"id": group[0][0], "count": len(group), "comp": source, "stream": stream, "task": 0}
        if self._max_future is not None:
            # A test may start its own clock at 0 and still feed present-day times, so the limit counts from the later
            # of the test's clock and the real clock.
            request["max_time"] = max(self.now, time.time()) + self._max_future
        sync = self._ask("tuples", values=values, **request)
        failed = [tup_id for tup_id, _ in group if tup_id in self.failed and tup_id not in self.rejected]
        raised = any(self.failed[tup_id] is not None for tup_id in failed)
        if not failed or not (raised or self._driver.uses_state):
            self._ask("checkpoint")
            return [sync["event_time"]] if "event_time" in sync else []
        self._ask("restore", entries=[])
        if len(group) == 1:
            return []
        del self.emits[emits:], self.acked[acks:]
        for tup_id, _ in group:
            self.failed.pop(tup_id, None)
            self.rejected.pop(tup_id, None)
        half = len(group) // 2
        return self._process(group[:half], source, stream) + self._process(group[half:], source, stream)

    def _run(self, command: str, **keys: Any) -> dict[str, Any]:
        emits = len(self.emits)
        try:
            sync = self._ask(command, **keys)
        except HookError:
            del self.emits[emits:]
            self._ask("restore", entries=[])
            raise
        self._ask("checkpoint")
        return sync

    def _note(self, command: str, message: dict[str, Any]) -> None:
        if command == "ack":
            self.acked += from_ranges(message["ids"])
        elif command == "fail" and "reason" in message:
            for tup_id, event_time in zip(from_ranges(message["ids"]), message["times"]):
                self.rejected[tup_id] = message["reason"]
                self.failed[tup_id] = f"rejected with the reason {message['reason']}: its event time is {event_time}"
        elif command == "fail":
            self.failed.update(dict.fromkeys(from_ranges(message["ids"]), message.get("error")))
        else:
            super()._note(command, message)


class SpoutHarness(_Harness):
    """Runs a spout in a unit test.

    `outputs` is a list of field names, or a map from a stream to its field names. The constructor initializes and
    activates the spout.
    """

    _driver: BatchSpoutDriver

    def __init__(
        self, spout: Spout, outputs: Streams, *, conf: Mapping[str, Any] | None = None, task_ids: Sequence[int] = (2,)
    ) -> None:
        super().__init__(spout, outputs, conf, task_ids)
        self.done = False
        self._ask("prepare")
        self.activate()

    def next(self, count: int = 1) -> list[Emit]:
        """Calls `next_tuple` until there are `count` new tuples, and returns them.

        It stops early if a call emits nothing or the spout is done.
        """
        start = len(self.emits)
        while (before := len(self.emits)) < start + count:
            self._ask("next", count=1)
            if len(self.emits) == before:
                break
        return self.emits[start:]

    def ack(self, *emits: Emit) -> None:
        self._ask("ack", ids=to_ranges(emit.id for emit in emits if emit.id is not None))

    def fail(self, *emits: Emit) -> None:
        """Fails these tuples. As in a real run, the spout is told only about those that it has to replay itself."""
        ids = [emit.id for emit in emits if emit.id is not None and self._driver.replays]
        if ids:
            self.done = False
            self._ask("fail", ids=to_ranges(ids))

    def activate(self) -> None:
        self._ask("activate")

    def deactivate(self) -> None:
        self._ask("deactivate")

    def _note(self, command: str, message: dict[str, Any]) -> None:
        self.done |= message.get("done", False)
        super()._note(command, message)
