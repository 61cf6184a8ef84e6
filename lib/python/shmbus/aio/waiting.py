"""Waits whose timeouts the C library does not keep."""

import asyncio
import errno
import math
import time
from collections.abc import Callable
from typing import TypeVar

from ..errors import InvalidArgument, Timeout
from .pump import Pump

_R = TypeVar("_R")

_FIRST_PAUSE = 0.001
_LONGEST_PAUSE = 0.05


def deadline_after(timeout: float | None) -> float:
    if timeout is None:
        return math.inf
    if not timeout >= 0:
        raise InvalidArgument(
            errno.EINVAL, "a time must be 0 or more seconds, or None for no limit")
    return time.monotonic() + timeout


async def event_or_deadline(pump: Pump, context: int, deadline: float) -> None:
    if deadline == math.inf:
        await pump.next_event(context)
        return
    timer = pump.attach().call_later(deadline - time.monotonic(), pump.wake, context)
    try:
        await pump.next_event(context)
    finally:
        timer.cancel()


async def when_room(write: Callable[[], _R], timeout: float | None) -> _R:
    """Try a write until it fits. No event says that a full channel has room again."""
    deadline = deadline_after(timeout)
    pause = 0.0
    while True:
        try:
            return write()
        except Timeout:
            left = deadline - time.monotonic()
            if left <= 0:
                raise
        await asyncio.sleep(min(pause, left))
        pause = min(2 * pause or _FIRST_PAUSE, _LONGEST_PAUSE)
