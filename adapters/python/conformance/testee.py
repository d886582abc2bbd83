"""The program through which `polybolt conform` tests this adapter. Its contract is protocol/testee.md."""

from __future__ import annotations

import importlib.util
import json
import struct
import subprocess
import sys
import threading
import time
from datetime import date
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).parent.parent / "src"))

from polybolt import Batch, Bolt, Component, Session, Sliding, Spout, Tumbling, Tuple, Window, WindowBolt

LOG_LEVELS = ["trace", "debug", "info", "warn", "error"]


def describe(value: object) -> list[Any]:
    if value is None:
        return ["null"]
    if isinstance(value, bool):
        return ["bool", json.dumps(value)]
    if isinstance(value, int):
        return ["int", str(value)]
    if isinstance(value, float):
        return ["float", struct.pack(">d", value).hex()]
    if isinstance(value, str):
        return ["text", value.encode().hex()]
    if isinstance(value, bytes):
        return ["bytes", value.hex()]
    if isinstance(value, list):
        return ["list", *map(describe, value)]
    if isinstance(value, dict):
        return ["map", *(part for key, item in value.items() for part in (key.encode().hex(), describe(item)))]
    raise TypeError(f"{value!r} is outside the value model")


def build(description: list[Any]) -> object:
    kind, *parts = description
    if kind == "null":
        return None
    if kind in ("bool", "int"):
        return json.loads(parts[0])
    if kind == "list":
        return [build(part) for part in parts]
    if kind == "map":
        return {bytes.fromhex(key).decode(): build(item) for key, item in zip(parts[::2], parts[1::2])}
    data = bytes.fromhex(parts[0])
    if kind == "float":
        return struct.unpack(">d", data)[0]
    return data.decode() if kind == "text" else data


def as_key(key: Any) -> Any:
    return tuple(map(as_key, key)) if isinstance(key, list) else key


class Scripted(Component):
    """Runs the step `["task-ids", V]` by calling `step_task_ids(V)`."""

    emit: Any

    def perform(self, steps: list[list[Any]]) -> None:
        for name, *arguments in steps:
            getattr(self, "step_" + name.replace("-", "_"))(*arguments)

    def perform_hook(self, hook: str) -> None:
        self.perform(self.storm_conf.get(f"testee.{hook}", []))

    def initialize(self, storm_conf: dict[str, Any], context: dict[str, Any]) -> None:
        self.perform_hook("prepare")

    def close(self) -> None:
        self.perform_hook("close")

    def step_emit(self, stream: str, values: list[Any]) -> None:
        self.emit(values, stream=None if stream == "default" else stream)

    def step_emit_named(self, stream: str, named: dict[str, Any]) -> None:
        self.emit(named, stream=stream)

    def step_direct(self, stream: str, values: list[Any], task: int) -> None:
        self.emit(values, stream=stream, direct_task=task)

    def step_task_ids(self, value: object) -> None:
        self.emit([self.emit([value], need_task_ids=True)])

    def step_describe(self, value: object) -> None:
        self.emit([describe(value)])

    def step_build(self, description: list[Any]) -> None:
        self.emit([build(description)])

    def step_conf(self, key: str) -> None:
        self.emit([self.storm_conf[key]])

    def step_whoami(self) -> None:
        self.emit([[self.component_name, self.task_id]])

    def step_log(self, level: int, text: str) -> None:
        self.log(text, LOG_LEVELS[level])

    def step_metric(self, name: str, value: object) -> None:
        self.report_metric(name, value)

    def step_raise(self, text: str) -> None:
        raise RuntimeError(text)

    def step_exit(self, status: int) -> None:
        sys.exit(status)

    def step_print(self, text: str) -> None:
        print(text, end="", flush=True)

    def step_stderr(self, text: str) -> None:
        print(text, end="", flush=True, file=sys.stderr)

    def step_shell(self, command: str) -> None:
        subprocess.run(["sh", "-c", command], check=False)

    def step_sleep(self, milliseconds: float) -> None:
        time.sleep(milliseconds / 1000)

    def step_count(self, count: int) -> None:
        for number in range(count):
            self.emit([number])

    def step_mutate(self) -> None:
        value = ["before"]
        self.emit([value])
        value[0] = "after"

    def step_foreign(self) -> None:
        self.emit([describe])

    def step_state(self) -> None:
        self.state["used"] = True

    def step_set(self, key: Any, value: object) -> None:
        self.state[as_key(key)] = value

    def step_delete(self, key: Any) -> None:
        self.state.pop(as_key(key), None)

    def step_get(self, key: Any) -> None:
        self.emit([self.state.get(as_key(key))])

    def step_append(self, key: Any, value: object) -> None:
        self.state.setdefault(as_key(key), []).append(value)

    def step_count_day(self, day: str) -> None:
        key = "day", date.fromisoformat(day)
        self.state[key] = self.state.get(key, 0) + 1

    def step_days(self) -> None:
        self.emit([sorted([day.isoformat(), count] for (_, day), count in self.state.items())])

    def step_size(self) -> None:
        self.emit([len(self.state)])


class ScriptedBolt(Scripted, Bolt):
    def __init__(self) -> None:
        self.held: list[Tuple] = []
        self.local = threading.local()

    @property
    def input(self) -> Tuple:
        return self.local.input

    def perform_input(self, tup: Tuple) -> None:
        self.local.input = tup
        self.perform(tup.values[0])

    def step_timer(self, key: Any, at: float) -> None:
        self.set_timer(as_key(key), at=at)

    def step_timer_after(self, key: Any, seconds: float) -> None:
        self.set_timer(as_key(key), after=seconds)

    def step_cancel(self, key: Any) -> None:
        self.cancel_timer(as_key(key))

    def on_timer(self, key: Any, time: float) -> None:
        self.emit([["timer", key, time]])
        self.perform_hook("timer")

    def process_tick(self, tup: Tuple) -> None:
        self.perform_hook("tick")

    def step_untracked(self, value: object) -> None:
        self.emit([value], anchors=[])

    def step_input(self) -> None:
        self.emit([[self.input.component, self.input.stream, self.input.task, self.input.values[1:]]])

    def step_ack(self) -> None:
        self.ack(self.input)

    def step_fail(self) -> None:
        self.fail(self.input)

    def step_hold(self) -> None:
        self.held.append(self.input)

    def step_emit_held(self, value: object) -> None:
        self.emit([value], anchors=self.held)

    def step_ack_held(self) -> None:
        while self.held:
            self.ack(self.held.pop(0))

    def step_fail_held(self) -> None:
        while self.held:
            self.fail(self.held.pop(0))


class AutomaticBolt(ScriptedBolt):
    def process(self, tup: Tuple) -> None:
        self.perform_input(tup)


class EventBolt(AutomaticBolt):
    def event_time(self, tup: Tuple) -> Any:
        return tup.values[1]


class ManyBolt(ScriptedBolt):
    def process_many(self, batch: Batch) -> None:
        self.emit([len(batch)])
        for tup in batch:
            self.perform_input(tup)
        if "testee.column" in self.storm_conf:
            self.emit_columns(batch.column(self.storm_conf["testee.column"]))


class EventManyBolt(ManyBolt):
    def event_time(self, tup: Tuple) -> Any:
        return tup.values[1]


class NoMergeWindowBolt(WindowBolt):
    def initialize(self, storm_conf: dict[str, Any], context: dict[str, Any]) -> None:
        options = storm_conf["testee.window"]
        length, count = options.get("length"), options.get("count")
        if options["kind"] == "session":
            self.window = Session(options["gap"])
        elif options["kind"] == "sliding":
            self.window = Sliding(length, options["every"], count=count)
        else:
            self.window = Tumbling(length, count=count)
        if options.get("event_time"):
            self.event_time = lambda tup: tup.values[1]
        self.lateness = options.get("lateness", 0)
        self.late_stream = options.get("late_stream")
        self.early = options.get("early")
        self.result_sleep = options.get("result_sleep")

    def key(self, tup: Tuple) -> Any:
        return as_key(tup.values[0])

    def start(self) -> list[Any]:
        return []

    def fold(self, acc: list[Any], tup: Tuple) -> list[Any] | None:
        if tup.values[2] == "fold-raises":
            raise ValueError("fold-raises")
        acc.append(tup.values[2])
        return None if tup.values[2] == "fold-returns-nothing" else acc

    def result(self, window: Window, acc: list[Any]) -> None:
        if self.result_sleep:
            time.sleep(self.result_sleep / 1000)
        self.emit([[*window, acc]])
        if window.final:
            acc.clear()


class CollectingBolt(NoMergeWindowBolt):
    def merge(self, earlier: list[Any], later: list[Any]) -> list[Any] | None:
        if "merge-returns-nothing" in later:
            return None
        earlier.extend(later)
        later.clear()
        return earlier


class TimerWindowBolt(CollectingBolt):
    def initialize(self, storm_conf: dict[str, Any], context: dict[str, Any]) -> None:
        super().initialize(storm_conf, context)
        self.timer_after = storm_conf["testee.window"]["timer_after"]

    def result(self, window: Window, acc: list[Any]) -> None:
        super().result(window, acc)
        self.set_timer("result", after=self.timer_after)

    def on_timer(self, key: Any, time: float) -> None:
        self.emit([["timer", key, time]])


class ManualBolt(AutomaticBolt):
    auto_ack = False

    def flush(self) -> None:
        self.perform_hook("flush")

    def finish(self) -> None:
        self.perform_hook("finish")


class PlainSpout(Scripted, Spout):
    def initialize(self, storm_conf: dict[str, Any], context: dict[str, Any]) -> None:
        self.turns = iter(storm_conf.get("testee.next", []))
        super().initialize(storm_conf, context)

    def next_tuple(self) -> None:
        self.perform(next(self.turns, []))

    def activate(self) -> None:
        self.perform_hook("activate")

    def deactivate(self) -> None:
        self.perform_hook("deactivate")

    def step_untracked(self, value: object) -> None:
        self.emit([value], tracked=False)

    def step_emit_id(self, tup_id: object, value: object) -> None:
        self.emit([value], tup_id=tup_id)

    def step_done(self) -> None:
        self.done()

    def step_wait(self, milliseconds: float) -> None:
        with self.waiting():
            self.step_sleep(milliseconds)


class ListeningSpout(PlainSpout):
    def ack(self, tup_id: Any) -> None:
        self.step_untracked(["ack", tup_id])
        self.perform_hook("ack")

    def fail(self, tup_id: Any) -> None:
        self.step_untracked(["fail", tup_id])
        self.perform_hook("fail")


ROLES = {
    "bolt": AutomaticBolt,
    "manual-bolt": ManualBolt,
    "event-bolt": EventBolt,
    "many-bolt": ManyBolt,
    "event-many-bolt": EventManyBolt,
    "no-merge-window-bolt": NoMergeWindowBolt,
    "window-bolt": CollectingBolt,
    "timer-window-bolt": TimerWindowBolt,
    "spout": PlainSpout,
    "reliable-spout": ListeningSpout,
}

if sys.argv[-1] == "declare":
    levels = ["classic", "batch", "state", "event-time"] + (["msgpack"] if importlib.util.find_spec("msgpack") else [])
    print(json.dumps({"levels": levels, "lacks": []}))
else:
    ROLES[sys.argv[-1]]().run()
