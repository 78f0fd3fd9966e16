"""Bytes with no schema, or damaged ones."""

from typing import TYPE_CHECKING as _TYPE_CHECKING

from dynproto._support.lazy_names import lazy_names as _lazy_names

__all__ = ["RawField", "Reading", "Salvage", "decode", "infer", "salvage"]

if _TYPE_CHECKING:
    from dynproto.raw._infer import infer
    from dynproto.raw._readings import RawField, Reading, decode
    from dynproto.raw._salvaging import Salvage, salvage
else:
    __getattr__, __dir__ = _lazy_names(
        globals(),
        {
            "_infer": ["infer"],
            "_readings": ["RawField", "Reading", "decode"],
            "_salvaging": ["Salvage", "salvage"],
        },
    )
