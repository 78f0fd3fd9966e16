"""Keeps importable the private names that stored pickles hold, wherever their code now lives."""

import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType

_FORMER_MUTATOR = "fuzz._mutation.former_state"

# A module that is gone, and the one that has its names now. A public name is always in its package.
_MOVED = {
    "fuzz._atheris": "fuzz",
    "fuzz._bounds": _FORMER_MUTATOR,
    "fuzz._builder": _FORMER_MUTATOR,
    "fuzz._choices": _FORMER_MUTATOR,
    "fuzz._domains": _FORMER_MUTATOR,
    "fuzz._edits": _FORMER_MUTATOR,
    "fuzz._mutator": _FORMER_MUTATOR,
    "fuzz._plan": _FORMER_MUTATOR,
    "fuzz._repair": _FORMER_MUTATOR,
    "fuzz._targets": _FORMER_MUTATOR,
    "fuzz._types": _FORMER_MUTATOR,
    "json_format._functions": "json_format",
    "reflection._delimited": "records._delimited",
    "reflection._enums": "reflection._fields.enums",
    "reflection._extensions": "reflection._fields.extensions",
    "reflection._lookup": "reflection._fields.lookup",
    "reflection._maps": "reflection._fields.maps",
    "reflection._repeated": "reflection._fields.repeated",
    "reflection._unknown": "reflection._core.unknown_fields",
    "schema._extract": "schema",
    "text_format._reading": "text_format",
    "text_format._writing": "text_format",
}


def _new_home(name: str) -> str | None:
    package, _, rest = name.partition(".")
    return f"dynproto.{_MOVED[rest]}" if package == "dynproto" and rest in _MOVED else None


class _Finder:
    """It is asked last, so it costs other imports nothing."""

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: object = None
    ) -> ModuleSpec | None:
        home = _new_home(name)
        return None if home is None else ModuleSpec(name, self, origin=home)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        home = import_module(str(_new_home(module.__name__)))
        vars(module)["__getattr__"] = lambda name: getattr(home, name)


def install() -> None:
    sys.meta_path.append(_Finder())
