"""Reads frames from the host and writes frames to it. Any thread may use the channel."""

from __future__ import annotations

import threading
from collections import deque
from time import monotonic

from ._values import make_encodable
from .exceptions import StormWentAwayError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from io import BufferedIOBase, RawIOBase
    from typing import Any

    from ._codecs import Codec

_JOINED_BYTES = 1 << 16


class Channel:
    def __init__(self, reader: BufferedIOBase, writer: RawIOBase | BufferedIOBase, codec: Codec) -> None:
        self.codec = codec
        self.last_write = monotonic()
        # This frame is appended to every write. A waiting spout sets it to the `waiting` message.
        self.trailer = b""
        self._reader = reader
        self._writer = writer
        self._broken = False
        self._writing = threading.RLock()
        self._unwritten: deque[bytes] = deque()
        self._asking = threading.Lock()
        # This is the lock of the condition `_arrival`. It has its own attribute because `with self._taking` is faster
        # than `with self._arrival`.
        self._taking = threading.RLock()
        self._arrival = threading.Condition(self._taking)
        self._someone_reads = False
        self._requests: deque[Any] = deque()
        self._task_ids: deque[Any] = deque()

    def frame(self, message: dict[str, Any]) -> bytes:
        try:
            return self.codec.frame(message)
        except (ValueError, OverflowError):
            return self.codec.frame(make_encodable(message, batch=True))

    def send(self, message: dict[str, Any]) -> None:
        self.write(self.frame(message))

    def write_all(self, frames: Iterable[bytes]) -> None:
        """Writes the frames. Small frames are joined into one write, so that the host wakes up only once for them."""
        joined = b""
        for frame in frames:
            joined += frame
            if len(joined) >= _JOINED_BYTES:
                self.write(joined)
                joined = b""
        if joined:
            self.write(joined)

    def write(self, frames: bytes) -> None:
        """Writes the bytes, and does not raise if the pipe is broken.

        The thread that serves requests finds out about a broken pipe when it calls `check` or `receive`.
        """
        with self._writing:
            self._unwritten.append(frames + self.trailer)
            # A signal handler that logs can call this method in the middle of another write. The interrupted write must
            # finish first, so return here. That write then sends the handler's frames too.
            if len(self._unwritten) > 1:
                return
            while self._unwritten:
                try:
                    self._write_whole(self._unwritten[0])
                finally:
                    self._unwritten.popleft()
            self.last_write = monotonic()

    def _write_whole(self, frames: bytes) -> None:
        rest = memoryview(frames)
        try:
            while rest:
                rest = rest[self._writer.write(rest) :]
            self._writer.flush()
        except ConnectionError:
            self._broken = True

    def check(self) -> None:
        if self._broken:
            raise StormWentAwayError

    def receive(self) -> dict[str, Any]:
        self.check()
        request: dict[str, Any] = self._take(self._requests)
        return request

    def ask_task_ids(self, emit: dict[str, Any]) -> list[int]:
        with self._asking:
            self.send({**emit, "need_task_ids": True})
            tasks: list[int] = self._take(self._task_ids)
            return tasks

    def _take(self, queue: deque[Any]) -> Any:
        """Returns the next message of a queue, which holds either requests or task ids.

        There is no reader thread: the thread that needs a message reads the pipe. If it reads a message of the other
        kind, it puts that message in the other queue.
        """
        while True:
            with self._taking:
                while self._someone_reads and not queue:
                    self._arrival.wait()
                if queue:
                    return queue.popleft()
                self._someone_reads = True
            try:
                self._read_one()
            finally:
                with self._taking:
                    self._someone_reads = False
                    self._arrival.notify_all()

    def _read_one(self) -> None:
        try:
            message = self.codec.read(self._reader)
        except ConnectionError:
            message = None
        if message is None:
            raise StormWentAwayError
        if isinstance(message, list):
            self._task_ids.append(message)
        elif message.get("command") == "task_ids":
            self._task_ids.append(message["tasks"])
        else:
            self._requests.append(message)
