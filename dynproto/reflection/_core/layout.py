"""The flat table of a message type. Codecs read these facts and never a descriptor."""

from __future__ import annotations

import sys
from _thread import RLock, get_ident
from array import array
from itertools import islice
from operator import attrgetter
from typing import TYPE_CHECKING, Any

from dynproto.descriptor import Descriptor, EnumDescriptor, FieldDescriptor
from dynproto.descriptor import _hooks as descriptor_hooks
from dynproto.descriptor._constants import INTEGER_RANGES

if TYPE_CHECKING:
    from dynproto.reflection._core.store import MessageStore

# Tables and classes are made on first use, which may be in any thread.
building_lock = RLock()
# Containers are built on these tables, so the class maker supplies their types.
container_classes: dict[str, type[Any]] = {}

_HAS_GIL = getattr(sys, "_is_gil_enabled", lambda: True)()
_number_of = attrgetter("number")
_STRING, _BYTES = FieldDescriptor.TYPE_STRING, FieldDescriptor.TYPE_BYTES
_BOOL, _ENUM = FieldDescriptor.TYPE_BOOL, FieldDescriptor.TYPE_ENUM
_FLOAT, _DOUBLE = FieldDescriptor.TYPE_FLOAT, FieldDescriptor.TYPE_DOUBLE

_EMPTY_ARRAYS: dict[int, array[Any]] = {
    FieldDescriptor.CPPTYPE_INT32: array("i"),
    FieldDescriptor.CPPTYPE_INT64: array("q"),
    FieldDescriptor.CPPTYPE_UINT32: array("I"),
    FieldDescriptor.CPPTYPE_UINT64: array("Q"),
    FieldDescriptor.CPPTYPE_DOUBLE: array("d"),
    FieldDescriptor.CPPTYPE_FLOAT: array("f"),
    FieldDescriptor.CPPTYPE_ENUM: array("i"),
}


class Field:
    """The facts about one field or extension.

    A field is a map, a list or singular. `is_message` says that the singular value or the list's
    elements are messages, of the type `child`. A map's `child` is the table of its entries, whose
    fields are `key` and `value`. A list of numbers is kept in an array like `empty_array`.
    """

    # With this many attributes, CPython would give each field a dict with keys of its own.
    __slots__ = (
        "alone", "ascending_numbers", "checks_utf8", "child", "closed_numbers", "container_class",
        "default", "descriptor", "empty_array", "epoch", "has_presence", "is_bool", "is_bytes",
        "is_container", "is_enum", "is_extension", "is_float", "is_integer", "is_list", "is_map",
        "is_message", "is_packed", "is_real", "is_required", "is_string", "key", "kind", "layout",
        "name", "number", "oneof", "slot", "value", "wire_type",
    )  # fmt: skip

    def __init__(self, layout: Layout, descriptor: FieldDescriptor, slot: int, epoch: int) -> None:
        _refuse_second_init(self)
        self.layout = layout
        self.descriptor = descriptor
        self.name = descriptor.name
        self.number = descriptor.number
        self.kind = descriptor.type
        self.wire_type = descriptor.wire_type
        self.slot = slot
        # How many extensions the pool must have had for a parse to know this field.
        self.epoch = epoch
        self.is_extension = descriptor.is_extension
        self.is_container = descriptor.is_repeated
        self.is_map = descriptor.is_map
        self.is_list = self.is_container and not self.is_map
        self.is_message = descriptor.message_type is not None and not self.is_map
        self.is_string, self.is_bytes = self.kind == _STRING, self.kind == _BYTES
        self.is_bool, self.is_enum = self.kind == _BOOL, self.kind == _ENUM
        self.is_float, self.is_real = self.kind == _FLOAT, self.kind in (_FLOAT, _DOUBLE)
        self.is_integer = self.kind in INTEGER_RANGES
        self.is_packed = descriptor.is_packed
        self.is_required = descriptor.is_required
        # An entry's key and value are written even when they are zero.
        self.has_presence = descriptor.has_presence or layout.is_entry
        self.checks_utf8 = descriptor.checks_utf8
        self.default = None if self.is_container else descriptor.default_value
        self.empty_array = _EMPTY_ARRAYS.get(descriptor.cpp_type) if self.is_list else None
        # The members of its oneof, itself among them, if there are several.
        self.oneof: tuple[Field, ...] = ()
        self.closed_numbers: frozenset[int] | None = None
        if descriptor.enum_type is not None and descriptor._is_closed_enum:
            self.closed_numbers, self.ascending_numbers = _numbers_of(descriptor.enum_type)
        self.child: Any = None
        self.key: Any = None
        self.value: Any = None
        self.container_class: Any = None
        self._link(descriptor.message_type)
        if self.is_container:
            policy = descriptor.file.pool._policy
            usual: Any = self.container_class
            self.container_class = policy.container_class(descriptor, usual)
            self.alone = (self,)  # The arguments that make its container.

    @property
    def integer_range(self) -> range:
        """The numbers that an integer or an enum may be given."""
        return self.descriptor.integer_range or range(0)

    def _link(self, message_type: Descriptor | None) -> None:
        if message_type is not None and self.is_map:
            self.child = Layout(message_type, is_entry=True)
            self.child.update()
            self.key, self.value = self.child.declared
            self.container_class = container_classes["map"]
            return
        if message_type is not None:
            self.child = layout_of(message_type)
        if self.is_list:
            self.container_class = container_classes["messages" if self.is_message else "scalars"]


class Layout:
    """The fields of one message type, extensions included. It is empty until `update`."""

    def __init__(self, descriptor: Descriptor, *, is_entry: bool = False) -> None:
        _refuse_second_init(self)
        self.descriptor = descriptor
        self.is_entry = is_entry
        self.is_extendable = descriptor.is_extendable
        self.is_message_set = descriptor.is_message_set
        self.pool_extensions = descriptor.file.pool._extensions
        self.policy = descriptor.file.pool._policy
        self.write_depth, self.upb_order = self.policy.write_depth, self.policy.upb_order
        self.epoch = -1
        self.declared: tuple[Field, ...] = ()  # in order of number, which is that of their slots
        self.extensions: list[Field] = []  # in order of arrival
        self._fields: tuple[Field, ...] = ()
        self.required: tuple[Field, ...] = ()
        self.by_name: dict[str, Field] = {}
        self.by_number: dict[int, Field] = {}
        self.by_bracketed_name: dict[str, Field] = {}
        self.oneofs: dict[str, tuple[Field, ...]] = {}
        self.cls: Any = None
        self.has_class = False
        # For a well-known type, what fills a new message from a datetime, a dict or the like.
        self.convert_python: Any = None
        # Each codec's own form of this table.
        self.table: Any = None
        self.format_tables: dict[Any, Any] = {}

    @property
    def fields(self) -> tuple[Field, ...]:
        """Fields and extensions in order of number. It is a new tuple once extensions arrive."""
        if not self.extensions:
            return self.declared
        with building_lock:
            if len(self._fields) != len(self.declared) + len(self.extensions):
                self._fields = tuple(sorted([*self.declared, *self.extensions], key=_number_of))
            return self._fields

    def update(self) -> None:
        """Take in the declared fields, and the extensions that the pool has by now."""
        if self.epoch != len(self.pool_extensions):
            with building_lock:
                self._catch_up()

    def latest_fields(self, known: int) -> list[Field]:
        """Return the fields after the first `known`, in time that grows only with those."""
        return list(islice(reversed(self.by_number.values()), len(self.by_number) - known))[::-1]

    def new_message(self) -> MessageStore:
        cls: Any = self.cls if self.has_class else descriptor_hooks.message_class(self.descriptor)
        message: MessageStore = cls.__new__(cls)
        return message

    def _catch_up(self) -> None:
        epoch = len(self.pool_extensions)
        if self.epoch < 0:
            self._declare()
        if self.is_extendable:
            for index in range(self.epoch, epoch):
                extension = self.pool_extensions[index]
                is_ours = extension.containing_type is self.descriptor
                if is_ours and extension.number not in self.by_number:
                    field = Field(self, extension, len(self.by_number), index + 1)
                    if self.by_number.setdefault(field.number, field) is field:
                        self.extensions.append(field)
                        self.by_bracketed_name[f"[{extension.full_name}]"] = field
        self.epoch = max(self.epoch, epoch)

    def _declare(self) -> None:
        declared = sorted(self.descriptor.fields, key=_number_of)
        fields = [Field(self, descriptor, slot, 0) for slot, descriptor in enumerate(declared)]
        by_number = {each.number: each for each in fields}
        oneofs = {}
        for oneof in self.descriptor.oneofs:
            members = oneofs[oneof.name] = tuple([by_number[each.number] for each in oneof.fields])
            for field in members if len(members) > 1 else ():
                field.oneof = members
        required = tuple([each for each in fields if each.is_required])
        by_name, in_order = {each.name: each for each in fields}, tuple(fields)
        # A finalizer that ran meanwhile may have used this type, and so have got here first.
        if self.epoch < 0:
            self.by_name, self.by_number, self.oneofs = by_name, by_number, oneofs
            self.declared = in_order
            self.required, self.epoch = required, 0


def _refuse_second_init(table: Field | Layout) -> None:
    """The native engine points into its tables."""
    if getattr(table, "descriptor", None) is not None:
        raise TypeError("a table is made once")


def _numbers_of(enum: EnumDescriptor) -> tuple[frozenset[int], array[int]]:
    """Return an enum's numbers as a set and in ascending order, for all its fields to share."""
    tables: dict[Any, Any] = enum.file.pool._layouts
    if enum not in tables:
        tables[enum] = frozenset(enum.values_by_number), array("i", sorted(enum.values_by_number))
    return tables[enum]  # type: ignore[no-any-return]


def reading_key(form: str) -> object:
    """Return the key of a reader's table in `format_tables`.

    Without a GIL each thread has its own, since threads would wait on its counts of references.
    """
    return form if _HAS_GIL else (form, get_ident())


def layout_of(descriptor: Descriptor) -> Layout:
    """Return the one table of a type. Its pool owns it."""
    layouts = descriptor.file.pool._layouts
    layout: Layout = layouts.get(descriptor) or layouts.setdefault(descriptor, Layout(descriptor))
    return layout
