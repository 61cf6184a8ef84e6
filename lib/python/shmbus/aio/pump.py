"""Takes a client's events when its descriptor is readable, and hands them to those who wait."""

import asyncio
import errno
import itertools
from collections.abc import Callable
from typing import Any

from .. import _native
from ..errors import Closed, Error

#: A number that tells whom an event is for.
new_context = itertools.count(1).__next__


class Pump:
    def __init__(self, bus: _native.Bus) -> None:
        self.bus = bus
        #: Each is given the type and value of every event of its context.
        self.subscribers: dict[int, Callable[[int, Any], None]] = {}
        self._waiters: dict[int, list[asyncio.Future[Any]]] = {}
        self._loop: asyncio.AbstractEventLoop | None = None
        self._fd = -1
        self._forks = _native.forks()

    def attach(self) -> asyncio.AbstractEventLoop:
        """Move to the running loop, if the pump is not there yet."""
        loop = asyncio.get_running_loop()
        self._disown_if_inherited()
        if loop is not self._loop:
            if self._runs_elsewhere():
                raise RuntimeError("this bus is in use by another event loop; give each its own")
            self._detach()
            self._fd = self.bus.event_fd()
            loop.add_reader(self._fd, self._take)
            self._loop = loop
        return loop

    async def next_event(self, context: int) -> Any:
        """The value of the context's next event, which is raised if it is an error."""
        future = self.attach().create_future()
        waiters = self._waiters.setdefault(context, [])
        waiters.append(future)
        try:
            return await future
        finally:
            waiters.remove(future)
            if not waiters and self._waiters.get(context) is waiters:
                del self._waiters[context]

    def wake(self, context: int) -> None:
        """As if an event had come. Safe from any thread."""
        self._on_loop(lambda: self._deliver(context, None))

    def close(self) -> None:
        """Close the bus, and end every wait. Safe from any thread."""
        self._on_loop(self._close)

    def _close(self) -> None:
        self._abandon(Closed(errno.ESHUTDOWN, "the bus has been closed"))
        self.bus.close()

    def _take(self) -> None:
        try:
            events = self.bus.take_events()
        except Error as error:
            self._abandon(error)
            return
        for context, kind, value in events:
            if subscriber := self.subscribers.get(context):
                subscriber(kind, value)
            else:
                self._deliver(context, value)

    def _deliver(self, context: int, value: object) -> None:
        for future in self._waiters.get(context, ()):
            if future.done() or future.get_loop().is_closed():
                continue
            if isinstance(value, Error):
                future.set_exception(value)
            else:
                future.set_result(value)

    def _abandon(self, error: Error) -> None:
        self._detach()
        for context in list(self._waiters):
            self._deliver(context, type(error)(error.errno, error.strerror))
        for subscriber in list(self.subscribers.values()):
            subscriber(_native.EVENT_SERVER_DONE, error)

    def _detach(self) -> None:
        if self._loop:
            self._loop.remove_reader(self._fd)
        self._loop = None

    def _disown_if_inherited(self) -> None:
        """The parent's loop must not be touched, since its epoll set is shared with this child."""
        if self._forks != _native.forks():
            self._forks = _native.forks()
            self._loop = None
            self._waiters = {}
            self.subscribers = {}

    def _runs_elsewhere(self) -> bool:
        loop = self._loop
        return loop is not None and loop.is_running() and loop is not asyncio._get_running_loop()

    def _on_loop(self, action: Callable[[], None]) -> None:
        self._disown_if_inherited()
        if self._loop and self._runs_elsewhere():
            self._loop.call_soon_threadsafe(action)
            return
        action()
        # This may be a signal handler, after which the loop would go back to sleep.
        if loop := asyncio._get_running_loop():
            loop.call_soon_threadsafe(lambda: None)
