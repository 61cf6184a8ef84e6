"""The part of a bus that never waits, which the blocking and asyncio forms share."""

import functools
import os
from collections.abc import Callable, Iterable
from typing import Any, ParamSpec, TypeVar

from . import _native, cache
from .cache import Cached, Invalidator
from .closing import Closing
from .values import Leader

_P = ParamSpec("_P")
_R = TypeVar("_R")

BusName = str | os.PathLike[str] | None

# How many of the names given to post() and call() keep their handles open.
_NAMES_KEPT = 128


def _resolve(name: BusName) -> str | None:
    """A path is made absolute, since a forked child may open it after a chdir()."""
    if isinstance(name, os.PathLike) or (isinstance(name, str) and "/" in name):
        return os.path.join(os.getcwd(), name) if not os.path.isabs(name) else os.fspath(name)
    return name


def destroy(name: BusName = None) -> None:
    """Remove a bus that nobody uses. Nothing else ever removes one."""
    _native.destroy(_resolve(name))


def by_name(open_handle: Callable[[str], _R]) -> Callable[[str], _R]:
    return functools.lru_cache(_NAMES_KEPT)(open_handle)


class Client(Closing):
    def __init__(
        self, name: BusName = None, *, label: str | None = None, create: bool = True,
        mode: int = 0o600, group: int | None = None, max_size: int | None = None,
    ) -> None:
        """Attach to a bus: a name, a path, or by default $SHMBUS or else "default".

        `label` is how this process appears to others. `mode`, `group` and `max_size` apply to a
        bus that this call creates.
        """
        bus = self._bus = _native.Bus(
            _resolve(name), label, 0 if create else _native.EXISTING, mode, group or 0,
            max_size or 0)
        self._posters = by_name(lambda name: _native.Channel(bus, name, _native.POST_ONLY))
        self._set_up()

    def _set_up(self) -> None:
        """Add what only one form has."""

    @property
    def client_id(self) -> int:
        """What others see as `sender`, `writer` or `client`. A forked child has its own."""
        return self._bus.client_id()

    def leader(self, name: str) -> Leader | None:
        """The announced leader, if there is one."""
        return self._bus.leader(name)

    def verify(self, name: str, token: int) -> bool:
        """Whether the token is that of a current hold on the lock or leadership."""
        return self._bus.verify(name, token)

    def cached(
        self, name: str, *, key: Callable[..., object] | None = None,
        tags: Callable[[Any], Iterable[str]] | None = None, expiry: float | None = None,
        max_bytes: int = cache.MAX_BYTES,
    ) -> Callable[[Callable[_P, _R]], Cached[_P, _R]]:
        """Decorate a plain or async function with a cache that is coherent across processes.

        `key` is given the function's arguments, and returns what stands for them. `tags` is given
        each result, and returns the tags whose invalidation drops it.
        """
        if callable(name):
            raise TypeError('a cache needs a name, as in @bus.cached("users")')
        return lambda function: cache.decorate(
            function, _native.Cache(self._bus, name, 0, max_bytes, expiry), key, tags)

    def invalidator(self, name: str) -> Invalidator:
        """For a process that changes a cache's source, and does not have the function."""
        return Invalidator(
            _native.Cache(self._bus, name, _native.INVALIDATE_ONLY, cache.MAX_BYTES, None))
