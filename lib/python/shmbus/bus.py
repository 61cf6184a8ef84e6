"""The blocking form of a bus."""

import threading
from collections.abc import Callable

from . import _native, server
from ._native import Lock, Request
from .channel import Listener, Sender, listener_flags, sender_flags
from .client import Client, by_name
from .leader import Leadership
from .lock import lock_flags
from .server import Server
from .store import Store
from .stream import Stream
from .values import Data, Grant, Leader


class _Callers(threading.local):
    """Each thread has its own, so that their calls run side by side."""

    def __init__(self, bus: _native.Bus) -> None:
        self.of = by_name(lambda name: _native.Caller(bus, name))


class Bus(Client):
    """One client of a bus. It and all that it gives are safe from any thread, and after fork()."""

    def _set_up(self) -> None:
        self._callers = _Callers(self._bus)

    def post(self, name: str, data: Data, timeout: float | None = None) -> None:
        """Send to every listener of a channel. While it is full, wait for the slowest."""
        self._posters(name).post(data, timeout)

    def sender(self, name: str, *, overrun: bool = False) -> Sender:
        """With `overrun` it never waits, and a listener that is too far behind gets a Gap."""
        return Sender(_native.Channel(self._bus, name, sender_flags(overrun)))

    def listen(self, name: str, *, lossy: bool = False) -> Listener:
        """Get every later message. Unless it is `lossy`, senders wait when it falls behind."""
        return Listener(_native.Channel(self._bus, name, listener_flags(lossy)))

    def lock(
        self, name: str, *, shared: bool = False, steal: bool = False,
        timeout: float | None = None,
    ) -> Lock:
        """A lock, not yet taken. `timeout` is for each wait to take it."""
        return Lock(self._bus, name, lock_flags(shared, steal), timeout)

    def lead(
        self, name: str, value: Data | None = "", *, timeout: float | None = None
    ) -> Leadership:
        """Entering it waits to be elected, then announces `value` unless that is None."""
        return Leadership(self._bus, name, value, timeout)

    def follow(self, name: str) -> Stream[Leader | None]:
        """The announced leader, if there is one, and then each change; None for no leader."""
        return Stream(_native.Follower(self._bus, name))

    def call(
        self, name: str, data: Data = "", *, timeout: float = 5, idempotent: bool = False,
        key: str | None = None, order: str | None = None,
    ) -> str | bytes:
        """Call whichever process serves the name, and return its reply.

        If the leader changes, a call that is `idempotent` or has an operation `key` goes to the
        next. Calls with the same `order` run one after another.
        """
        return self._callers.of(name).call(data, timeout, idempotent, key, order)

    def serve(
        self, name: str, handler: Callable[[Request], Data | None], *,
        start: Callable[[Grant], object] | None = None, stop: Callable[[], object] | None = None,
        workers: int = 8,
    ) -> Server:
        """Offer to serve the name on up to `workers` threads, until the server is closed.

        In each term that this process wins, `start` runs before the first request, and `stop`
        after the last and before any successor starts.
        """
        return Server(self._bus, name, handler, start, stop, workers)

    def store(self) -> Store[str]:
        """The bus's shared values, as text."""
        return Store(self._bus, is_text=True)

    def binary_store(self) -> Store[bytes]:
        """The same values, as bytes."""
        return Store(self._bus, is_text=False)

    def close(self) -> None:
        """Close the servers, release the locks, and end every wait with Closed."""
        server.close_all(self._bus)
        self._bus.close()
