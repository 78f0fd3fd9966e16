"""Runs the user's callbacks on a mutated message."""

from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

from dynproto import Descriptor, GetMessageClass
from dynproto.fuzz._generation.bounds import Bounds
from dynproto.fuzz._generation.message_classes import is_message, serialize
from dynproto.fuzz._generation.places import Place, visit

Callback: TypeAlias = Callable[[Any], Any]
RepairOption: TypeAlias = Callback | Mapping[Any, Callback]


class Repair:
    """One callback for the root, or one for each message class, wherever that occurs."""

    def __init__(self, bounds: Bounds, option: RepairOption) -> None:
        self._bounds = bounds
        self._for_root = None if isinstance(option, Mapping) else _callable(option)
        self._by_name: dict[str, tuple[Any, Callback]] = {}
        for key, callback in option.items() if isinstance(option, Mapping) else ():
            message_class = GetMessageClass(key) if isinstance(key, Descriptor) else key
            if not hasattr(message_class, "FromString"):
                raise TypeError(f"the keys of repair are message classes, not {key!r}")
            self._by_name[message_class.DESCRIPTOR.full_name] = message_class, _callable(callback)

    def __call__(self, data: bytes) -> bytes:
        if self._for_root is not None:
            return _repaired(self._bounds.plan.types.user_class, self._for_root, data)
        root = self._bounds.root(data)
        visit(root, self._bounds.plan, self._repair_one, children_first=True)
        return serialize(root.message)

    def _repair_one(self, place: Place) -> bool:
        entry = self._by_name.get(place.shape.descriptor.full_name)
        if entry is not None:
            place.message.ParseFromString(_repaired(*entry, serialize(place.message)))
        return entry is not None


def _callable(callback: Any) -> Callback:
    if not callable(callback):
        raise TypeError(f"repair needs a function, got {type(callback).__name__}")
    function: Callback = callback
    return function


def _repaired(message_class: Any, callback: Callback, data: bytes) -> bytes:
    message = message_class.FromString(data)
    result = callback(message)
    # Anything else is a by-product, such as the new element in `lambda m: m.items.add()`.
    replaces = is_message(result) and result.DESCRIPTOR.full_name == message.DESCRIPTOR.full_name
    return serialize(result if replaces else message)
