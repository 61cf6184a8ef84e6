"""The `with` statement for things that can be closed."""

from abc import ABC, abstractmethod
from typing import TypeVar

_Self = TypeVar("_Self")


class Closing(ABC):
    @abstractmethod
    def close(self) -> None:
        """Closing again does nothing."""

    def __enter__(self: _Self) -> _Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
