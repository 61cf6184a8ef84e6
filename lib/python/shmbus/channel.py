"""The two ends of a broadcast channel."""

from . import _native
from .closing import Closing
from .stream import Stream
from .values import Data, Message


def sender_flags(overrun: bool) -> int:
    return _native.POST_ONLY | (_native.OVERRUN if overrun else 0)


def listener_flags(lossy: bool) -> int:
    return _native.LOSSY if lossy else 0


class Sender(Closing):
    def __init__(self, channel: _native.Channel) -> None:
        self._channel = channel

    def post(self, data: Data, timeout: float | None = None) -> None:
        """While the channel is full, wait for its slowest listener."""
        self._channel.post(data, timeout)

    def close(self) -> None:
        self._channel.close()


class Listener(Stream[Message], Sender):
    """A channel's messages. It can post too, and does not get those itself."""

    def __init__(self, channel: _native.Channel) -> None:
        Stream.__init__(self, channel)
        Sender.__init__(self, channel)
