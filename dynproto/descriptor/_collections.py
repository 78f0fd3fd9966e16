"""The read-only sequences and mappings that descriptors hand out."""

from collections.abc import Iterable, Mapping
from types import MappingProxyType
from typing import NoReturn, TypeVar

from dynproto._support.suggestions import did_you_mean

_Key = TypeVar("_Key")
_Item = TypeVar("_Item")


class DescriptorSequence(tuple[_Item, ...]):
    """A tuple that also equals a list of the same items, as Google's sequences do."""

    __slots__ = ()
    __hash__ = tuple.__hash__

    def __eq__(self, other: object) -> bool:
        return tuple.__eq__(self, tuple(other) if isinstance(other, list) else other)

    def __ne__(self, other: object) -> bool:
        return not self == other


class _Index(dict[_Key, _Item]):
    __slots__ = ("absence",)
    absence: str

    def __missing__(self, key: _Key) -> NoReturn:
        hint = did_you_mean(key, map(str, self)) if isinstance(key, str) else ""
        raise KeyError(f"{self.absence} {key!r}{hint}")


def index(pairs: Iterable[tuple[_Key, _Item]], absence: str) -> Mapping[_Key, _Item]:
    """Map each key to its first item. A missing key's KeyError starts with `absence`."""
    items: _Index[_Key, _Item] = _Index()
    items.absence = absence
    for key, item in pairs:
        items.setdefault(key, item)
    return MappingProxyType(items)
