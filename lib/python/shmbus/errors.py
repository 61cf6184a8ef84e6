"""The exceptions, and which error code gives which."""

import errno


class Error(OSError):
    """A failure of the bus. `errno` is the C library's code."""

    #: After a call: False if it is certain that the call had no effect.
    may_have_run = True

    def __str__(self) -> str:
        return self.strerror or super().__str__()


class Timeout(Error, TimeoutError):
    """It did not happen in time, or at once if the timeout was 0."""


class Closed(Error):
    """The object or its bus has been closed."""


class InvalidArgument(Error, ValueError):
    """A name, size or time is not allowed."""


class Stolen(Error):
    """Another client took the lock or the leadership during the hold."""


class OutcomeUnknown(Error):
    """The leader changed after a handler had begun the call."""


class Gap(Error):
    """`lost` messages or changes were missed at this point. The stream goes on."""

    lost = 0


class RemoteError(Error):
    """A handler failed with the code `status`. A handler may raise it to choose that code."""

    def __init__(self, text: str, status: int = 1) -> None:
        super().__init__(errno.EREMOTEIO, text)
        self.args = (text, status)
        self.status = status


class Retry(Exception):
    """Raised by a handler that has done nothing, to have the call tried again after a pause."""


_TYPES: dict[int, type[Error]] = {
    errno.EAGAIN: Timeout,
    errno.ETIMEDOUT: Timeout,
    errno.ESHUTDOWN: Closed,
    errno.EINVAL: InvalidArgument,
    errno.ENAMETOOLONG: InvalidArgument,
    errno.EMSGSIZE: InvalidArgument,
    errno.ENOLCK: Stolen,
    errno.ECONNRESET: OutcomeUnknown,
}


def from_code(code: int, text: str, detail: int = 0) -> Error:
    if code == errno.EREMOTEIO:
        return RemoteError(text, detail)
    if code == errno.EOVERFLOW:
        gap = Gap(code, text)
        gap.lost = detail
        return gap
    return _TYPES.get(code, Error)(code, text)
