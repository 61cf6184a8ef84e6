"""Filling a cache after a miss."""

import os
import pickle
import weakref
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from typing import Any, NamedTuple

from . import _native, keys


class _Flight(NamedTuple):
    #: The thread or task that loads.
    owner: object
    landed: Future[None]


class Loader:
    """Those who miss a key that is being loaded wait once, and then look in the cache again.

    So a value reaches them only if the C library has found it current.
    """

    def __init__(self, cache: _native.Cache, tags: Callable[[Any], Iterable[str]] | None) -> None:
        self._cache = cache
        self._tags = tags
        self._flights: dict[bytes, _Flight] = {}
        _loaders.add(self)

    def load_by_another(self, key: bytes, owner: object) -> Future[None] | None:
        flight = self._flights.get(key)
        return flight.landed if flight and flight.owner != owner else None

    @contextmanager
    def loading(self, key: bytes, owner: object) -> Iterator[Callable[[Any], Any]]:
        """The block reads the source, and passes the result through the function it is given."""
        flight = _Flight(owner, Future())
        # Or a waiting task that is cancelled would cancel it for all.
        flight.landed.set_running_or_notify_cancel()
        load = self._cache.begin_load(key)
        try:
            self._flights.setdefault(key, flight)
            yield lambda result: self._keep(load, result)
        finally:
            load.end()
            if self._flights.get(key) is flight:
                del self._flights[key]
            flight.landed.set_result(None)

    def _keep(self, load: _native.Load, result: object) -> object:
        tags = self._tags(result) if self._tags else ()
        if isinstance(tags, str):
            raise TypeError("the tags function must return several str, such as in a list")
        for tag in tags:
            load.tag(keys.encode_text(tag))
        load.set(pickle.dumps(result, pickle.HIGHEST_PROTOCOL))
        return result


_loaders: weakref.WeakSet[Loader] = weakref.WeakSet()


def _forget_flights() -> None:
    for loader in _loaders:
        loader._flights.clear()


os.register_at_fork(after_in_child=_forget_flights)
