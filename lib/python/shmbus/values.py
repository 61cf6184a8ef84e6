"""The values that the bus hands out. The extension fills them in by position."""

from typing import AnyStr, Generic, Literal, NamedTuple

#: What can be sent. It arrives as str or as bytes.
Data = str | bytes | bytearray | memoryview


class Clone(bytes):
    """A JavaScript value from Node.js, still serialized. Sent on, it arrives there as the value."""


class Message(NamedTuple):
    data: str | bytes
    #: The poster's `client_id`.
    sender: int
    #: Rises by one with each post to the channel.
    sequence: int


class Grant(NamedTuple):
    #: The fencing token: greater than that of every earlier grant of the name.
    token: int
    #: How the last hold on the name ended.
    previous: Literal["none", "released", "died", "stolen"]


class Leader(NamedTuple):
    #: What it announced: str if that is UTF-8.
    value: str | bytes
    token: int
    client: int
    #: In the leader's own PID namespace.
    pid: int


class Change(NamedTuple, Generic[AnyStr]):
    #: None when the store was cleared.
    key: str | None
    old: AnyStr | None
    new: AnyStr | None
    version: int
    #: The writer's `client_id`.
    writer: int


class CacheCounters(NamedTuple):
    hits: int
    misses: int
    #: Loads that were not kept, because of an invalidation or a change in progress.
    discards: int
    flushes: int
    evictions: int
    values: int
    bytes: int
