"""Every message class, as an attribute of this module under its `__qualname__`.

cloudpickle takes apart any class that it cannot find by name, and a message class does not survive
that. One that it can find is left to the reducer in `copyreg`, so no pickle holds these names.
"""

from weakref import WeakValueDictionary

_classes: WeakValueDictionary[str, type] = WeakValueDictionary()


def publish(cls: type) -> None:
    cls.__module__ = __name__
    cls.__qualname__ = f"{cls.__name__}@{id(cls):x}"
    _classes[cls.__qualname__] = cls


def __getattr__(name: str) -> type:
    cls = _classes.get(name)
    if cls is None:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return cls
