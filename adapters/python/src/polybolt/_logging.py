"""Sends the standard library's logging to the host. This module is imported only if the component uses logging."""

from __future__ import annotations

import logging
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ._hooks import ComponentHooks

LEVEL_NAMES = ("trace", "debug", "info", "warn", "error")
_THRESHOLDS = {"trace": 5, "debug": 10, "info": 20, "warn": 30, "warning": 30, "error": 40, "critical": 50}


class _HostHandler(logging.Handler):
    def __init__(self, component: ComponentHooks) -> None:
        super().__init__()
        self._component = component
        self.setFormatter(logging.Formatter(component.storm_conf.get("pystorm.log.format")))

    def emit(self, record: logging.LogRecord) -> None:
        reached = [name for name, threshold in _THRESHOLDS.items() if record.levelno >= threshold]
        try:
            self._component.log(self.format(record), reached[-1] if reached else "trace")
        except Exception:
            self.handleError(record)


def logger_for(component: ComponentHooks) -> logging.Logger:
    return logging.getLogger(f"polybolt.{type(component).__name__}")


def _threshold(component: ComponentHooks) -> int:
    wanted = "debug" if component.debug else component.storm_conf.get("pystorm.log.level", "info")
    return _THRESHOLDS.get(wanted, logging.INFO)


def private_logger(component: ComponentHooks) -> logging.Logger:
    """Returns a logger for a component under test.

    That component shares its process with the tests, so the root logger must not be changed.
    """
    logger = logging.Logger(logger_for(component).name, _threshold(component))
    logger.addHandler(_HostHandler(component))
    return logger


def connect(component: ComponentHooks) -> None:
    logger_for(component).setLevel(_threshold(component))
    root = logging.getLogger()
    # Other loggers take their level from the root logger. Its default level, WARNING, would hide their `info` messages.
    if not root.handlers and root.level == logging.WARNING:
        root.setLevel(_threshold(component))
    if not any(map(_reaches_host, root.handlers)):
        root.addHandler(_HostHandler(component))


def _reaches_host(handler: logging.Handler) -> bool:
    return isinstance(handler, _HostHandler) or getattr(handler, "stream", None) in (sys.stdout, sys.stderr)
