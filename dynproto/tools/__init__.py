"""Generic tools that work on a message of any type, and share one path syntax."""

from importlib import import_module as _import_module
from typing import TYPE_CHECKING as _TYPE_CHECKING

__all__ = [
    "EVERY",
    "Break",
    "Candidate",
    "Choice",
    "Difference",
    "Element",
    "Filter",
    "Losses",
    "Match",
    "Mismatch",
    "Path",
    "Row",
    "SizeNode",
    "Step",
    "append",
    "check_compatibility",
    "choose_type",
    "declared_type",
    "delete",
    "diff",
    "find_type",
    "identify",
    "largest",
    "message_types",
    "mismatch",
    "outermost_type",
    "path_completions",
    "redact",
    "rewrite",
    "rows",
    "select",
    "size_tree",
    "sizes",
    "to_python",
    "update",
    "walk",
]

if _TYPE_CHECKING:
    from dynproto.tools._compat.checking import Break, check_compatibility
    from dynproto.tools._declared_types import declared_type
    from dynproto.tools._diff.comparing import Difference, diff
    from dynproto.tools._diff.long_values import Mismatch, mismatch
    from dynproto.tools._editing import append, delete, update
    from dynproto.tools._identify.ranking import Candidate, Choice, choose_type, identify
    from dynproto.tools._losses import Losses
    from dynproto.tools._paths.following import Match
    from dynproto.tools._paths.steps import EVERY, Step
    from dynproto.tools._redact import redact
    from dynproto.tools._rewriting.rewrite import rewrite
    from dynproto.tools._select import Filter, Path, Row, path_completions, rows, select
    from dynproto.tools._sizes import Element, SizeNode, largest, size_tree, sizes
    from dynproto.tools._to_python import to_python
    from dynproto.tools._types import find_type, message_types, outermost_type
    from dynproto.tools._walk import walk
else:
    _HOMES = {
        "_compat.checking": ["Break", "check_compatibility"],
        "_declared_types": ["declared_type"],
        "_diff.comparing": ["Difference", "diff"],
        "_diff.long_values": ["Mismatch", "mismatch"],
        "_editing": ["append", "delete", "update"],
        "_identify.ranking": ["Candidate", "Choice", "choose_type", "identify"],
        "_losses": ["Losses"],
        "_paths.following": ["Match"],
        "_paths.steps": ["EVERY", "Step"],
        "_redact": ["redact"],
        "_rewriting.rewrite": ["rewrite"],
        "_select": ["Filter", "Path", "Row", "path_completions", "rows", "select"],
        "_sizes": ["Element", "SizeNode", "largest", "size_tree", "sizes"],
        "_to_python": ["to_python"],
        "_types": ["find_type", "message_types", "outermost_type"],
        "_walk": ["walk"],
    }

    def __getattr__(name: str) -> object:
        """Import a name on first use, so that a command loads only what it runs."""
        for home, names in _HOMES.items():
            if name in names:
                return globals().setdefault(
                    name, getattr(_import_module(f"{__name__}.{home}"), name)
                )
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__
