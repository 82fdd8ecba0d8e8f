"""Dataclasses to plain built-in values and back, checked against their annotations."""

from collections.abc import Callable, Sequence
from dataclasses import is_dataclass
from functools import cache
from types import UnionType
from typing import Any, Literal, get_args, get_origin, get_type_hints

_field_types: Callable[[Any], dict[str, Any]] = cache(get_type_hints)


def to_plain(value: Any) -> Any:
    if is_dataclass(value):
        return {name: to_plain(getattr(value, name)) for name in _field_types(type(value))}
    if isinstance(value, dict):
        return {name: to_plain(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [to_plain(item) for item in value]
    return value.item() if hasattr(value, "item") else value  # NumPy's scalars have `item`


def from_plain(value: Any, kind: Any) -> Any:
    """Raises TypeError or KeyError if `value` is not a `kind`."""
    if type(value) is kind:
        return value
    origin, inner = get_origin(kind), get_args(kind)
    if isinstance(kind, type) and is_dataclass(kind):
        types = _field_types(kind)
        return kind(**{name: from_plain(value[name], types[name]) for name in types})
    if origin is UnionType:
        return value if type(value) in inner else from_plain(value, inner[0])
    if origin is Sequence and type(value) is list:
        return [from_plain(item, inner[0]) for item in value]
    if origin is dict and type(value) is dict:
        return {from_plain(key, str): from_plain(item, inner[1]) for key, item in value.items()}
    if origin is Literal and value in inner:
        return value
    raise TypeError(f"found {type(value).__name__} for {kind}")
