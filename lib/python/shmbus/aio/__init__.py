"""shmbus for asyncio. The values and exceptions are those of `shmbus`."""

from .bus import Bus
from .channel import Listener, Sender
from .leader import Leadership
from .lock import Lock
from .server import Server
from .store import Changes, Store
from .stream import Stream

__all__ = [
    "Bus", "Changes", "Leadership", "Listener", "Lock", "Sender", "Server", "Store", "Stream",
]
