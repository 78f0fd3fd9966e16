"""Where schemas come from and go: .proto source, generated code, programs and gRPC servers."""

from typing import TYPE_CHECKING as _TYPE_CHECKING

from dynproto._support.lazy_names import lazy_names as _lazy_names
from dynproto.schema._load import load

__all__ = ["describe", "export", "extract", "load", "to_descriptor_set", "to_source"]

if _TYPE_CHECKING:
    from dynproto.schema._export.outputs import describe, export, to_descriptor_set
    from dynproto.schema._printer import to_source
    from dynproto.schema._sources.extracting import extract
else:
    __getattr__, __dir__ = _lazy_names(
        globals(),
        {
            "_export.outputs": ["describe", "export", "to_descriptor_set"],
            "_printer": ["to_source"],
            "_sources.extracting": ["extract"],
        },
    )
