"""Chooses the engine, before any module that has a native form is imported.

Each extension of `_native` stands for the Python modules that are listed with it. Those that its
source includes are compiled as they are, and the others have twins there. setup.py reads the list.
"""

import os
import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.machinery import EXTENSION_SUFFIXES, ModuleSpec
from types import ModuleType

STANDS_FOR = {
    "wire": """
        _support.stack wire._checked_reader records._framings.scanning
        records._framings.exact_reader raw._inference.scanning
    """,
    "descriptors": """
        descriptor._stored descriptor._serialized.records descriptor._serialized.reader
        descriptor._linking.declaring descriptor._linking.linker descriptor._validation.ranges
        descriptor._validation.json_names descriptor._validation.meaning
        descriptor._validation.fields descriptor._validation.enums descriptor._validation.messages
    """,
    "messages": """
        reflection._core.layout reflection._core.store reflection._core.cursor
        reflection._core.writer reflection._core.names reflection._copying
        reflection._fields.assigning reflection._fields.maps reflection._fields.repeated
        reflection._walking reflection._message reflection.well_known._struct_encoding
    """,
    "json": """
        json_format._printing.options json_format._printing.from_bytes json_format._parsing.tables
        json_format._parsing.source json_format._parsing.reader
    """,
    "text": """
        text_format._printing.style text_format._printing.from_bytes text_format._parsing.tokenizer
        text_format._parsing.tables text_format._parsing.tokens text_format._parsing.reader
    """,
    "tools": "tools._measuring tools._visiting",
    "columns": "arrow._building arrow._encode.rows",
    "dropin": "dropin._backend.containers dropin._backend.naming dropin._backend.presence",
}
EXTENSION_OF = {
    f"dynproto.{module}": f"dynproto._native.{extension}"
    for extension, modules in STANDS_FOR.items()
    for module in modules.split()
}


class _NativeFinder:
    """Gives each listed module the names of its extension."""

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: object = None
    ) -> ModuleSpec | None:
        return ModuleSpec(name, self) if name in EXTENSION_OF else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        # Names are looked up late, since an extension imports modules that use its earlier parts.
        extension = EXTENSION_OF[module.__name__]
        vars(module)["__getattr__"] = lambda name: getattr(import_module(extension), name)
        import_module(extension)


def _choose() -> str:
    messages = os.path.join(os.path.dirname(__file__), "_native", "messages")
    is_built = os.path.exists(messages + EXTENSION_SUFFIXES[0])
    engine = os.environ.get("DYNPROTO_ENGINE") or ("native" if is_built else "pure")
    if engine not in ("native", "pure"):
        raise ImportError(f"DYNPROTO_ENGINE must be 'native' or 'pure', not {engine!r}")
    if engine == "native":
        if not is_built:
            raise ImportError("the native engine is not built; install dynproto with a C compiler")
        sys.meta_path.insert(0, _NativeFinder())
    return engine


ENGINE = _choose()
