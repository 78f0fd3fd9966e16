"""Generic tools that work on a message of any type, and share one path syntax."""

from dynproto.tools._compat.checking import check_compatibility
from dynproto.tools._diff.comparing import diff
from dynproto.tools._identify.ranking import identify
from dynproto.tools._redact import redact
from dynproto.tools._select import select
from dynproto.tools._sizes import sizes
from dynproto.tools._walk import to_python, walk

__all__ = [
    "check_compatibility",
    "diff",
    "identify",
    "redact",
    "select",
    "sizes",
    "to_python",
    "walk",
]
