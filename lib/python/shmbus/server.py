"""Serving a name on the C library's threads."""

import atexit
import errno
import inspect
import os
import threading
import time
from collections.abc import Callable

from . import _native, answer
from ._native import Request
from .closing import Closing
from .errors import InvalidArgument
from .values import Data, Grant

# How long the interpreter's exit waits for handlers, in seconds.
_EXIT_GRACE = 2
_WORKERS_MAX = 1024

# A server runs until it is closed, whether or not the program keeps it.
_running: set["Server"] = set()
# Its `inside` is set on the threads that run a service's functions.
_thread = threading.local()


class _Service:
    """The callbacks, which let no exception out."""

    def __init__(
        self, name: str, handler: Callable[[Request], Data | None],
        start: Callable[[Grant], object] | None, stop: Callable[[], object] | None,
    ) -> None:
        if not callable(handler) or any(map(inspect.iscoroutinefunction, (handler, start, stop))):
            raise TypeError("a service needs plain functions; shmbus.aio.Bus serves async ones")
        self.name, self.handler, self.start, self.stop = name, handler, start, stop
        self.has_no_term = threading.Event()
        self.has_no_term.set()

    def open(self, grant: Grant) -> bytes | None:
        _thread.inside = True
        self.has_no_term.clear()
        try:
            if self.start:
                self.start(grant)
        except BaseException as error:
            self.has_no_term.set()
            return answer.report(self.name, "start function", error)
        return None

    def handle(self, request: Request) -> None:
        _thread.inside = True
        try:
            answer.succeed(request, self.handler(request))
        except BaseException as error:
            answer.fail(self.name, request, error)

    def close(self, _: None) -> None:
        try:
            if self.stop:
                self.stop()
        except BaseException as error:
            answer.report(self.name, "stop function", error)
        self.has_no_term.set()


class Server(Closing):
    """An offer to serve a name. A forked child does not inherit it."""

    def __init__(
        self, bus: _native.Bus, name: str, handler: Callable[[Request], Data | None],
        start: Callable[[Grant], object] | None, stop: Callable[[], object] | None, workers: int,
    ) -> None:
        if not 1 <= workers <= _WORKERS_MAX:
            raise InvalidArgument(errno.EINVAL, f"a server has 1 to {_WORKERS_MAX} workers")
        service = self._service = _Service(name, handler, start, stop)
        self._bus = bus
        self._closed = threading.Event()
        self._server = _native.Server(
            bus, name, (service.open, service.handle, service.close, workers))
        _running.add(self)

    def resign(self) -> None:
        """Start to end the current term, and queue for another."""
        self._server.resign()

    def wait(self, timeout: float | None = None) -> bool:
        """Wait until the server has been closed. False if it has not."""
        return self not in _running or self._closed.wait(timeout)

    def close(self) -> None:
        """Withdraw, and wait for running handlers and `stop`, except from inside a service."""
        if self not in _running:
            return
        self._server.withdraw()
        if hasattr(_thread, "inside"):
            threading.Thread(target=self._finish, name="shmbus-close", daemon=True).start()
        else:
            self._finish()

    def _finish(self) -> None:
        # The library would wait for this too, but deaf to Ctrl-C.
        self._service.has_no_term.wait()
        self._server.close()
        _running.discard(self)
        self._closed.set()


def close_all(bus: _native.Bus) -> None:
    for server in list(_running):
        if server._bus is bus:
            server.close()


@atexit.register
def _end_terms() -> None:
    deadline = time.monotonic() + _EXIT_GRACE
    servers = list(_running)
    for server in servers:
        server._server.withdraw()
    for server in servers:
        server._service.has_no_term.wait(deadline - time.monotonic())
    _native.end_callbacks()
    for server in servers:
        server._server.close()
    _running.clear()


os.register_at_fork(after_in_child=_running.clear)
