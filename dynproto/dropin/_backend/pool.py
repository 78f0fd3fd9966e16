"""Pools with upb's interface, whose policy is to behave as upb does."""

from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from typing import Any

import dynproto
from dynproto._support.limits import DEPTH_CEILING
from dynproto.descriptor._policy import Policy
from dynproto.dropin import _google as google
from dynproto.dropin._backend import containers, descriptors, messages, refusals
from dynproto.dropin._google import SERIES

_FEATURES = "dynproto.dropin._backend.features"


class _UpbPolicy(Policy):
    upb_order = "signed" if SERIES < (6, 31) else "unsigned"
    supplies_imports = False
    allows_omissions = True
    shares_option_numbers = False
    converts_by_name = False
    collects_messages = False
    write_depth = DEPTH_CEILING
    names_items_by_type = True
    reads_any_bytes_as_text = False
    make_class = staticmethod(messages.make_class)
    assign_composite = staticmethod(messages.assign_composite)

    def class_for(self, usual: Any) -> Any:
        return descriptors.SUBCLASSES[usual]

    def container_class(self, field: dynproto.FieldDescriptor, usual: Any) -> Any:
        return containers.container_class(field)

    def edition_defaults(self, pool: Any, edition: int, usual: Any) -> Any:
        if pool._feature_defaults is None:
            return usual
        return import_module(_FEATURES).for_linker(pool._feature_defaults, edition, usual)

    def check_file(self, file: dynproto.FileDescriptor) -> None:
        refusals.check_widths(file)

    def options_pool(self, pool: dynproto.DescriptorPool) -> dynproto.DescriptorPool:
        import_module("google.protobuf.descriptor_pb2")
        return default_pool

    def refused_value(self, field: dynproto.FieldDescriptor, value: Any, error: Exception) -> Any:
        return refusals.refused_value(field, value, error)

    def field_key(self, key: Any) -> Any:
        return refusals.field_key(key)

    def refused_name(self, message_type: dynproto.Descriptor, name: Any, error: Exception) -> None:
        raise ValueError(f'Protocol message {message_type.name} has no "{name}" field.')

    def refused_source(self, method: str, target: Any, source: object, error: Exception) -> None:
        raise TypeError(
            f"Parameter to {method}() must be instance of same class: "
            f"expected {type(target)} got {type(source)}."
        )

    def codec_error(self, message_type: dynproto.Descriptor, error: Exception) -> Any:
        return refusals.codec_error(message_type, error)


def _finder(method: str, noun: str, source: str = "FindFileContainingSymbol") -> Callable[..., Any]:
    usual = getattr(dynproto.DescriptorPool, method)

    def find(pool: "DescriptorPool", name: str | bytes) -> Any:
        name = name.decode() if isinstance(name, bytes) else name
        if not isinstance(name, str):
            raise TypeError(f"a name must be a str, got {type(name).__name__}")
        try:
            return usual(pool, name)
        except KeyError:
            pass
        if pool._database is not None:
            with suppress(KeyError):
                pool._load(getattr(pool._database, source)(name))
                return usual(pool, name)
        raise KeyError(f"Couldn't find {noun} {name}")

    return find


class DescriptorPool(dynproto.DescriptorPool):
    """What it lacks it takes from `descriptor_db`, if there is one."""

    __module__ = google.UPB
    _policy = _UpbPolicy()

    def __init__(self, descriptor_db: Any = None) -> None:
        super().__init__(strict=False)
        self._database = descriptor_db
        self._feature_defaults: Any = None

    def SetFeatureSetDefaults(self, defaults: Any) -> None:
        checked = import_module(_FEATURES).checked_defaults(defaults)
        if self.files:
            raise ValueError("Feature set defaults can't be changed once the pool has files")
        self._feature_defaults = checked

    FindFileByName = _finder("FindFileByName", "file", "FindFileByName")
    FindFileContainingSymbol = _finder("FindFileContainingSymbol", "symbol")
    FindMessageTypeByName = _finder("FindMessageTypeByName", "message")
    FindEnumTypeByName = _finder("FindEnumTypeByName", "enum")
    FindFieldByName = _finder("FindFieldByName", "field")
    FindOneofByName = _finder("FindOneofByName", "oneof")
    FindServiceByName = _finder("FindServiceByName", "service")
    FindMethodByName = _finder("FindMethodByName", "method")
    FindExtensionByName = _finder("FindExtensionByName", "extension")

    def FindExtensionByNumber(self, message_descriptor: Any, number: int) -> Any:
        with suppress(KeyError):
            return super().FindExtensionByNumber(message_descriptor, number)
        self._load(self._ask("FindFileContainingExtension", message_descriptor.full_name, number))
        with suppress(KeyError):
            return super().FindExtensionByNumber(message_descriptor, number)
        raise KeyError(f"Couldn't find Extension {number}")

    def FindAllExtensions(self, message_descriptor: Any) -> Any:
        numbers = self._ask("FindAllExtensionNumbers", message_descriptor.full_name)
        for number in numbers if isinstance(numbers, list) else ():
            with suppress(KeyError):
                self.FindExtensionByNumber(message_descriptor, number)
        return super().FindAllExtensions(message_descriptor)

    def type_for_url(self, type_url: str | bytes) -> Any:
        url = type_url.decode(errors="replace") if isinstance(type_url, bytes) else type_url
        try:
            return self.FindMessageTypeByName(url.rpartition("/")[2])
        except KeyError:
            return None

    def Add(self, file_desc_proto: Any) -> Any:
        if not isinstance(file_desc_proto, messages.Message):
            raise TypeError(f"Expected a message object, but got {file_desc_proto!r}.")
        return super().Add(file_desc_proto)

    def AddSerializedFile(self, serialized_file_desc_proto: Any) -> Any:
        if self._database is not None:
            raise ValueError(
                "Cannot call AddSerializedFile on a DescriptorPool that uses a "
                "DescriptorDatabase. Add your file to the underlying database."
            )
        return self._build(serialized_file_desc_proto)

    def _build(self, data: bytes) -> Any:
        try:
            return super().AddSerializedFile(data)
        except dynproto.SchemaError as error:
            cause = self._cause_of(error)
        raise TypeError(f"Couldn't build proto file into descriptor pool: {cause}")

    def _cause_of(self, error: dynproto.SchemaError) -> str:
        """Programs that load one schema twice look for upb's words."""
        if error.missing_imports:
            return f"Depends on file '{error.missing_imports[0]}', but it has not been loaded"
        if any(file.name == error.file for file in self.files):
            return f"duplicate file name {error.file}"
        with suppress(KeyError):
            super().FindFileContainingSymbol(error.element)
            return f"duplicate symbol '{error.element}'"
        return str(error)

    def _ask(self, method: str, *key: object) -> Any:
        """Return the database's answer about extensions, or None, since it need not have any."""
        with suppress(Exception):
            return getattr(self._database, method)(*key)

    def _load(self, file: Any) -> None:
        if file is not None:
            for name in file.dependency:
                self.FindFileByName(name)
            self._build(file.SerializeToString())


default_pool = DescriptorPool()
