"""Turning what a service's functions return or raise into answers."""

import errno
import logging

from ._native import Request
from .errors import RemoteError, Retry
from .values import Data

_log = logging.getLogger("shmbus")
_UNEXPECTED = 1


def _encode(text: str) -> bytes:
    return text.encode(errors="backslashreplace")


def report(name: str, part: str, error: BaseException) -> bytes:
    """Log an exception, and return its description for callers."""
    _log.error("The %s of the service %r failed", part, name, exc_info=error)
    return _encode(f"{type(error).__name__}: {error}")


def succeed(request: Request, reply: Data | None) -> None:
    request._respond("" if reply is None else reply)


def fail(name: str, request: Request, error: BaseException) -> None:
    if isinstance(error, Retry):
        request._fail(-errno.EAGAIN, _encode(str(error) or "the handler asked for a retry"))
    # One that a nested call ended with must not claim that this handler has done nothing.
    elif isinstance(error, RemoteError) and error.status != -errno.EAGAIN:
        request._fail(error.status, _encode(str(error)))
    else:
        request._fail(_UNEXPECTED, report(name, "handler", error))


def cancel(request: Request) -> None:
    request._fail(-errno.ECANCELED, b"the handler was cancelled")


def turn_away(request: Request) -> None:
    request._fail(-errno.EAGAIN, b"the server was closed before it saw the request")
