"""Flushes the files that a component leaves open, and closes the compressed ones.

Python normally does this when it frees a script's file objects at exit. Here the adapter's threads and reference cycles
keep the component alive, so its files would never be freed.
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

# This is the C base class of all files. `issubclass` is much faster with it than with the abstract `io.IOBase`.
_NATIVE_BASE = io.IOBase.__mro__[1]


class _Completer:
    def __del__(self) -> None:
        complete_open_files()


def complete_at_exit() -> None:
    # The files must be flushed and closed after all other exit handlers have run, because those may still write. Python
    # frees a handler's argument only after every handler has run, so the work is done in the argument's `__del__`.
    atexit.register(id, _Completer())


def complete_open_files() -> None:
    files = [each for each in gc.get_objects() if issubclass(type(each), _NATIVE_BASE) and _is_on_disk(each)]
    for file in files:
        _attempt(file, file.flush)
    # A compressed file writes its last bytes only when it is closed. They go to the underlying file, which therefore
    # needs a second flush.
    for file in files:
        if isinstance(file, io.BufferedIOBase) and type(file).__module__ != "_io":
            _attempt(file, file.close)
    for file in files:
        _attempt(file, file.flush)


def _is_on_disk(file: Any) -> bool:
    """Returns True for a writable regular file. Pipes and sockets are left out, because a flush could block forever."""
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
