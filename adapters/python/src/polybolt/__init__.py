"""Write spouts and bolts for polybolt and Apache Storm."""

from . import _stdio

_stdio.claim_if_hosted()

from ._tuple import Batch, Tuple
from .bolt import BatchingBolt, Bolt, TicklessBatchingBolt
from .component import Component
from .spout import ReliableSpout, Spout

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .windows import Session, Sliding, Tumbling, Window, WindowBolt

__version__ = "0.1.0"
__all__ = [
    "Batch",
    "BatchingBolt",
    "Bolt",
    "Component",
    "ReliableSpout",
    "Session",
    "Sliding",
    "Spout",
    "TicklessBatchingBolt",
    "Tumbling",
    "Tuple",
    "Window",
    "WindowBolt",
]


def __getattr__(name: str) -> object:
    """Imports the window classes on first use, so that a component without windows starts faster."""
    if name not in __all__:
        raise AttributeError(f"module 'polybolt' has no attribute {name!r}")
    from . import windows

    return getattr(windows, name)
