"""Prepares log messages and tracebacks for the host's log."""

from __future__ import annotations

import os

from .exceptions import StateError

_PACKAGE = os.path.dirname(__file__) + os.sep
_MAX_CHARACTERS = 1 << 20
_LAST_LINE = "_polybolt_last_line"


def sendable(text: str) -> str:
    if len(text) > _MAX_CHARACTERS:
        text = f"{text[:_MAX_CHARACTERS]}... ({len(text)} characters in all)"
    return text.encode(errors="backslashreplace").decode()


def add_last_line(error: BaseException, line: str) -> None:
    """Makes the text that `describe` returns for this error end with `line`.

    `BaseException.add_note` would need Python 3.11.
    """
    vars(error)[_LAST_LINE] = "\n" + line


def describe(error: BaseException) -> str:
    """Returns the error's traceback as text, without the adapter's own frames."""
    from traceback import TracebackException

    if isinstance(error, StateError):
        return sendable(str(error))
    report = TracebackException.from_exception(error)
    link: TracebackException | None = report
    while link is not None:
        link.stack[:] = [frame for frame in link.stack if not frame.filename.startswith(_PACKAGE)]
        link = link.__cause__ or link.__context__
    return sendable("".join(report.format()).rstrip()) + sendable(vars(error).pop(_LAST_LINE, ""))
