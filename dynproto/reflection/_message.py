"""The methods that every message has, on both engines."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Self

from dynproto._support.errors import DecodeError, EncodeError
from dynproto._support.limits import DEFAULT_DEPTH, MAX_MESSAGE_SIZE, depth_limit
from dynproto.reflection import _hooks
from dynproto.reflection._copying import absorb, clone, copy_as, is_foreign_twin, swap
from dynproto.reflection._core.faults import incomplete, too_large
from dynproto.reflection._core.layout import Field
from dynproto.reflection._core.store import MessageStore
from dynproto.reflection._fields.assigning import assign, fill
from dynproto.reflection._fields.extensions import Extensions
from dynproto.reflection._fields.lookup import (
    NoSuchFieldError,
    find_extension,
    find_field,
    find_oneof,
)
from dynproto.reflection._walking import discard_unknown, missing_fields

if TYPE_CHECKING:
    from dynproto.descriptor import FieldDescriptor
    from dynproto.reflection._fields.lookup import FieldKey

    _Buffer = bytes | bytearray | memoryview


def _limit(max_recursion_depth: Any) -> Any:
    return (
        DEFAULT_DEPTH if max_recursion_depth is DEFAULT_DEPTH else depth_limit(max_recursion_depth)
    )


def _immutable(serialized: Any) -> bytes:
    """Return the bytes of any buffer, copying all but `bytes` itself."""
    is_bytes = type(serialized) is bytes
    size = len(serialized) if is_bytes else memoryview(serialized).nbytes
    if size > MAX_MESSAGE_SIZE:
        raise DecodeError(too_large(size))
    return serialized if is_bytes else memoryview(serialized).tobytes()


def _field_for(message: MessageStore, key: Any) -> Field:
    field = message._layout_.by_name.get(key) if type(key) is str else None
    return find_field(message._layout_, key) if field is None else field


def _is_twin(message: MessageStore, other: Any) -> bool:
    if not isinstance(other, MessageStore):
        return False
    twin = other
    return twin._layout_ is message._layout_


def _has(message: MessageStore, field: Field) -> bool:
    if not field.has_presence:
        advice = "test its length" if field.is_container else "compare it with its zero value"
        raise NoSuchFieldError(f"{field.descriptor.full_name} does not have presence; {advice}")
    return message._present_(field) is not None


def _copy_of(message: MessageStore, other: Any, method: str) -> MessageStore:
    copy = copy_as(message._layout_, other)
    if copy is None:
        expected = message._layout_.descriptor.full_name
        error = TypeError(f"{method} takes a {expected}, not {_type_name(other)}")
        message._layout_.policy.refused_source(method, message, other, error)
        raise error
    return copy


def _type_name(value: Any) -> Any:
    cls = type(value)
    return getattr(getattr(cls, "DESCRIPTOR", None), "full_name", cls.__name__)


class Message(MessageStore):
    """Reflective access, whole-message operations and the binary format.

    Defaults are literals, since `inspect` cannot look up a name for a compiled method.
    """

    __slots__ = ()

    def __init__(self, /, **values: Any) -> None:
        if values:
            fill(self, values)

    def GetField(self, key: FieldKey) -> Any:
        """Return a field by name, number or descriptor, exactly as its attribute does."""
        return self._get_(_field_for(self, key))

    def SetField(self, key: FieldKey, value: Any) -> None:
        """Assign to a field, copying a message, list or map. On an error nothing changes."""
        assign(self, _field_for(self, key), value)

    def HasField(self, field_name: FieldKey) -> bool:
        """Say whether a field with presence, or any member of a oneof, is set."""
        if type(field_name) is not str:
            field_name = self._layout_.policy.field_key(field_name)
        members = self._layout_.oneofs.get(field_name) if isinstance(field_name, str) else None
        if members is not None:
            return self._chosen_(members) is not None
        return _has(self, _field_for(self, field_name))

    def ClearField(self, field_name: FieldKey) -> None:
        """Unset a field or a oneof. A child or container that is held keeps its values."""
        if type(field_name) is not str:
            field_name = self._layout_.policy.field_key(field_name)
        members = self._layout_.oneofs.get(field_name) if isinstance(field_name, str) else None
        field = _field_for(self, field_name) if members is None else self._chosen_(members)
        self._touch_()
        if field is not None:
            self._drop_(field)

    def WhichOneof(self, oneof_group: str) -> str | None:
        """Return the name of the member that is set, or None."""
        if type(oneof_group) is not str:
            oneof_group = self._layout_.policy.field_key(oneof_group)
        members = self._layout_.oneofs.get(oneof_group) or find_oneof(self._layout_, oneof_group)
        field = self._chosen_(members)
        return None if field is None else field.name

    def ListFields(self) -> list[tuple[FieldDescriptor, Any]]:
        """Return the fields and extensions that are present, with their values, by number."""
        return self._described_()

    @property
    def Extensions(self) -> Extensions:
        if not self._layout_.is_extendable:
            raise AttributeError(f"{self._layout_.descriptor.full_name} has no extension ranges")
        return Extensions(self)

    def HasExtension(self, field_descriptor: FieldDescriptor) -> bool:
        return _has(self, find_extension(self._layout_, field_descriptor))

    def ClearExtension(self, field_descriptor: FieldDescriptor) -> None:
        field = find_extension(self._layout_, field_descriptor)
        self._touch_()
        self._drop_(field)

    def SetInParent(self) -> None:
        """Make an unset child present, though it is empty."""
        self._touch_()

    def Clear(self) -> None:
        """Unset everything. Children and containers that are held keep their values."""
        self._clear_(False)
        self._touch_()

    def DiscardUnknownFields(self) -> None:
        self._touch_()
        discard_unknown(self)

    def MergeFrom(self, other_msg: Any) -> None:
        """Overwrite scalars, merge children, append to lists and replace map entries by key."""
        if self._is_blank_() or not _is_twin(self, other_msg) or not self._quick_absorb_(other_msg):
            absorb(self, _copy_of(self, other_msg, "MergeFrom"))

    def CopyFrom(self, other_msg: Any) -> None:
        """Replace the content with a copy of a message of the same full name."""
        if other_msg is not self:
            copy = _copy_of(self, other_msg, "CopyFrom")
            self._clear_(True)
            absorb(self, copy)

    def Swap(self, other: Self) -> None:
        """Exchange content with a message of the same descriptor, copying nothing."""
        if not _is_twin(self, other):
            name = self._layout_.descriptor.full_name
            raise TypeError(f"Swap takes a {name} of the same pool, not this {_type_name(other)}")
        swap(self, other)

    def IsInitialized(self, errors: list[str] | None = None) -> bool:
        """Say whether every required field is set, at any depth. Missing paths go to `errors`."""
        missing = self.FindInitializationErrors()
        if errors is not None:
            errors.extend(missing)
        return not missing

    def FindInitializationErrors(self) -> list[str]:
        """Return the paths of the required fields that are not set."""
        return [] if self._is_known_complete_() else missing_fields(self)

    def ByteSize(self, *, max_recursion_depth: int = 1000) -> int:
        """Return the serialized size, whether or not the required fields are set."""
        return self._encoded_size_(depth_limit(max_recursion_depth))

    def SerializeToString(
        self, deterministic: bool | None = None, *, max_recursion_depth: int = 100
    ) -> bytes:
        """Serialize, or raise EncodeError with the paths of missing required fields."""
        data = _encode(self, deterministic, max_recursion_depth, True)
        if data is not None:
            return data
        missing = self.FindInitializationErrors()
        if missing:
            raise _as_raised(self, incomplete(self._layout_, missing))
        return self.SerializePartialToString(deterministic, max_recursion_depth=max_recursion_depth)

    def SerializePartialToString(
        self, deterministic: bool | None = None, *, max_recursion_depth: int = 100
    ) -> bytes:
        """Serialize, whether or not the required fields are set."""
        return _encode(self, deterministic, max_recursion_depth, False) or b""

    @classmethod
    def FromString(cls, s: _Buffer, *, max_recursion_depth: int = 100) -> Self:
        """Parse a new message, or raise DecodeError. Required fields may be missing."""
        message = cls.__new__(cls)
        _parse(message, s, max_recursion_depth, False)
        return message  # type: ignore[no-any-return]

    def ParseFromString(self, serialized: _Buffer, *, max_recursion_depth: int = 100) -> int:
        """Replace the content and return the bytes read. On DecodeError nothing changes."""
        return _parse(self, serialized, max_recursion_depth, True)

    def MergeFromString(self, serialized: _Buffer, *, max_recursion_depth: int = 100) -> int:
        """Merge in bytes and return how many were read. On DecodeError nothing changes."""
        return _parse(self, serialized, max_recursion_depth, False)

    def __contains__(self, field_name: FieldKey) -> bool:
        return self.HasField(field_name)

    def __eq__(self, other: Any) -> bool:
        if _is_twin(self, other):
            return other is self or self._equals_(other)
        if not is_foreign_twin(self._layout_, other):
            return NotImplemented
        try:
            return self._equals_(_copy_of(self, other, "=="))
        except (DecodeError, EncodeError):
            return False

    def __str__(self) -> str:
        return _hooks.to_str(self)

    def __repr__(self) -> str:
        return _hooks.to_repr(self)

    def __copy__(self) -> Any:
        return clone(self)

    def __deepcopy__(self, memo: object = None) -> Any:
        return clone(self)

    def __reduce__(self) -> Any:
        return _hooks.reduce_message(self)


def _parse(message: MessageStore, serialized: Any, max_recursion_depth: Any, replace: bool) -> int:
    try:
        data = _immutable(serialized)
        message._merge_bytes_(data, _limit(max_recursion_depth), replace)
    except DecodeError as error:
        raise _as_raised(message, error) from None
    return len(data)


def _encode(message: MessageStore, deterministic: Any, depth: Any, complete: bool) -> bytes | None:
    limit = message._layout_.write_depth if depth is DEFAULT_DEPTH else depth_limit(depth)
    try:
        return message._encode_(bool(deterministic), limit, complete)
    except EncodeError as error:
        raise _as_raised(message, error) from None


def _as_raised(message: MessageStore, error: Exception) -> Any:
    return message._layout_.policy.codec_error(message._layout_.descriptor, error)


def unknown_bytes(message: MessageStore) -> bytes:
    return message._unknown_()
