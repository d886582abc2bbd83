"""Reserves stdin and stdout for the protocol, so that no other code in the process can read or write them."""

from __future__ import annotations

import io
import os
import sys
from functools import cache

_TERMINAL_INPUT, _TERMINAL_OUTPUT = 3, 4


def claim_if_hosted() -> None:
    if "POLYBOLT_TASK" in os.environ:
        claim()


@cache
def claim() -> tuple[int, int]:
    """Returns private descriptors for the pipes from and to the host.

    After this call, stdin is empty and stdout goes to stderr. Under `run --debug`, both are the user's terminal
    instead.
    """
    # Remove the variables, so that a child process of this task does not behave as if it were a task.
    os.environ.pop("POLYBOLT_TASK", None)
    debugging = os.environ.pop("POLYBOLT_DEBUG", None) == "1"
    pipes = os.dup(0), os.dup(1)
    for pipe in pipes:
        os.set_blocking(pipe, True)
    if debugging:
        os.dup2(_TERMINAL_INPUT, 0)
        os.dup2(_TERMINAL_OUTPUT, 1)
    else:
        _point_at_nothing(0)
        os.dup2(2, 1)
    # `reconfigure` also flushes, so text that was printed earlier goes to the new destination and not to the host.
    for stream in (sys.__stdout__, sys.__stderr__):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace", line_buffering=True)
    return pipes


def is_claimed() -> bool:
    return claim.cache_info().currsize > 0


def open_pipes() -> tuple[io.BufferedIOBase, io.FileIO]:
    from_host, to_host = claim()
    os.register_at_fork(after_in_child=lambda: _point_at_nothing(from_host, to_host))
    reader = io.BufferedReader(io.FileIO(from_host, "r", closefd=False), 1 << 16)
    return reader, io.FileIO(to_host, "w", closefd=False)


def _point_at_nothing(*descriptors: int) -> None:
    nothing = os.open(os.devnull, os.O_RDWR)
    for descriptor in descriptors:
        os.dup2(nothing, descriptor)
    os.close(nothing)
