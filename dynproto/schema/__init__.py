"""Where schemas come from and go: .proto source, generated code, programs and gRPC servers."""

from dynproto.schema._export.outputs import describe, export, to_descriptor_set
from dynproto.schema._load import load
from dynproto.schema._printer import to_source
from dynproto.schema._sources.extracting import extract

__all__ = ["describe", "export", "extract", "load", "to_descriptor_set", "to_source"]
