"""Named locks, granted in the order asked."""

import errno
import threading
from operator import attrgetter
from typing import TYPE_CHECKING

from . import _native
from .errors import InvalidArgument
from .values import Grant


def lock_flags(shared: bool, steal: bool) -> int:
    if shared and steal:
        raise InvalidArgument(errno.EINVAL, "a shared lock cannot steal")
    return (_native.SHARED if shared else _native.EXCLUSIVE) | (_native.STEAL if steal else 0)


class _Direct(property):
    """Stands for a method of another object. ExitStack looks it up on the class, and calls it."""

    def __call__(self, instance: object, *arguments: object) -> object:
        return self.__get__(instance)(*arguments)


class Lock(threading.local):
    """Excludes threads as well as processes. A hold belongs to its thread, and does not nest."""

    def __init__(self, bus: _native.Bus, name: str, flags: int, timeout: float | None) -> None:
        self._handle = _native.Lock(bus, name, flags, timeout)

    def acquire(self) -> Grant:
        """Wait for the lock. Raises Timeout, which names the holder."""
        return self._handle.acquire()

    def release(self) -> None:
        """Raises Stolen if another client took the lock meanwhile."""
        self._handle.release()

    if TYPE_CHECKING:
        def __enter__(self) -> Grant: ...
        def __exit__(self, *exception: object) -> None: ...
    else:
        # With no Python frame in between, KeyboardInterrupt cannot strand a hold.
        __enter__ = _Direct(attrgetter("_handle.acquire"))
        __exit__ = _Direct(attrgetter("_handle.release"))
