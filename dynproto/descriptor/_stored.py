"""Where the numerous kinds of descriptor keep their attributes, which the linker assigns.

The native engine keeps them in C structs; its .pxd lists them. Compiled code assigns them whatever
`__setattr__` says, and the pure engine gets the same leave from `thawed` and `freeze`.
"""

from collections.abc import Iterable
from functools import cache
from typing import Any


class StoredSymbol:
    pass


class StoredMessage(StoredSymbol):
    pass


class StoredOneof(StoredSymbol):
    pass


class StoredEnum(StoredSymbol):
    pass


class StoredValue(StoredSymbol):
    pass


class StoredField(StoredSymbol):
    pass


@cache
def thawed(descriptor_class: Any) -> Any:
    """Return the class to make a descriptor of, so that its attributes can be assigned."""
    namespace = {"__setattr__": object.__setattr__, "__delattr__": object.__delattr__}
    return type(descriptor_class.__name__, (descriptor_class,), {**namespace, "_THAWED": True})


def freeze(descriptors: Iterable[Any]) -> None:
    """Give descriptors their real classes."""
    for descriptor in descriptors:
        if hasattr(descriptor, "_THAWED"):
            descriptor.__class__ = type(descriptor).__base__
