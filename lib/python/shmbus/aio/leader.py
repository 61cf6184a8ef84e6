"""Leadership of a name."""

import time
from contextlib import suppress

from ..errors import Closed
from ..leader import Candidate
from ..values import Data
from .lock import request
from .pump import Pump, new_context
from .waiting import deadline_after, event_or_deadline


class Leadership(Candidate):
    """One candidate. Its `async with` block is a term, and it can be entered again afterwards."""

    def __init__(self, pump: Pump, name: str, value: Data | None, timeout: float | None) -> None:
        super().__init__(pump.bus, name, value, timeout)
        self._pump = pump
        self._context = 0

    async def __aenter__(self) -> "Leadership":
        # Each term has its own, or waking the last one's waiters could pass for a grant.
        context = new_context()
        grant = await request(self._pump, self._election, context, self._timeout)
        self._context = context
        self._begin_term(grant)
        return self

    async def __aexit__(self, *exception: object) -> None:
        self._end_term(*exception)

    async def wait(self, timeout: float | None = None) -> bool:
        """Wait for the term to end by resign(), a close or a theft. False if it still goes on."""
        deadline = deadline_after(timeout)
        while self._is_elected and not self._await_end(0):
            if time.monotonic() >= deadline:
                return False
            with suppress(Closed):
                await event_or_deadline(self._pump, self._context, deadline)
        return True

    def _end_term(self, *exception: object) -> None:
        if self._is_elected:
            self._pump.wake(self._context)
        super()._end_term(*exception)
