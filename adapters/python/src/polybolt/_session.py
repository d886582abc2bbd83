"""Runs a component from start to end: it connects to the host, serves its requests, and exits the process."""

from __future__ import annotations

import os
import sys
import threading

from . import _stdio
from ._channel import Channel
from ._codecs import ClassicJson, ClassicMsgpack
from ._handshake import Handshake
from ._open_files import complete_at_exit, complete_open_files
from ._reports import describe
from .exceptions import StormWentAwayError

TYPE_CHECKING = False
if TYPE_CHECKING:
    import signal
    from collections.abc import Callable
    from typing import Any, NoReturn

    from ._driver import Driver
    from ._hooks import ComponentHooks

    NewDriver = Callable[[Channel, "dict[str, Any] | None"], Driver]
else:
    # Import the C module directly. `signal` only wraps it in enums, and building those slows down the start.
    import _signal as signal

_THREAD_GRACE_SECONDS = 0.5
_LARGE_BLOCK_BYTES = 8 << 20


class Transport:
    """Holds the streams that connect a component to its host, and the name of the handshake's codec."""

    def __init__(self, reader: Any = None, writer: Any = None, serializer: str = "json") -> None:
        if serializer not in ("json", "msgpack"):
            raise ValueError(f"serializer must be 'json' or 'msgpack', not {serializer!r}")
        self._reader = None if reader is sys.stdin else getattr(reader, "buffer", reader)
        self._writer = None if writer is sys.stdout else getattr(writer, "buffer", writer)
        self._serializer = serializer

    def is_terminal(self) -> bool:
        # Under `run --debug`, descriptor 0 is a terminal although there is a host. `may_have_no_host` excludes that
        # case.
        return self.may_have_no_host() and os.isatty(0)

    def may_have_no_host(self) -> bool:
        """Returns True if the component reads plain stdin and polybolt did not start it. Call it before `open`."""
        return self._reader is None and not _stdio.is_claimed()

    def open(self) -> Channel:
        codec = ClassicJson() if self._serializer == "json" else ClassicMsgpack()
        if self._reader and self._writer:
            return Channel(self._reader, self._writer, codec)
        stdin, stdout = _stdio.open_pipes()
        return Channel(self._reader or stdin, self._writer or stdout, codec)


def is_starting_worker() -> bool:
    """Returns True if this is a new worker process of `multiprocessing` that is importing its parent's script."""
    process = sys.modules.get("multiprocessing.process")
    # This is the flag by which `multiprocessing` itself detects a script without a main guard.
    return process is not None and getattr(process.current_process(), "_inheriting", False)


def run_component(component: ComponentHooks, transport: Transport, new_driver: NewDriver) -> NoReturn:
    if transport.is_terminal():
        print(_how_to_run(component), file=sys.stderr)
        sys.exit(2)
    may_have_no_host = transport.may_have_no_host()
    try:
        driver = _connect(component, transport.open(), new_driver)
    except StormWentAwayError:
        # No handshake came. If a test has imported the script, exit with an error, or the test would end here and seem
        # to have passed.
        sys.exit(_how_to_run(component) if may_have_no_host else 0)
    complete_at_exit()
    try:
        _while_host_is_there(driver.serve)
        with driver.hook_lock:
            _while_host_is_there(driver.close)
    except SystemExit as request:
        _exit(request.code)
    except Exception as error:
        _exit(describe(error))
    _exit(0)


def _while_host_is_there(work: Callable[[], object]) -> None:
    try:
        work()
    except StormWentAwayError:
        return


def _how_to_run(component: ComponentHooks) -> str:
    return (
        f"{type(component).__name__} is a polybolt component: a host starts it and talks to it over stdin.\n"
        "Name its script in a topology file, then use: polybolt run topology.yaml\n"
        'To import it, as in a test, put its run() under `if __name__ == "__main__":`'
    )


def _connect(component: ComponentHooks, channel: Channel, new_driver: NewDriver) -> Driver:
    handshake = Handshake(channel, component)
    driver = new_driver(channel, handshake.offer)
    if driver.batch:
        _ignore_sigterm()
        # Allocate one large block and free it at once. After glibc has freed a block of this size, it keeps freed
        # memory instead of returning it to the system. Later frames then reuse that memory, which is faster than
        # getting new pages.
        bytes(_LARGE_BLOCK_BYTES)
    handshake.reply(driver)
    component._polybolt = driver
    driver.connect_logging()
    return driver


def _ignore_sigterm() -> None:
    """Keeps the process alive after SIGTERM.

    A service manager signals the host and its tasks at the same time, and the host still needs the tasks to finish the
    tuples in flight.
    """
    if threading.current_thread() is threading.main_thread() and signal.getsignal(signal.SIGTERM) == signal.SIG_DFL:
        # Use an empty handler and not SIG_IGN, because programs that the component starts would inherit SIG_IGN.
        signal.signal(signal.SIGTERM, lambda *_: None)
        # Forked children get the default action back, because `multiprocessing` ends its workers with SIGTERM.
        os.register_at_fork(after_in_child=lambda: signal.signal(signal.SIGTERM, signal.SIG_DFL))


def _exit(code: str | int | None) -> NoReturn:
    """Exits like `sys.exit`, except that a thread which the component left running cannot keep the process alive."""
    status = _exit_status(code)
    if any(not thread.daemon and thread is not threading.current_thread() for thread in threading.enumerate()):
        deadline = threading.Timer(_THREAD_GRACE_SECONDS, exit_now, [status])
        deadline.daemon = True
        deadline.start()
    sys.exit(status)


def exit_now(code: str | int | None) -> NoReturn:
    """Ends the whole process at once. Unlike `sys.exit`, it works from any thread."""
    status = _exit_status(code)
    complete_open_files()
    os._exit(status)


def _exit_status(code: object) -> int:
    """Converts the argument of `sys.exit` to an exit status, as Python does.

    None means 0. Any other value that is not an integer is printed and means 1.
    """
    if code is None or isinstance(code, int):
        return code or 0
    print(code, file=sys.stderr)
    return 1
