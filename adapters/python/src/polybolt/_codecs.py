"""Turns messages into frames and back.

A codec's `read` returns None when the input ends, even in the middle of a frame.
"""

from __future__ import annotations

import json
from abc import ABC, abstractmethod

from ._values import MARKER, escape_bytes, snapshot, unescape

TYPE_CHECKING = False
if TYPE_CHECKING:
    from io import BufferedIOBase
    from typing import Any

_MARKER_BYTES = MARKER.encode()
_to_json = json.JSONEncoder(
    ensure_ascii=False, allow_nan=False, check_circular=False, separators=(",", ":"), default=escape_bytes
).encode


class Codec(ABC):
    @abstractmethod
    def frame(self, message: object) -> bytes: ...

    @abstractmethod
    def read(self, pipe: BufferedIOBase) -> Any: ...


class ClassicJson(Codec):
    def frame(self, message: object) -> bytes:
        # Escape the DEL character. Storm's parser crashes on an unescaped one when it is set up for direct emits.
        return _to_json(message).encode().replace(b"\x7f", b"\\u007f") + b"\nend\n"

    def read(self, pipe: BufferedIOBase) -> Any:
        lines: list[bytes] = []
        for line in pipe:
            if line in (b"end\n", b"end\r\n"):
                return json.loads(b"".join(lines))
            lines.append(line)
        return None


class ClassicMsgpack(Codec):
    """Implements pystorm's `serializer="msgpack"`.

    Messages follow each other with no framing, and the handshake is msgpack too.
    """

    def __init__(self) -> None:
        import msgpack

        self._pack = msgpack.packb
        self._unpacker = msgpack.Unpacker(strict_map_key=False, max_buffer_size=0)

    def frame(self, message: object) -> bytes:
        frame: bytes = self._pack(message)
        return frame

    def read(self, pipe: BufferedIOBase) -> Any:
        while (message := next(self._unpacker, None)) is None and (chunk := pipe.read1()):
            self._unpacker.feed(chunk)
        return message


class BatchJson(Codec):
    def frame(self, message: object) -> bytes:
        return _to_json(message).encode() + b"\n"

    def read(self, pipe: BufferedIOBase) -> Any:
        line = pipe.readline()
        return _with_values_unescaped(json.loads(line), line) if line.endswith(b"\n") else None


class BatchMsgpack(Codec):
    def __init__(self) -> None:
        import msgpack

        self._packer = msgpack.Packer
        self._unpack = msgpack.unpackb

    def frame(self, message: object) -> bytes:
        # With `strict_types` the packer tests only for exact types, which is faster. It passes an instance of a
        # subclass, which is rare, to `snapshot`, which converts it to the base type.
        body: bytes = self._packer(strict_types=True, default=snapshot).pack(message)
        return b"\xc1" + len(body).to_bytes(4, "big") + body

    def read(self, pipe: BufferedIOBase) -> Any:
        header = pipe.read(5)
        if len(header) < 5:
            return None
        size = int.from_bytes(header[1:], "big")
        body = pipe.read(size)
        return _with_values_unescaped(self._unpack(body, strict_map_key=False), body) if len(body) == size else None


def _with_values_unescaped(message: dict[str, Any], frame: bytes) -> dict[str, Any]:
    # Values need unescaping only if the frame contains the escape marker. Search for the marker's first byte first,
    # because that is many times faster than a search for the whole marker.
    if "values" in message and _MARKER_BYTES[:1] in frame and _MARKER_BYTES in frame:
        message["values"] = unescape(message["values"])
    return message


def choose_batch_codec(offered: list[str]) -> tuple[str, Codec] | None:
    for name in offered:
        if name == "json":
            return name, BatchJson()
        if name == "msgpack":
            try:
                return name, BatchMsgpack()
            except ImportError:
                continue
    return None
