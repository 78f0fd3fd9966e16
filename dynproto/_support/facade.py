"""The one way in which a package offers its names: each is imported when it is first used.

Every program and command starts by importing this, so it imports next to nothing.
"""

from __future__ import annotations

import sys
from importlib import import_module
from types import FunctionType

# Type checkers take it for true. `typing` has it too, but is slow to import.
TYPE_CHECKING = False

# The module, name and package of each export that may not report that package yet.
_unclaimed: set[tuple[str, str, str]] = set()


def offer(
    package: str,
    homes: dict[str, str],
    *,
    needs: dict[str, tuple[str, str]] | None = None,
    uses_core: bool = True,
) -> None:
    """Give a package its `__all__`, `__getattr__` and `__dir__`.

    `homes` maps each of its modules to the names that come from there, with spaces between. Under
    "" are its subpackages, and what it defines itself. The package repeats them as imports under
    `if TYPE_CHECKING`, and tests/test_api.py holds the two together.

    `needs` maps a module, or "" for all, to a library that it cannot do without and how to get it.
    """
    namespace = vars(sys.modules[package])
    home_of = {name: home for home, names in homes.items() for name in names.split()}
    _unclaimed.update(
        (f"{package}.{home}", name, package) for name, home in home_of.items() if home
    )

    def lacking(name: str) -> tuple[str, str] | None:
        need = needs and (needs.get(home_of[name]) or needs.get(""))
        return need if need and not _is_installed(need[0]) else None

    def __getattr__(name: str) -> object:
        if name not in home_of:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        if not home_of[name]:
            return import_module(f"{package}.{name}")
        if need := lacking(name):
            raise ModuleNotFoundError(f"{package}.{name} needs {need[1]}", name=need[0])
        if uses_core:
            enter()
        value = getattr(import_module(f"{package}.{home_of[name]}"), name)
        _claim(value, package)
        _claim_all_imported()
        return namespace.setdefault(name, value)

    def __dir__() -> list[str]:
        """`help` reads every name here, so those that would raise are left out."""
        return [name for name in home_of if not lacking(name)]

    namespace.update(__all__=sorted(home_of), __getattr__=__getattr__, __dir__=__dir__)


def enter(*modules: str) -> None:
    """Import the core, and then modules that an extension stands for.

    An extension and the modules around it import each other, which works only from these places.
    """
    for module in ("dynproto.reflection", *modules):
        import_module(module)


def _is_installed(library: str) -> bool:
    if library in sys.modules:
        return sys.modules[library] is not None
    return import_module("importlib.util").find_spec(library) is not None


def _claim_all_imported() -> None:
    """A class can reach users as a result or an error, without ever being asked for by name."""
    for export in _unclaimed.copy():
        module, name, package = export
        if module in sys.modules and name in vars(sys.modules[module]):
            _claim(vars(sys.modules[module])[name], package)
            _unclaimed.discard(export)


def _claim(value: object, package: str) -> None:
    """Make a class or function report its public module, which `repr` and pickles then name."""
    own = value.__module__ if isinstance(value, type | FunctionType) else ""
    if own.startswith(f"{package}.") and "._" in own:
        value.__module__ = package
