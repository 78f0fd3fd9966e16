"""Puts dynproto in the place of upb, the C backend under Google's Python package."""

import os
import sys
from collections.abc import Callable, Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any

from dynproto._support.errors import Error
from dynproto.dropin._errors import join_errors
from dynproto.dropin._series import series_of

# The backend's interface is private to Google's package, which keeps it within a major version.
OLDEST, NEWEST_MAJOR = (5, 26), 7
# Modules of google.protobuf, with the names in them that the drop-in sets, replaces or calls.
_HOOKED = {
    "internal.api_implementation": (b"_implementation_type", b"_c_module", b"google._upb"),
    "internal.enum_type_wrapper": (b"EnumTypeWrapper",),
    "internal.python_edition_defaults": (b"_PROTOBUF_INTERNAL_PYTHON_EDITION_DEFAULTS",),
    "internal.well_known_types": (b"WKTBASES",),
    "descriptor": (b"_c_module", b"_USE_C_DESCRIPTORS"),
    "message": (b"DecodeError", b"EncodeError", b"Message"),
    "message_factory": (b"cpp_message",),
    "pyext.cpp_message": (b"_c_module", b"MessageMeta"),
}

_BACKEND = "google._upb._message"


class InstallError(Error, RuntimeError):
    """The drop-in cannot take over in this process."""

    __module__ = "dynproto.dropin"


def install() -> None:
    """Make `google.protobuf` run on dynproto in this process. A second call does nothing.

    Call it before anything imports a `_pb2` module or a part of `google.protobuf`. Otherwise, and
    for a protobuf that it cannot run under, it raises InstallError and changes nothing.
    """
    if _Finder in sys.meta_path:
        return
    if any(name in sys.modules for name in (_BACKEND, *_AMENDED)):
        raise InstallError(
            "google.protobuf is already imported, so it is too late; call "
            "dynproto.dropin.install() before every import that uses protobuf, or start the "
            "program with `dynproto run`"
        )
    _check_version()
    sys.meta_path.insert(0, _Finder)


def _check_version() -> None:
    advice = (
        f"the drop-in runs under protobuf {OLDEST[0]}.{OLDEST[1]} to {NEWEST_MAJOR}.x: "
        f"pip install 'protobuf>={OLDEST[0]}.{OLDEST[1]},<{NEWEST_MAJOR + 1}'"
    )
    try:
        version = import_module("google.protobuf").__version__
    except ImportError:
        raise InstallError(f"protobuf is not installed; {advice}") from None
    series = series_of(version)
    if series < OLDEST:
        raise InstallError(f"protobuf {version} is too old; {advice}")
    if series[0] > NEWEST_MAJOR:
        raise InstallError(f"protobuf {version} needs a newer dynproto; {advice}")
    for name, words in _HOOKED.items():
        if (lack := _lacking(name, words)) is not None:
            raise InstallError(
                f"protobuf {version} has no {lack}, which the drop-in hooks; "
                "upgrade dynproto, or install an earlier protobuf"
            )


def _lacking(name: str, words: tuple[bytes, ...]) -> str | None:
    """The module's file is searched, since importing it would choose a backend for good."""
    *packages, last = name.split(".")
    roots = sys.modules["google.protobuf"].__path__
    spec = PathFinder.find_spec(last, [os.path.join(root, *packages) for root in roots])
    if spec is None:
        return f"module {name}"
    # Names stand in bytecode as they do in source.
    read = getattr(spec.loader, "get_data", None)
    content = read(spec.origin) if read and words else b" ".join(words)
    return next((f"{word.decode()} in {name}" for word in words if word not in content), None)


def _fill_backend(module: ModuleType) -> None:
    backend = import_module("dynproto.dropin._backend")
    vars(module).update({name: getattr(backend, name) for name in backend.__all__})


def _choose_backend(chooser: Any) -> None:
    """Overrule PROTOCOL_BUFFERS_PYTHON_IMPLEMENTATION, which is set to run old generated code."""
    chooser._implementation_type, chooser._c_module = "upb", import_module(_BACKEND)


def _speed_up(module: ModuleType) -> None:
    import_module("dynproto.dropin._formats").speed_up(module)


_REPLACED: dict[str, Callable[[ModuleType], None]] = {
    # Google's pure-Python wheel has no such package.
    "google._upb": lambda package: setattr(package, "__path__", []),
    _BACKEND: _fill_backend,
}
_AMENDED: dict[str, Callable[[ModuleType], None]] = {
    "google.protobuf.internal.api_implementation": _choose_backend,
    "google.protobuf.message": join_errors,
    "google.protobuf.json_format": _speed_up,
    "google.protobuf.text_format": _speed_up,
}


class _Loader:
    """Runs a module's own loader, if it has one, and then `finish`."""

    def __init__(self, own: Any, finish: Callable[[ModuleType], None]) -> None:
        self._own = own
        self._finish = finish

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        if self._own is not None:
            self._own.exec_module(module)
        self._finish(module)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._own, name)


class _Finder:
    @staticmethod
    def find_spec(
        name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name in _REPLACED:
            return ModuleSpec(name, _Loader(None, _REPLACED[name]))  # type: ignore[arg-type]
        spec = PathFinder.find_spec(name, path, target) if name in _AMENDED else None
        if spec is not None:
            spec.loader = _Loader(spec.loader, _AMENDED[name])  # type: ignore[assignment]
        return spec
