"""The parts of Google's package that the backend builds on, none of which imports a backend."""

from importlib import import_module
from typing import Any

UPB = "google._upb._message"
MAJOR_VERSION = int(import_module("google.protobuf").__version__.partition(".")[0])

message: Any = import_module("google.protobuf.message")
EnumTypeWrapper: Any = import_module("google.protobuf.internal.enum_type_wrapper").EnumTypeWrapper
