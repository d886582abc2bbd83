"""Completes the files that a component leaves open.

Python does that for a script's files as it frees them, but the adapter's threads and cycles keep a component's alive.
"""

from __future__ import annotations

import atexit
import gc
import io
import os
import stat
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

# Testing for it is much quicker than for the abstract class.
_NATIVE_BASE = io.IOBase.__mro__[1]


class _Completer:
    def __del__(self) -> None:
        complete_open_files()


def complete_at_exit() -> None:
    # A handler's argument is freed only after every handler has run, and any of them may still write.
    atexit.register(id, _Completer())


def complete_open_files() -> None:
    files = [each for each in gc.get_objects() if issubclass(type(each), _NATIVE_BASE) and _is_on_disk(each)]
    for file in files:
        _attempt(file, file.flush)
    # A compressor ends its stream only when it is closed, which leaves more in the file beneath it.
    for file in files:
        if isinstance(file, io.BufferedIOBase) and type(file).__module__ != "_io":
            _attempt(file, file.close)
    for file in files:
        _attempt(file, file.flush)


def _is_on_disk(file: Any) -> bool:
    """Flushing a pipe or a socket could wait for ever."""
    try:
        return bool(file.writable()) and stat.S_ISREG(os.fstat(file.fileno()).st_mode)
    except Exception:
        return False


def _attempt(file: Any, step: Callable[[], object]) -> None:
    try:
        if not file.closed:
            step()
    except Exception as error:
        print(f"could not complete {file!r}, which was left open: {error}", file=sys.stderr)
