"""Defines the exceptions that the adapter may raise inside a component's code."""


class StateError(Exception):
    """State cannot be saved or read."""


class StormWentAwayError(BaseException):
    """The host has closed the pipe."""


class WaitAbandoned(BaseException):
    """The host wants a spout to leave its `waiting` block and answer the host's request."""
