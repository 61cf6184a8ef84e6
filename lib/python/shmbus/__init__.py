"""Channels, locks, leaders, calls, a store and coherent caches for the processes of one machine.

Start with `Bus`, or with `shmbus.aio.Bus` under asyncio. Times are in seconds: 0 does not wait,
and None has no limit.
"""

from . import _native
from ._native import Lock, Request
from .bus import Bus
from .cache import Cached, Invalidator
from .channel import Listener, Sender
from .client import destroy
from .errors import (
    Closed, Error, Gap, InvalidArgument, OutcomeUnknown, RemoteError, Retry, Stolen, Timeout,
)
from .leader import Leadership
from .server import Server
from .store import Changes, Store
from .stream import Stream
from .values import CacheCounters, Change, Clone, Grant, Leader, Message

__version__ = _native.VERSION
__all__ = [
    "Bus", "CacheCounters", "Cached", "Change", "Changes", "Clone", "Closed", "Error", "Gap",
    "Grant", "InvalidArgument", "Invalidator", "Leader", "Leadership", "Listener", "Lock",
    "Message", "OutcomeUnknown", "RemoteError", "Request", "Retry", "Sender", "Server", "Stolen",
    "Store", "Stream", "Timeout", "destroy",
]
