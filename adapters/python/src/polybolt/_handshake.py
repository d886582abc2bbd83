"""Reads the host's first message, chooses the protocol and the codec, and replies."""

from __future__ import annotations

import os

from ._codecs import choose_batch_codec

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ._channel import Channel
    from ._driver import Driver
    from ._hooks import ComponentHooks

_VERSION = 1


class Handshake:
    def __init__(self, channel: Channel, component: ComponentHooks) -> None:
        """Waits for the host's handshake, copies its settings to the component, and creates the pid file."""
        self._channel = channel
        message = channel.receive()
        set_task_context(component, message.get("conf") or {}, message.get("context") or {})
        self._pid = component.pid
        with open(os.path.join(message["pidDir"], str(self._pid)), "w"):
            pass
        offer = message.get("polybolt") or {}
        self._chosen = choose_batch_codec(offer.get("codecs", [])) if _VERSION in offer.get("versions", []) else None
        # This is the host's offer of the batch protocol, or None if the classic protocol will be used.
        self.offer: dict[str, Any] | None = None if self._chosen is None else offer

    def reply(self, driver: Driver) -> None:
        """Tells the host what the driver accepts, and switches the channel to the chosen codec."""
        if self._chosen is None:
            self._channel.send({"pid": self._pid})
            return
        name, codec = self._chosen
        accepted = {"version": _VERSION, "codec": name, **driver.traits()}
        if driver.features:
            accepted["features"] = driver.features
        self._channel.send({"pid": self._pid, "polybolt": accepted})
        if self.offer and self.offer.get("profile"):
            from ._profile import Profile

            codec = driver.profile = Profile(codec)
        self._channel.codec = codec


def set_task_context(component: ComponentHooks, conf: dict[str, Any], context: dict[str, Any]) -> None:
    component.storm_conf = conf
    component.context = context
    component.pid = os.getpid()
    component.topology_name = conf.get("topology.name", "")
    component.debug = bool(conf.get("topology.debug"))
    component.task_id = context.get("taskid", 0)
    names = {str(task): name for task, name in context.get("task->component", {}).items()}
    component.component_name = context.get("componentid") or names.get(str(component.task_id), type(component).__name__)
