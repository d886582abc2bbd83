"""A component's life: the handshake, serving the host, and the exit."""

from __future__ import annotations

import os
import sys
import threading

from . import _stdio
from ._channel import Channel
from ._codecs import ClassicJson, ClassicMsgpack, choose_batch_codec
from ._open_files import complete_at_exit, complete_open_files
from ._reports import describe
from .exceptions import StormWentAwayError

TYPE_CHECKING = False
if TYPE_CHECKING:
    import signal
    from collections.abc import Callable
    from typing import Any, NoReturn

    from .component import Component
else:
    # `signal` only wraps this in enums, which take long to build.
    import _signal as signal

_VERSION = 1
_THREAD_GRACE_SECONDS = 0.5
_LARGE_BLOCK_BYTES = 8 << 20


class Transport:
    """Where a component finds its host, and in which codec the handshake comes."""

    def __init__(self, reader: Any = None, writer: Any = None, serializer: str = "json") -> None:
        if serializer not in ("json", "msgpack"):
            raise ValueError(f"serializer must be 'json' or 'msgpack', not {serializer!r}")
        self._reader = None if reader is sys.stdin else getattr(reader, "buffer", reader)
        self._writer = None if writer is sys.stdout else getattr(writer, "buffer", writer)
        self._serializer = serializer

    def is_terminal(self) -> bool:
        # Under a debugger, descriptor 0 is the terminal once the pipes are claimed.
        return self.may_have_no_host() and os.isatty(0)

    def may_have_no_host(self) -> bool:
        """Whether it is on plain stdin, with no sign of polybolt. Ask before `open`."""
        return self._reader is None and not _stdio.is_claimed()

    def open(self) -> Channel:
        codec = ClassicJson() if self._serializer == "json" else ClassicMsgpack()
        if self._reader and self._writer:
            return Channel(self._reader, self._writer, codec)
        stdin, stdout = _stdio.open_pipes()
        return Channel(self._reader or stdin, self._writer or stdout, codec)


def is_starting_worker() -> bool:
    """Whether this is a new process of `multiprocessing` that is importing its parent's script."""
    process = sys.modules.get("multiprocessing.process")
    # This is the flag by which `multiprocessing` itself detects a script without a main guard.
    return process is not None and getattr(process.current_process(), "_inheriting", False)


def run_component(component: Component) -> NoReturn:
    transport = component._polybolt_transport
    if transport.is_terminal():
        print(_how_to_run(component), file=sys.stderr)
        sys.exit(2)
    may_have_no_host = transport.may_have_no_host()
    try:
        _shake_hands(component, transport.open())
    except StormWentAwayError:
        # A test that imported the script would otherwise end here, and seem to have passed.
        sys.exit(_how_to_run(component) if may_have_no_host else 0)
    complete_at_exit()
    try:
        _while_host_is_there(component._polybolt.serve)
        with component._polybolt.turn:
            _while_host_is_there(component._polybolt.close)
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


def _how_to_run(component: Component) -> str:
    return (
        f"{type(component).__name__} is a polybolt component: a host starts it and talks to it over stdin.\n"
        "Name its script in a topology file, then use: polybolt run topology.yaml\n"
        'To import it, as in a test, put its run() under `if __name__ == "__main__":`'
    )


def _shake_hands(component: Component, channel: Channel) -> None:
    handshake = channel.receive()
    learn_place(component, handshake.get("conf") or {}, handshake.get("context") or {})
    with open(os.path.join(handshake["pidDir"], str(component.pid)), "w"):
        pass

    offer = handshake.get("polybolt") or {}
    chosen = choose_batch_codec(offer.get("codecs", [])) if _VERSION in offer.get("versions", []) else None
    driver = component._polybolt_driver(channel, None if chosen is None else offer)
    if chosen is None:
        channel.send({"pid": component.pid})
    else:
        name, codec = chosen
        _outlive_sigterm()
        # Once glibc has freed a block this large it keeps freed memory, and frames need no fresh pages.
        bytes(_LARGE_BLOCK_BYTES)
        accepted = {"version": _VERSION, "codec": name, **driver.traits()}
        if driver.features:
            accepted["features"] = driver.features
        channel.send({"pid": component.pid, "polybolt": accepted})
        if offer.get("profile"):
            from ._profile import Profile

            codec = driver.profile = Profile(codec)
        channel.codec = codec
    component._polybolt = driver
    driver.connect_logging()


def learn_place(component: Component, conf: dict[str, Any], context: dict[str, Any]) -> None:
    component.storm_conf = conf
    component.context = context
    component.pid = os.getpid()
    component.topology_name = conf.get("topology.name", "")
    component.debug = bool(conf.get("topology.debug"))
    component.task_id = context.get("taskid", 0)
    names = {str(task): name for task, name in context.get("task->component", {}).items()}
    component.component_name = context.get("componentid") or names.get(str(component.task_id), type(component).__name__)


def _outlive_sigterm() -> None:
    """A service manager signals the host and its children at once, and the host then needs them to drain."""
    if threading.current_thread() is threading.main_thread() and signal.getsignal(signal.SIGTERM) == signal.SIG_DFL:
        # A handler, since programs that the component starts would inherit SIG_IGN.
        signal.signal(signal.SIGTERM, lambda *_: None)
        # multiprocessing ends its forked workers with SIGTERM.
        os.register_at_fork(after_in_child=lambda: signal.signal(signal.SIGTERM, signal.SIG_DFL))


def _exit(code: str | int | None) -> NoReturn:
    """Like `sys.exit`, but a thread that the component left running cannot keep the process alive."""
    status = _exit_status(code)
    if any(not thread.daemon and thread is not threading.current_thread() for thread in threading.enumerate()):
        deadline = threading.Timer(_THREAD_GRACE_SECONDS, exit_now, [status])
        deadline.daemon = True
        deadline.start()
    sys.exit(status)


def exit_now(code: str | int | None) -> NoReturn:
    """Like `sys.exit`, but it ends the process from any thread."""
    status = _exit_status(code)
    complete_open_files()
    os._exit(status)


def _exit_status(code: object) -> int:
    """Reads the argument of `sys.exit` as Python does: anything but a number is printed, and means 1."""
    if code is None or isinstance(code, int):
        return code or 0
    print(code, file=sys.stderr)
    return 1
