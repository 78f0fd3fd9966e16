"""Puts dynproto in the place of upb, the C backend under Google's Python package."""

import os
import sys
from collections.abc import Callable, Mapping, Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any

from dynproto._support.errors import Error
from dynproto.dropin._errors import join_errors

# The backend's interface is private to Google's package, so each series has to be tested.
SERIES = ("5.29", "6.33", "7.37")

_BACKEND = "google._upb._message"
_STARTUP = os.path.join(os.path.dirname(os.path.abspath(__file__)), "_startup")


class InstallError(Error, RuntimeError):
    """The drop-in cannot take over in this process."""

    __module__ = "dynproto.dropin"


def install() -> None:
    """Make `google.protobuf` run on dynproto in this process. A second call does nothing.

    Call it before anything imports a `_pb2` module or a part of `google.protobuf`. Otherwise, and
    for a version of protobuf that is not known, it raises InstallError and changes nothing.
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


def environment(base: Mapping[str, str] | None = None) -> dict[str, str]:
    """Return `base`, by default `os.environ`, changed so that every Python has the drop-in.

    Each installs it when it first imports protobuf, and pays nothing until then.
    """
    variables = dict(os.environ if base is None else base)
    inherited = variables.get("PYTHONPATH")
    others = [path for path in inherited.split(os.pathsep) if path != _STARTUP] if inherited else []
    variables["PYTHONPATH"] = os.pathsep.join([_STARTUP, *others])
    return variables


def _check_version() -> None:
    advice = (
        f"install one of the series {', '.join(SERIES)}: pip install 'protobuf=={SERIES[-1]}.*'"
    )
    try:
        version = import_module("google.protobuf").__version__
    except ImportError:
        raise InstallError(f"the drop-in runs under the protobuf package; {advice}") from None
    if ".".join(version.split(".")[:2]) not in SERIES:
        raise InstallError(f"the drop-in does not know protobuf {version}; {advice}")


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
