"""Chooses the engine, before any module that has a compiled form is imported.

A compiled module lies beside its `.py` file under the same name, and Python prefers it. So the
native engine needs no help, and the pure one only needs the compiled modules to be passed over.
"""

import os
import sys
from collections.abc import Sequence
from importlib.machinery import (
    EXTENSION_SUFFIXES,
    SOURCE_SUFFIXES,
    FileFinder,
    ModuleSpec,
    SourceFileLoader,
)


class _SourceFinder:
    def find_spec(
        self, name: str, path: Sequence[str] | None, target: object = None
    ) -> ModuleSpec | None:
        if not path or not name.startswith("dynproto."):
            return None
        return FileFinder(path[0], (SourceFileLoader, SOURCE_SUFFIXES)).find_spec(name)


def _choose() -> str:
    store = os.path.join(os.path.dirname(__file__), "reflection", "_storage", "store")
    is_built = os.path.exists(store + EXTENSION_SUFFIXES[0])
    forced = os.environ.get("DYNPROTO_ENGINE")
    engine = forced or ("native" if is_built else "pure")
    if engine not in ("native", "pure"):
        raise ImportError(f"DYNPROTO_ENGINE must be 'native' or 'pure', not {engine!r}")
    if engine == "native" and not is_built:
        raise ImportError("the native engine is not built; install dynproto with a C compiler")
    if forced == "pure":
        sys.meta_path.insert(0, _SourceFinder())
    return engine


ENGINE = _choose()
