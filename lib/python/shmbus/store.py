"""The bus's shared values."""

import errno
from collections.abc import ItemsView, Iterator, Mapping, MutableMapping, ValuesView
from typing import Any, AnyStr

from . import _native
from .errors import Error
from .stream import Stream
from .values import Change

_REQUIRED: Any = object()


class Changes(Stream[Change[AnyStr]]):
    """Every later change to the store, in the order made."""

    def __init__(self, store: _native.Store) -> None:
        super().__init__(store)
        self._store = store

    def snapshot(self) -> dict[str, AnyStr]:
        """All values at one instant. The next change is the first one after that instant."""
        return self._store.snapshot()


class StoreReader(Mapping[str, AnyStr]):
    """What the blocking and asyncio forms share. Reading never waits for another process."""

    def __init__(self, bus: _native.Bus, is_text: bool) -> None:
        self._bus = bus
        self._is_text = is_text
        self._reader = self._open(0)
        # Apart, since a write can wait.
        self._writer = self._open(0)

    def __getitem__(self, key: str) -> AnyStr:
        value: AnyStr | None = self._reader.get(key)[0]
        if value is None:
            raise KeyError(key)
        return value

    def __iter__(self) -> Iterator[str]:
        return iter(self.snapshot())

    def __len__(self) -> int:
        return self._reader.count()

    def items(self) -> ItemsView[str, AnyStr]:
        return self.snapshot().items()

    def values(self) -> ValuesView[AnyStr]:
        return self.snapshot().values()

    def snapshot(self) -> dict[str, AnyStr]:
        """All values at one instant."""
        return self._reader.snapshot()

    def versioned(self, key: str) -> tuple[AnyStr | None, int]:
        """The value and its version, or (None, 0)."""
        return self._reader.get(key)

    def _open(self, flags: int) -> _native.Store:
        return _native.Store(self._bus, self._is_text, flags)

    def _open_changes(self, lossy: bool) -> _native.Store:
        return self._open(_native.CHANGES | (_native.LOSSY if lossy else 0))

    def _encode(self, value: object) -> bytes:
        if self._is_text and isinstance(value, str):
            return value.encode(errors="surrogateescape")
        if not self._is_text and isinstance(value, (bytes, bytearray, memoryview)):
            return bytes(value)
        expected = "str" if self._is_text else "bytes"
        raise TypeError(f"this store's values are {expected}, not {type(value).__name__}")

    def _write(
        self, key: str, value: bytes | None, version: int | None, timeout: float | None
    ) -> bool:
        try:
            self._writer.write(key, value, version, timeout)
        except Error as error:
            if error.errno != errno.ESTALE or version is None:
                raise
            return False
        return True


class Store(StoreReader[AnyStr], MutableMapping[str, AnyStr]):
    """A write waits only while a reader of changes that is not lossy is too far behind."""

    def set(
        self, key: str, value: AnyStr, *, if_version: int | None = None,
        timeout: float | None = None,
    ) -> bool:
        """False if the key does not have `if_version`. That of a missing key is 0."""
        return self._write(key, self._encode(value), if_version, timeout)

    def delete(
        self, key: str, *, if_version: int | None = None, timeout: float | None = None
    ) -> bool:
        """As set(). Deleting a missing key does nothing."""
        return self._write(key, None, if_version, timeout)

    def clear(self, timeout: float | None = None) -> None:
        self._writer.clear(timeout)

    def changes(self, *, lossy: bool = False) -> Changes[AnyStr]:
        """Unless it is `lossy`, writers wait when it falls behind."""
        return Changes(self._open_changes(lossy))

    def __setitem__(self, key: str, value: AnyStr) -> None:
        self._writer.write(key, self._encode(value), None, None)

    def __delitem__(self, key: str) -> None:
        self.pop(key)

    def pop(self, key: str, default: Any = _REQUIRED) -> Any:
        """Of several processes that pop one value, one gets it."""
        while True:
            value, version = self.versioned(key)
            if value is None and default is _REQUIRED:
                raise KeyError(key)
            if value is None or self.delete(key, if_version=version):
                return default if value is None else value

    def popitem(self) -> tuple[str, AnyStr]:
        while keys := self.snapshot():
            for key in keys:
                if (value := self.pop(key, None)) is not None:
                    return key, value
        raise KeyError("the store is empty")

    def setdefault(self, key: str, default: AnyStr) -> AnyStr:  # type: ignore[override]
        """Several processes that do this together all get the same value."""
        while (value := self.versioned(key)[0]) is None:
            if self.set(key, default, if_version=0):
                return default
        return value
