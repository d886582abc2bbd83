"""Measures how a task's time is divided between the user's code and the codec, for `run --profile`."""

from __future__ import annotations

from time import perf_counter, thread_time

from ._codecs import Codec

TYPE_CHECKING = False
if TYPE_CHECKING:
    from io import BufferedIOBase
    from typing import Any


class Profile(Codec):
    """Wraps a codec and measures its CPU time. CPU time is used so that waiting for a frame does not count."""

    def __init__(self, codec: Codec) -> None:
        self._codec = codec
        self._codec_seconds = 0.0
        self._user_seconds = 0.0
        self.resume()

    def frame(self, message: object) -> bytes:
        started = thread_time()
        frame = self._codec.frame(message)
        self._codec_seconds += thread_time() - started
        return frame

    def read(self, pipe: BufferedIOBase) -> Any:
        started = thread_time()
        message = self._codec.read(pipe)
        self._codec_seconds += thread_time() - started
        return message

    def resume(self) -> None:
        self._resumed = perf_counter() - self._codec_seconds

    def pause(self) -> dict[str, float]:
        """Adds the time since `resume` to the time of the user's code, and returns the totals."""
        self._user_seconds += max(0, perf_counter() - self._codec_seconds - self._resumed)
        return {"user": self._user_seconds, "codec": self._codec_seconds}
