"""The options that decide a table's columns and their types."""

from collections.abc import Mapping, Sequence
from operator import index
from typing import Any

from attrs import field, frozen

import dynproto
from dynproto import Descriptor, DynamicMessage
from dynproto._support.limits import DEFAULT_DEPTH, depth_limit
from dynproto.arrow._columns import TICKS_PER_SECOND

Columns = Sequence[str] | Mapping[str, str] | None
EVERY_COLUMN = "*"


def descriptor_of(message_class: Any) -> Descriptor:
    """Return the type of one of our classes, or a copy of that of one of Google's."""
    if isinstance(message_class, type) and issubclass(message_class, DynamicMessage):
        descriptor: Descriptor = message_class.DESCRIPTOR
        return descriptor
    if not isinstance(message_class, type) or not hasattr(message_class, "DESCRIPTOR"):
        raise TypeError(f"expected a message class, got {type(message_class).__name__}")
    return dynproto.load(message_class).FindMessageTypeByName(message_class.DESCRIPTOR.full_name)


def check_choice(option: str, value: object, allowed: Sequence[str | None]) -> None:
    if value not in allowed:
        listed = ", ".join(repr(each) for each in allowed if each)
        raise ValueError(f"{option} must be one of {listed}, got {value!r}")


def at_least(least: int, option: str, value: int) -> int:
    if index(value) < least:
        raise ValueError(f"{option} must be at least {least}, got {value}")
    return value


def _one_of(*allowed: str | None) -> Any:
    return lambda _, attribute, value: check_choice(attribute.name, value, allowed)


def _paths_by_name(columns: Columns) -> dict[str, str]:
    if columns is None:
        return {EVERY_COLUMN: EVERY_COLUMN}
    if isinstance(columns, str):
        raise TypeError("columns must be a list of paths, not a single one")
    named = dict(columns) if isinstance(columns, Mapping) else {path: path for path in columns}
    if not all(isinstance(each, str) for pair in named.items() for each in pair):
        raise TypeError("columns must be a list of paths, or a dict of them by name")
    if not named:
        raise ValueError("columns must name at least one field")
    return named


@frozen(kw_only=True)
class Options:
    columns: dict[str, str] = field(default=None, converter=_paths_by_name)
    rows: str | None = None
    enums: str = field(default="names", validator=_one_of("names", "strings", "numbers"))
    time_unit: str | None = field(default=None, validator=_one_of(None, *TICKS_PER_SECOND))
    unroll: int = field(default=0, validator=lambda _, __, value: at_least(0, "unroll", value))
    unknown: str = field(default="keep", validator=_one_of("keep", "drop", "warn"))
    errors: str = field(default="raise", validator=_one_of("raise", "null"))
    portable: bool = False
    max_recursion_depth: int = field(default=DEFAULT_DEPTH, converter=depth_limit)

    def __attrs_post_init__(self) -> None:
        if self.portable and self.time_unit == "ns":
            raise ValueError("Spark and warehouses have no nanoseconds; give time_unit='us'")

    @property
    def unit(self) -> str:
        return self.time_unit or ("us" if self.portable else "ns")

    @property
    def keeps_errors(self) -> bool:
        return self.errors == "null"
