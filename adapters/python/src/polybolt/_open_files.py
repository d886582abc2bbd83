"""Completes the files that a component leaves open.

Python does that for a script's files as it frees them, but the adapter's threads and cycles keep a component's alive.
"""

from __future__ import annotations

import gc
import io
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any


def complete_open_files() -> None:
    objects = gc.get_objects()
    # Looking for the native base spares each type the slow test of an abstract class.
    kinds = {kind for kind in set(map(type, objects)) if io.IOBase.__mro__[1] in kind.__mro__}
    files = [each for each in objects if type(each) in kinds]
    for file in files:
        _complete(file, file.flush)
    # A compressor ends its stream only when it is closed. The others stay open for whoever logs last.
    for file in files:
        if isinstance(file, io.BufferedIOBase) and type(file).__module__ != "_io":
            _complete(file, file.close)


def _complete(file: Any, step: Callable[[], object]) -> None:
    try:
        if file.writable():
            step()
    except (ValueError, ConnectionError):
        # It is closed already, or nobody reads it.
        return
    except Exception as error:
        print(f"could not complete {file!r}, which was left open: {error}", file=sys.stderr)
