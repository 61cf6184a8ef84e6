"""Things that arrive one by one: messages, changes and leaders."""

from typing import Generic, Protocol, TypeVar

from .closing import Closing
from .errors import Closed

_Item = TypeVar("_Item", covariant=True)


class Source(Protocol[_Item]):
    def receive(self, timeout: float | None, /) -> _Item: ...
    def watch(self, context: int, /) -> None: ...
    def close(self) -> None: ...


class Stream(Closing, Generic[_Item]):
    """An iterator that ends when it or its bus is closed. After a Gap it can be used again."""

    def __init__(self, source: Source[_Item]) -> None:
        self._source = source

    def receive(self, timeout: float | None = None) -> _Item:
        """The next one. Raises Timeout, Gap or Closed."""
        return self._source.receive(timeout)

    def __iter__(self) -> "Stream[_Item]":
        return self

    def __next__(self) -> _Item:
        try:
            return self._source.receive(None)
        except Closed:
            raise StopIteration from None

    def close(self) -> None:
        self._source.close()
