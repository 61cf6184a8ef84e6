"""Cache keys: the same bytes for the same arguments, in every process."""

import datetime
import decimal
import enum
import inspect
import pathlib
import uuid
from collections.abc import Callable
from typing import Any

KeyMaker = Callable[[tuple[Any, ...], dict[str, Any]], bytes]

_SCALARS = frozenset({type(None), bool, int, float, str, bytes})
_BASES: tuple[Any, ...] = (str, int, float, bytes)
_PRINTABLE = (uuid.UUID, datetime.date, datetime.time, datetime.timedelta, decimal.Decimal,
              pathlib.PurePath)


def _spell(value: object) -> str:
    """Unlike repr() and pickle, it depends on no address, identity or hash seed."""
    if type(value) in _SCALARS:
        return repr(value)
    for base in _BASES:
        if isinstance(value, base):
            return str(base.__repr__(value))
    if isinstance(value, (tuple, list)):
        return f"({','.join(map(_spell, value))})"
    if isinstance(value, (set, frozenset)):
        return f"{{{','.join(sorted(map(_spell, value)))}}}"
    if isinstance(value, dict):
        return f"dict{_spell(sorted(map(_spell, value.items())))}"
    if isinstance(value, enum.Enum):
        return f"{type(value).__qualname__}.{value.name}"
    if isinstance(value, _PRINTABLE):
        return f"{type(value).__name__}({str(value)!r})"
    raise TypeError(
        f"a {type(value).__name__} cannot be part of a cache key, since other processes could not "
        "name it; give cached() a key= function")


def encode_text(text: str) -> bytes:
    return str.encode(text, "utf-8", "surrogatepass")


def encode(arguments: tuple[object, ...]) -> bytes:
    """One str is itself, so that C and busctl can name it. No UTF-8 looks like any other key."""
    if len(arguments) == 1 and isinstance(arguments[0], str):
        return encode_text(arguments[0])
    return b"\xff" + encode_text(",".join(map(_spell, arguments)))


def by_position(arguments: tuple[Any, ...], keywords: dict[str, Any]) -> bytes:
    if keywords:
        raise TypeError("an invalidator takes all of the function's arguments by position")
    return encode(arguments)


def by_function(key: Callable[..., object]) -> KeyMaker:
    return lambda arguments, keywords: encode((key(*arguments, **keywords),))


def by_signature(function: Callable[..., object]) -> KeyMaker:
    """Gives one key however an argument is passed, or one spelling would escape invalidation."""
    signature = inspect.signature(function)
    parameters = signature.parameters.values()
    is_simple = all(each.kind <= each.POSITIONAL_OR_KEYWORD for each in parameters)
    complete = len(parameters) if is_simple else None

    def make_key(arguments: tuple[Any, ...], keywords: dict[str, Any]) -> bytes:
        if keywords or len(arguments) != complete:
            bound = signature.bind(*arguments, **keywords)
            bound.apply_defaults()
            arguments = tuple(bound.arguments.values())
        return encode(arguments)

    return make_key
