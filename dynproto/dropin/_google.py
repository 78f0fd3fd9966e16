"""The parts of Google's package that the backend builds on, none of which imports a backend."""

from importlib import import_module
from typing import Any

from dynproto.dropin._series import series_of

UPB = "google._upb._message"
SERIES = series_of(import_module("google.protobuf").__version__)
MAJOR_VERSION = SERIES[0]

message: Any = import_module("google.protobuf.message")
EnumTypeWrapper: Any = import_module("google.protobuf.internal.enum_type_wrapper").EnumTypeWrapper
