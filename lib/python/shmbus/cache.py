"""A function's results, cached in each process and invalidated in all."""

import functools
import inspect
import pickle
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any, ParamSpec, Protocol, TypeVar, cast

from . import _native, keys
from .closing import Closing
from .loader import Loader
from .values import CacheCounters

_P = ParamSpec("_P")
_R = TypeVar("_R", covariant=True)

MAX_BYTES = 64 * 1024 * 1024


class Invalidator(Closing):
    """Once one of its calls has returned, no process gets the old value from its cache."""

    def __init__(self, cache: _native.Cache, make_key: keys.KeyMaker = keys.by_position) -> None:
        self._cache = cache
        self._make_key = make_key

    def invalidate(self, /, *arguments: object, **keywords: object) -> None:
        """Drop the result for these arguments. Call it after changing the source."""
        self._cache.invalidate(_native.KEY, self._make_key(arguments, keywords))

    def invalidate_tag(self, tag: str) -> None:
        self._cache.invalidate(_native.TAG, keys.encode_text(tag))

    def invalidate_all(self) -> None:
        self._cache.invalidate(_native.EVERYTHING, b"")

    def changing(self, /, *arguments: object, **keywords: object) -> AbstractContextManager[None]:
        """Change the source in this block, and even a death in it leaves nothing stale."""
        return self._bracket(_native.KEY, self._make_key(arguments, keywords))

    def changing_tag(self, tag: str) -> AbstractContextManager[None]:
        return self._bracket(_native.TAG, keys.encode_text(tag))

    def changing_all(self) -> AbstractContextManager[None]:
        return self._bracket(_native.EVERYTHING, b"")

    def close(self) -> None:
        self._cache.close()

    @contextmanager
    def _bracket(self, scope: int, subject: bytes) -> Iterator[None]:
        self._cache.begin(scope, subject)
        try:
            yield
        finally:
            self._cache.end(scope, subject)


class Cached(Protocol[_P, _R]):
    """A decorated function. It has the methods of Invalidator."""

    def __call__(self, *arguments: _P.args, **keywords: _P.kwargs) -> _R: ...
    def __get__(self, instance: object, owner: type | None = None) -> "Cached[..., _R]": ...
    def invalidate(self, *arguments: _P.args, **keywords: _P.kwargs) -> None: ...
    def invalidate_tag(self, tag: str) -> None: ...
    def invalidate_all(self) -> None: ...

    def changing(
        self, *arguments: _P.args, **keywords: _P.kwargs
    ) -> AbstractContextManager[None]: ...

    def changing_tag(self, tag: str) -> AbstractContextManager[None]: ...
    def changing_all(self) -> AbstractContextManager[None]: ...
    def counters(self) -> CacheCounters: ...
    def close(self) -> None: ...


def _wrap_plain(
    function: Callable[..., Any], cache: _native.Cache, make_key: keys.KeyMaker, loader: Loader
) -> Callable[..., Any]:
    def cached(*arguments: Any, **keywords: Any) -> Any:
        key = make_key(arguments, keywords)
        found = cache.get(key)
        if found is None and (load := loader.load_by_another(key, threading.get_ident())):
            load.result()
            found = cache.get(key)
        if found is not None:
            return pickle.loads(found)
        with loader.loading(key, threading.get_ident()) as keep:
            return keep(function(*arguments, **keywords))

    return cached


def _wrap_async(
    function: Callable[..., Any], cache: _native.Cache, make_key: keys.KeyMaker, loader: Loader
) -> Callable[..., Any]:
    # Here, so that a program without async functions does not pay for importing it.
    import asyncio

    async def cached(*arguments: Any, **keywords: Any) -> Any:
        key = make_key(arguments, keywords)
        found = cache.get(key)
        if found is None and (load := loader.load_by_another(key, asyncio.current_task())):
            await asyncio.wrap_future(load)
            found = cache.get(key)
        if found is not None:
            return pickle.loads(found)
        with loader.loading(key, asyncio.current_task()) as keep:
            return keep(await function(*arguments, **keywords))

    return cached


def decorate(
    function: Callable[_P, _R], cache: _native.Cache, key: Callable[..., object] | None,
    tags: Callable[[Any], Iterable[str]] | None,
) -> Cached[_P, _R]:
    """It returns a true function, so that methods bind and frameworks can tell an async one."""
    make_key = keys.by_function(key) if key else keys.by_signature(function)
    wrap = _wrap_async if inspect.iscoroutinefunction(function) else _wrap_plain
    cached = functools.wraps(function)(wrap(function, cache, make_key, Loader(cache, tags)))
    invalidator = Invalidator(cache, make_key)
    methods = (name for name in vars(Invalidator) if not name.startswith("_"))
    vars(cached).update({name: getattr(invalidator, name) for name in methods})
    vars(cached).update(counters=cache.count)
    return cast("Cached[_P, _R]", cached)
