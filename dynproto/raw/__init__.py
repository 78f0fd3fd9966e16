"""Bytes with no schema, or damaged ones."""

from dynproto.raw._infer import infer
from dynproto.raw._readings import RawField, Reading, decode
from dynproto.raw._salvaging import Salvage, salvage

__all__ = ["RawField", "Reading", "Salvage", "decode", "infer", "salvage"]
