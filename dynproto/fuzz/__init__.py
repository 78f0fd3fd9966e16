"""Fuzz testing for any schema: Hypothesis strategies, a mutator, and a driver for atheris.

`messages`, `schemas` and `encodings` need the `fuzz` extra, and `run_atheris` the `atheris` extra.
"""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING

from dynproto.fuzz._atheris import run_atheris
from dynproto.fuzz._mutation.mutator import Mutator

__all__ = ["Mutator", "encodings", "messages", "run_atheris", "schemas"]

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
