"""How the values of one field are checked and written."""

from itertools import islice
from weakref import WeakKeyDictionary

from dynproto import wire
from dynproto.descriptor import EnumDescriptor, FieldDescriptor
from dynproto.reflection._storage.layout import Field
from dynproto.reflection._writing.names import NameIndex

# All the fields of an enum share its index. An index holds no descriptor, so a pool is still freed.
_VALUE_NAMES: WeakKeyDictionary[EnumDescriptor, dict[bool, NameIndex]] = WeakKeyDictionary()


class Target:
    """A format's table subclasses this, and a `Writer` takes it with each value.

    For a map it stands for the entries. With `keeps_zero`, a zero is written even where the field
    has no presence, so that merging the bytes overwrites.
    """

    def __init__(self, field: Field, keeps_zero: bool) -> None:
        descriptor = field.descriptor
        kind = field.kind
        self.field = field
        self.is_string = kind == FieldDescriptor.TYPE_STRING
        self.is_bytes = kind == FieldDescriptor.TYPE_BYTES
        self.is_bool = kind == FieldDescriptor.TYPE_BOOL
        self.is_enum = kind == FieldDescriptor.TYPE_ENUM
        self.is_float = kind == FieldDescriptor.TYPE_FLOAT
        self.is_real = self.is_float or kind == FieldDescriptor.TYPE_DOUBLE
        allowed = descriptor.integer_range
        self.is_integer = allowed is not None and not self.is_enum
        self.lowest, self.highest = (0, 0) if allowed is None else (allowed[0], allowed[-1])

        self.is_zigzag = kind in (FieldDescriptor.TYPE_SINT32, FieldDescriptor.TYPE_SINT64)
        self.is_packed = field.is_packed
        self.omits_zero = not (keeps_zero or field.has_presence or field.is_container)
        self.is_item = field.is_extension and descriptor.containing_type.is_message_set
        self.wire_type = wire.LENGTH_DELIMITED if self.is_item else field.wire_type
        outer_type = wire.LENGTH_DELIMITED if self.is_packed else self.wire_type
        self.tag = descriptor.number << 3 | outer_type


def value_names(enum: EnumDescriptor, with_json_names: bool) -> NameIndex:
    """Return the numbers of an enum's values, by their names."""
    indexes = _VALUE_NAMES.setdefault(enum, {})
    if with_json_names not in indexes:
        index = NameIndex()
        for value in enum.values:
            index.add(value.name, value.number)
            if with_json_names and value.json_name != value.name:
                index.add(value.json_name, value.number)
        indexes[with_json_names] = index
    return indexes[with_json_names]


def latest_fields(by_number: dict[int, Field], known: int) -> list[Field]:
    """Return a layout's fields after the first `known`, in time that grows only with those."""
    latest = list(islice(reversed(by_number.values()), len(by_number) - known))
    return latest[::-1]
