"""The bus's shared values."""

from typing import AnyStr

from .. import _native
from ..store import StoreReader
from ..values import Change
from .pump import Pump
from .stream import Stream
from .waiting import when_room


class Changes(Stream[Change[AnyStr]]):
    """Every later change to the store, in the order made."""

    def __init__(self, pump: Pump, store: _native.Store, bell: _native.Store) -> None:
        super().__init__(pump, store, bell)
        self._store = store

    def snapshot(self) -> dict[str, AnyStr]:
        """All values at one instant. The next change is the first one after that instant."""
        return self._store.snapshot()


class Store(StoreReader[AnyStr]):
    """It is read as a mapping. Writes are awaited, since a reader of changes can hold them back."""

    def __init__(self, pump: Pump, is_text: bool) -> None:
        super().__init__(pump.bus, is_text)
        self._pump = pump

    async def set(
        self, key: str, value: AnyStr, *, if_version: int | None = None,
        timeout: float | None = None,
    ) -> bool:
        """False if the key does not have `if_version`. That of a missing key is 0."""
        encoded = self._encode(value)
        return await when_room(lambda: self._write(key, encoded, if_version, 0), timeout)

    async def delete(
        self, key: str, *, if_version: int | None = None, timeout: float | None = None
    ) -> bool:
        """As set(). Deleting a missing key does nothing."""
        return await when_room(lambda: self._write(key, None, if_version, 0), timeout)

    async def clear(self, timeout: float | None = None) -> None:
        await when_room(lambda: self._writer.clear(0), timeout)

    def changes(self, *, lossy: bool = False) -> Changes[AnyStr]:
        """Unless it is `lossy`, writers wait when it falls behind."""
        return Changes(self._pump, self._open_changes(lossy), self._open_changes(lossy=True))
