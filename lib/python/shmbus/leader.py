"""Leadership of a name."""

from . import _native
from .errors import Closed, Timeout
from .values import Data, Grant

_ELECTION = 0


class Candidate:
    """What the blocking and asyncio forms share."""

    #: Of the current or last term.
    grant: Grant

    def __init__(
        self, bus: _native.Bus, name: str, value: Data | None, timeout: float | None
    ) -> None:
        self._election = _native.LockHandle(bus, name, _ELECTION, timeout)
        self._value = value
        self._timeout = timeout
        self._is_elected = False

    def announce(self, value: Data = "") -> None:
        """Show this process as the leader, or change the value that followers see."""
        self._election.announce(value)

    def resign(self) -> None:
        """End the term now. Raises Stolen if another client had ended it already."""
        self._end_term()

    def _begin_term(self, grant: Grant) -> None:
        self._is_elected = True
        try:
            self.grant = grant
            if self._value is not None:
                self.announce(self._value)
        except BaseException as error:
            self._end_term(error)
            raise

    def _end_term(self, *exception: object) -> None:
        was_elected, self._is_elected = self._is_elected, False
        if was_elected:
            self._election.release(*exception)

    def _await_end(self, timeout: float | None) -> bool:
        try:
            return self._election.await_end(timeout)
        except Closed:
            return True
        except Timeout:
            # Another thread was waiting for the same, all the while.
            return False


class Leadership(Candidate):
    """One candidate. Its `with` block is a term, and it can be entered again afterwards."""

    def __enter__(self) -> "Leadership":
        self._begin_term(self._election.acquire())
        return self

    def __exit__(self, *exception: object) -> None:
        self._end_term(*exception)

    def wait(self, timeout: float | None = None) -> bool:
        """Wait for the term to end by resign(), a close or a theft. False if it still goes on."""
        return self._await_end(timeout)
