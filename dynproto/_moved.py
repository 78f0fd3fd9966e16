"""Keeps importable the private names that stored pickles hold, wherever their code now lives."""

import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType

# For each module that a released pickle can name: its names, and the module that has each today.
_MOVED = {
    "dynproto.reflection._enums": {"EnumType": "dynproto.reflection._fields.enums"},
    "dynproto.reflection._lookup": {"NoSuchFieldError": "dynproto.reflection._fields.lookup"},
    "dynproto.reflection._unknown": dict.fromkeys(
        ("UnknownField", "UnknownFields"), "dynproto.reflection._storage.unknown_fields"
    ),
}


class _Finder:
    def find_spec(
        self, name: str, path: Sequence[str] | None, target: object = None
    ) -> ModuleSpec | None:
        return ModuleSpec(name, self) if name in _MOVED else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        for name, home in _MOVED[module.__name__].items():
            setattr(module, name, getattr(import_module(home), name))


def install() -> None:
    sys.meta_path.append(_Finder())
