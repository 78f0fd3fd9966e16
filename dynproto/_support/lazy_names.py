"""A package's public names, each imported on first use, so that a command starts quickly."""

from collections.abc import Callable
from importlib import import_module
from typing import Any


def lazy_names(
    package: dict[str, Any], names_by_module: dict[str, list[str]]
) -> tuple[Callable[[str], object], Callable[[], list[str]]]:
    """Return `__getattr__` and `__dir__` for the package whose globals these are."""
    homes = {name: module for module, names in names_by_module.items() for name in names}

    def get(name: str) -> object:
        if name not in homes:
            raise AttributeError(f"module {package['__name__']!r} has no attribute {name!r}")
        module = import_module(f"{package['__name__']}.{homes[name]}")
        return package.setdefault(name, getattr(module, name))

    return get, lambda: list(package["__all__"])
