"""Atheris targets for the parsers that dynproto itself has. docs/limits.md describes them."""

from importlib import import_module
from pkgutil import iter_modules
from typing import Any


def all_targets() -> dict[str, Any]:
    """Return each target's check and its seeds, from the `TARGETS` of every module here."""
    names = [module.name for module in iter_modules(__path__) if module.name != "__main__"]
    modules = [import_module(f"{__name__}.{name}") for name in names]
    return {name: target for module in modules for name, target in module.TARGETS.items()}
