"""The class attribute that stands for a nested enum."""

from typing import Any

from dynproto._support.suggestions import did_you_mean
from dynproto.descriptor import EnumDescriptor
from dynproto.reflection._fields.lookup import NoSuchFieldError


class EnumType:
    """Converts between an enum's names and numbers. Its values are attributes too."""

    __slots__ = ("DESCRIPTOR",)
    ValueType = int

    def __init__(self, descriptor: EnumDescriptor) -> None:
        self.DESCRIPTOR = descriptor

    def Name(self, number: int) -> str:
        if not isinstance(number, int):
            raise TypeError(f"an enum number is an int, not {type(number).__name__}")
        if number not in self.DESCRIPTOR.values_by_number:
            raise NoSuchFieldError(f"{self.DESCRIPTOR.full_name} has no value {number}")
        return self.DESCRIPTOR.values_by_number[number].name

    def Value(self, name: str) -> int:
        if name not in self.DESCRIPTOR.values_by_name:
            raise NoSuchFieldError(self._has_no(name))
        return self.DESCRIPTOR.values_by_name[name].number

    def keys(self) -> list[str]:
        return [value.name for value in self.DESCRIPTOR.values]

    def values(self) -> list[int]:
        return [value.number for value in self.DESCRIPTOR.values]

    def items(self) -> list[tuple[str, int]]:
        return list(zip(self.keys(), self.values(), strict=True))

    def __getattr__(self, name: str) -> int:
        if name not in self.DESCRIPTOR.values_by_name:
            raise AttributeError(self._has_no(name))
        return self.Value(name)

    def __or__(self, other: Any) -> Any:
        """In an annotation, an enum stands for its numbers."""
        return int | (int if isinstance(other, EnumType) else other)

    def __ror__(self, other: Any) -> Any:
        return other | int

    def __reduce__(self) -> tuple[Any, ...]:
        return EnumType, (self.DESCRIPTOR,)

    def __repr__(self) -> str:
        return f"<enum {self.DESCRIPTOR.full_name}>"

    def _has_no(self, name: str) -> str:
        hint = did_you_mean(str(name), self.keys())
        return f"{self.DESCRIPTOR.full_name} has no value {name!r}{hint}"
