"""A lock's options. The blocking form is in the extension."""

import errno

from . import _native
from .errors import InvalidArgument


def lock_flags(shared: bool, steal: bool) -> int:
    if shared and steal:
        raise InvalidArgument(errno.EINVAL, "a shared lock cannot steal")
    return (_native.SHARED if shared else _native.EXCLUSIVE) | (_native.STEAL if steal else 0)
