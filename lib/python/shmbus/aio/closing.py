"""The `async with` statement for things whose close does not wait."""

from typing import TypeVar

from .. import closing

_Self = TypeVar("_Self")


class Closing(closing.Closing):
    async def __aenter__(self: _Self) -> _Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        self.close()
