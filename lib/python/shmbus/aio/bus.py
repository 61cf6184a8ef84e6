"""The asyncio form of a bus."""

import weakref
from collections.abc import Callable

from .. import _native
from ..channel import listener_flags, sender_flags
from ..client import Client, by_name
from ..lock import lock_flags
from ..values import Data, Grant, Leader
from .channel import Listener, Sender
from .leader import Leadership
from .lock import Lock
from .pump import Pump, new_context
from .server import Handler, Server
from .store import Store
from .stream import Stream
from .waiting import when_room


class Bus(Client):
    """As shmbus.Bus. It can be made before a loop runs, and is used by one loop at a time."""

    def _set_up(self) -> None:
        bus = self._bus
        self._pump = Pump(bus)
        self._callers = by_name(lambda name: _native.Caller(bus, name))
        self._servers: weakref.WeakSet[Server] = weakref.WeakSet()

    async def post(self, name: str, data: Data, timeout: float | None = None) -> None:
        """Send to every listener of a channel. While it is full, wait for the slowest."""
        await when_room(lambda: self._posters(name).post(data, 0), timeout)

    def sender(self, name: str, *, overrun: bool = False) -> Sender:
        """With `overrun` it never waits, and a listener that is too far behind gets a Gap."""
        return Sender(_native.Channel(self._bus, name, sender_flags(overrun)))

    def listen(self, name: str, *, lossy: bool = False) -> Listener:
        """Get every later message. Unless it is `lossy`, senders wait when it falls behind."""
        return Listener(self._pump, name, listener_flags(lossy))

    def lock(
        self, name: str, *, shared: bool = False, steal: bool = False,
        timeout: float | None = None,
    ) -> Lock:
        """A lock, not yet taken. `timeout` is for each wait to take it."""
        return Lock(self._pump, name, lock_flags(shared, steal), timeout)

    def lead(
        self, name: str, value: Data | None = "", *, timeout: float | None = None
    ) -> Leadership:
        """Entering it waits to be elected, then announces `value` unless that is None."""
        return Leadership(self._pump, name, value, timeout)

    def follow(self, name: str) -> Stream[Leader | None]:
        """The announced leader, if there is one, and then each change; None for no leader."""
        follower = _native.Follower(self._bus, name)
        # Its events use nothing up, so it can be its own bell.
        return Stream(self._pump, follower, follower)

    async def call(
        self, name: str, data: Data = "", *, timeout: float = 5, idempotent: bool = False,
        key: str | None = None, order: str | None = None,
    ) -> str | bytes:
        """As shmbus.Bus.call(). A call that is cancelled may still run, until its timeout."""
        self._pump.attach()
        # Held here until the reply, since closing it would give the call up.
        caller = self._callers(name)
        context = new_context()
        caller.call(data, timeout, idempotent, key, order, context)
        reply: str | bytes = await self._pump.next_event(context)
        return reply

    def serve(
        self, name: str, handler: Handler, *, start: Callable[[Grant], object] | None = None,
        stop: Callable[[], object] | None = None,
    ) -> Server:
        """As shmbus.Bus.serve(), on the running loop. Each function may be plain or async."""
        server = Server(self._pump, name, handler, start, stop)
        self._servers.add(server)
        return server

    def store(self) -> Store[str]:
        """The bus's shared values, as text."""
        return Store(self._pump, is_text=True)

    def binary_store(self) -> Store[bytes]:
        """The same values, as bytes."""
        return Store(self._pump, is_text=False)

    def close(self) -> None:
        """Cancel the servers' handlers, release the locks, and end every wait with Closed."""
        self._pump.close()

    async def aclose(self) -> None:
        """The same, after letting the servers' handlers finish."""
        try:
            for server in list(self._servers):
                await server.aclose()
        finally:
            self.close()

    async def __aenter__(self) -> "Bus":
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.aclose()
