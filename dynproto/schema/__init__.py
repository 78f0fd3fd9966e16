"""Where schemas come from and go: .proto source, generated code, programs and gRPC servers."""

from dynproto.schema._extract import extract
from dynproto.schema._load import load
from dynproto.schema._printer import to_source

__all__ = ["extract", "load", "to_source"]
