"""Fuzz testing for any schema: a fuzzer, Hypothesis strategies, a mutator, a driver for atheris.

`messages`, `schemas` and `encodings` need the `fuzz` extra, and `run_atheris` the `atheris` extra.
"""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING

from dynproto.fuzz._atheris import run_atheris
from dynproto.fuzz._generation.bounds import BoundsError
from dynproto.fuzz._minimize import minimize
from dynproto.fuzz._mutation.mutator import Mutator
from dynproto.fuzz._running.campaign import replay, run
from dynproto.fuzz._running.findings import Finding, Report
from dynproto.fuzz._running.methods import Method
from dynproto.fuzz._running.targets import Command

__all__ = [
    "BoundsError",
    "Command",
    "Finding",
    "Method",
    "Mutator",
    "Report",
    "encodings",
    "messages",
    "minimize",
    "replay",
    "run",
    "run_atheris",
    "schemas",
]

if TYPE_CHECKING:
    from dynproto.fuzz._strategies import encodings, messages, schemas
else:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        if find_spec("hypothesis") is None:
            raise ModuleNotFoundError(
                f"fuzz.{name} needs the fuzz extra: pip install hypothesis", name="hypothesis"
            )
        return getattr(import_module(f"{__name__}._strategies"), name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
