"""Things that arrive one by one: messages, changes and leaders."""

import asyncio
import time
from typing import Generic, TypeVar

from .. import _native
from ..errors import Closed, Timeout
from ..stream import Source
from .closing import Closing
from .pump import Pump, new_context
from .waiting import deadline_after, event_or_deadline

_Item = TypeVar("_Item", covariant=True)

# After this many items without a wait, other tasks get a turn.
_BURST = 256


class Stream(Closing, Generic[_Item]):
    """An async iterator that ends when it or its bus is closed. After a Gap it can be used again.

    The events come from `bell`, a lossy twin of the source, and only say when to look. An item thus
    stays in the bus until a task takes it: a cancel loses none, and a slow task holds senders back
    instead of filling memory.
    """

    def __init__(self, pump: Pump, source: Source[_Item], bell: Source[object]) -> None:
        self._pump = pump
        self._source = source
        self._bell = bell
        self._context = new_context()
        self._watched_after: int | None = None
        self._burst = 0

    async def receive(self, timeout: float | None = None) -> _Item:
        """The next one. Raises Timeout, Gap or Closed."""
        deadline = deadline_after(timeout)
        self._burst += 1
        if self._burst > _BURST:
            self._burst = 0
            await asyncio.sleep(0)
        while True:
            try:
                return self._source.receive(0)
            except Timeout:
                if time.monotonic() >= deadline:
                    raise
            if self._watched_after == _native.forks():
                self._burst = 0
                await event_or_deadline(self._pump, self._context, deadline)
            else:
                self._bell.watch(self._context)
                self._watched_after = _native.forks()

    def __aiter__(self) -> "Stream[_Item]":
        return self

    async def __anext__(self) -> _Item:
        try:
            return await self.receive()
        except Closed:
            raise StopAsyncIteration from None

    def close(self) -> None:
        self._source.close()
        self._bell.close()
        self._pump.wake(self._context)
