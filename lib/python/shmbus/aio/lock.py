"""Named locks, granted in the order asked."""

import asyncio
import errno
from collections import deque
from contextlib import suppress

from .. import _native
from ..errors import Error
from ..values import Grant
from .pump import Pump, new_context

_SPARES_KEPT = 16


async def request(
    pump: Pump, handle: _native.LockHandle, context: int, timeout: float | None
) -> Grant:
    """If it is cancelled, it leaves the queue, or hands on a grant that had landed."""
    pump.attach()
    handle.request(context, timeout)
    try:
        grant: Grant = await pump.next_event(context)
        # The bus may have been closed since the event.
        handle.await_end(0)
    except BaseException:
        with suppress(Error):
            handle.release()
        raise
    return grant


class Lock:
    """Excludes tasks as well as processes. A hold does not nest."""

    def __init__(self, pump: Pump, name: str, flags: int, timeout: float | None) -> None:
        self._pump = pump
        self._options = (pump.bus, name, flags, timeout)
        self._timeout = timeout
        self._spares = deque([_native.LockHandle(*self._options)], _SPARES_KEPT)
        self._holds: dict[object, _native.LockHandle] = {}

    async def acquire(self) -> Grant:
        """Wait for the lock. Raises Timeout, which names the holder."""
        task = asyncio.current_task()
        if task in self._holds:
            raise Error(errno.EDEADLK, "this task holds the lock already")
        handle = self._spares.pop() if self._spares else _native.LockHandle(*self._options)
        try:
            grant = handle.acquire_quickly() or await request(
                self._pump, handle, new_context(), self._timeout)
        except BaseException:
            # The traceback would keep it open, and a name has a limit on handles.
            handle.close()
            raise
        self._holds[task] = handle
        return grant

    def release(self) -> None:
        """Raises Stolen if another client took the lock meanwhile."""
        self._release()

    async def __aenter__(self) -> Grant:
        return await self.acquire()

    async def __aexit__(self, *exception: object) -> None:
        self._release(*exception)

    def _release(self, *exception: object) -> None:
        if not self._holds:
            raise Error(errno.EPERM, "the lock is not held")
        # wait_for() and the clean-up of async generators run their part in another task.
        task = asyncio.current_task()
        handle = self._holds.pop(task if task in self._holds else next(iter(self._holds)))
        self._spares.append(handle)
        handle.release(*exception)
