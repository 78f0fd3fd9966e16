"""The read-only sequences and mappings that descriptors hand out."""

from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import Any, NoReturn, SupportsIndex, TypeVar, overload

from dynproto._support.errors import NotFoundError

_Key = TypeVar("_Key")
_Item = TypeVar("_Item")


class DescriptorSequence(tuple[_Item, ...]):
    """A tuple that goes with lists as Google's sequences do: it equals one, and a slice is one."""

    __slots__ = ()
    __hash__ = tuple.__hash__

    def __eq__(self, other: object) -> bool:
        return tuple.__eq__(self, tuple(other) if isinstance(other, list) else other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    @overload
    def __getitem__(self, key: SupportsIndex) -> _Item: ...
    @overload
    def __getitem__(self, key: slice) -> Any: ...
    def __getitem__(self, key: Any) -> Any:
        found = tuple.__getitem__(self, key)
        return _Slice(found) if type(key) is slice else found

    def __add__(self, other: Any) -> Any:
        return [*self, *other] if isinstance(other, list) else tuple.__add__(self, other)


class _Slice(list[_Item]):
    """A list that can also be compared with a tuple, or joined to one."""

    __slots__ = ()

    def __eq__(self, other: object) -> bool:
        return list.__eq__(self, list(other) if isinstance(other, tuple) else other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __add__(self, other: Any) -> Any:
        return [*self, *other] if isinstance(other, list | tuple) else NotImplemented

    def __radd__(self, other: Any) -> Any:
        return (*other, *self) if isinstance(other, tuple) else NotImplemented


class _Index(dict[_Key, _Item]):
    __slots__ = ("absence",)
    absence: str

    def __missing__(self, key: _Key) -> NoReturn:
        reason = f"{self.absence} {key!r}"
        if isinstance(key, str):
            raise NotFoundError(reason, key, lambda: map(str, self))
        raise NotFoundError(reason)


def index(pairs: Sequence[tuple[_Key, _Item]], absence: str) -> Mapping[_Key, _Item]:
    """Map each key to its first item. A missing key's KeyError starts with `absence`."""
    items: _Index[_Key, _Item] = _Index()
    items.absence = absence
    items.update(pairs)
    if len(items) < len(pairs):
        items.update(reversed(pairs))
    return MappingProxyType(items)
