"""Acts as the host for a component that runs in a real subprocess."""

import json
import os
import subprocess
import sys
import textwrap
import threading
from pathlib import Path

import msgpack

SOURCE = Path(__file__).parent.parent / "src"
STATE = {"features": ["state"]}
PRELUDE = "from polybolt import *; import os, sys, threading, time\n"
PATIENCE_SECONDS = 30


def expand(ranges):
    return [first + offset for first, count in zip(ranges[::2], ranges[1::2]) for offset in range(count)]


class Host:
    """`wire` is classic, json or msgpack. The script defines the class `It`, and starts on line 2."""

    def __init__(
        self, folder, script, wire, *, fields=("x",), conf=None, python=None, env=None, prelude=PRELUDE, offer=None
    ):
        self.wire = wire
        self.next_id = 1
        self.stderr_path = folder / "stderr"
        path = folder / "component.py"
        path.write_text(prelude + textwrap.dedent(script).strip() + "\nIt().run()\n", encoding="utf-8")
        with self.stderr_path.open("wb") as stderr:
            self.child = subprocess.Popen(
                [python or os.environ.get("POLYBOLT_TEST_PYTHON", sys.executable), path],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=stderr,
                env={"PATH": os.environ["PATH"], "PYTHONPATH": str(SOURCE), "POLYBOLT_TASK": "it:2", **(env or {})},
            )
        self.watchdog = threading.Timer(PATIENCE_SECONDS, self.child.kill)
        self.watchdog.start()
        context = {
            "taskid": 2,
            "componentid": "it",
            "stream->outputfields": {"default": ["out"], "pair": ["left", "right"]},
            "source->stream->fields": {"up": {"default": list(fields)}},
        }
        self.handshake = {"conf": conf or {}, "pidDir": str(folder), "context": context}
        if wire != "classic":
            self.handshake["polybolt"] = {
                "versions": [1],
                "codecs": list(dict.fromkeys([wire, "json"])),
                **(offer or {}),
            }

    def start(self, entries=None):
        self.write(json.dumps(self.handshake).encode() + b"\nend\n")
        self.reply = self.read_classic()
        if self.wire != "classic":
            self.wire = self.reply["polybolt"]["codec"]
            if entries:
                self.ask("restore", entries=entries)
            self.prepared = self.ask("prepare")
        return self

    def write(self, data):
        self.child.stdin.write(data)
        self.child.stdin.flush()

    def frame(self, message):
        if self.wire == "msgpack":
            body = msgpack.packb(message)
            return b"\xc1" + len(body).to_bytes(4, "big") + body
        return json.dumps(message).encode() + (b"\nend\n" if self.wire == "classic" else b"\n")

    def send(self, command, **keys):
        self.write(self.frame({"command": command, **keys}))

    def read_classic(self):
        line = self.child.stdout.readline()
        assert self.child.stdout.readline() == b"end\n", self.stderr()
        return json.loads(line)

    def read(self):
        if self.wire == "classic":
            return self.read_classic()
        assert self.child.stdout.peek(1), self.stderr()
        if self.wire == "json":
            return json.loads(self.child.stdout.readline())
        header = self.child.stdout.read(5)
        assert header[0] == 0xC1
        return msgpack.unpackb(self.child.stdout.read(int.from_bytes(header[1:], "big")))

    def read_until(self, command="sync"):
        messages = [self.read()]
        while messages[-1]["command"] != command:
            messages.append(self.read())
        return Output(messages)

    def ask(self, command, **keys):
        self.send(command, **keys)
        return self.read_until()

    def send_tuples(self, *values, width=1):
        first, count = self.next_id, len(values) // width
        self.next_id += count
        origin = {"comp": "up", "stream": "default", "task": 1}
        if self.wire != "classic":
            self.send("tuples", id=first, count=count, values=values, **origin)
            return
        for index in range(count):
            self.write(self.frame({"id": str(first + index), "tuple": values[index * width :][:width], **origin}))
        self.send_heartbeat()

    def send_heartbeat(self):
        self.write(self.frame({"id": "0", "comp": None, "stream": "__heartbeat", "task": -1, "tuple": []}))

    def feed(self, *values, width=1):
        self.send_tuples(*values, width=width)
        return self.read_until()

    def tick(self):
        if self.wire != "classic":
            return self.ask("tick", seconds=5)
        self.write(self.frame({"id": "-7", "comp": "__system", "stream": "__tick", "task": -1, "tuple": [5]}))
        self.send_heartbeat()
        return self.read_until()

    def answer_task_ids(self, tasks):
        self.write(self.frame(tasks if self.wire == "classic" else {"command": "task_ids", "tasks": tasks}))

    def stderr(self):
        return self.stderr_path.read_text(encoding="utf-8")

    def end_input(self):
        self.child.stdin.close()
        return self.child.wait()

    def stop(self):
        self.watchdog.cancel()
        self.child.kill()
        self.child.wait()


class Output:
    """Holds a component's messages in one form for both protocols. Anchors are lists of integer ids, or None."""

    def __init__(self, messages):
        self.messages = messages
        self.last = messages[-1]
        self.acked, self.failed = self.ids("ack"), self.ids("fail")
        self.errors = [m["msg"] for m in self.of("error")] + [m["error"] for m in messages if "error" in m]
        self.entries = [part for message in self.of("state") for part in message.get("entries", [])]
        self.rows, self.anchors = [], []
        for emit in self.of("emit"):
            if "tuple" in emit:
                self.rows.append(emit["tuple"])
                self.anchors.append([int(each) for each in emit["anchors"]] if "anchors" in emit else None)
                continue
            width = len(emit["values"]) // emit["count"]
            self.rows += [emit["values"][at : at + width] for at in range(0, len(emit["values"]), width)]
            anchors = emit.get("anchors", [])
            for anchor, count in zip(anchors, emit.get("counts", [1] * len(anchors))):
                self.anchors += [[anchor] if isinstance(anchor, int) else anchor and expand(anchor)] * count
        self.values = [value for row in self.rows for value in row]

    def of(self, command):
        return [message for message in self.messages if message["command"] == command]

    def ids(self, command):
        return [each for m in self.of(command) for each in (expand(m["ids"]) if "ids" in m else [int(m["id"])])]
