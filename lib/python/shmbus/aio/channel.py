"""The two ends of a broadcast channel."""

from .. import _native
from ..values import Data, Message
from .closing import Closing
from .pump import Pump
from .stream import Stream
from .waiting import when_room


class Sender(Closing):
    def __init__(self, channel: _native.Channel) -> None:
        self._channel = channel

    async def post(self, data: Data, timeout: float | None = None) -> None:
        """While the channel is full, wait for its slowest listener. If cancelled, it is unsent."""
        await when_room(lambda: self._channel.post(data, 0), timeout)

    def close(self) -> None:
        self._channel.close()


class Listener(Stream[Message], Sender):
    """A channel's messages. It can post too, and does not get those itself."""

    def __init__(self, pump: Pump, name: str, flags: int) -> None:
        Sender.__init__(self, _native.Channel(pump.bus, name, flags))
        Stream.__init__(self, pump, self._channel, _native.Channel(pump.bus, name, _native.LOSSY))
