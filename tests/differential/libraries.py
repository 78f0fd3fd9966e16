"""dynproto and Google's runtime behind one face, and a message's content as plain values."""

import math
import struct
from functools import lru_cache
from typing import NamedTuple

from google.protobuf import descriptor_pb2, message, unknown_fields

import dynproto
from tests.support.oracle import both_pools, google_class

DECODE_ERRORS = (dynproto.DecodeError, message.DecodeError)
ENCODE_ERRORS = (dynproto.EncodeError, message.EncodeError)

_pools = lru_cache(maxsize=8)(both_pools)


class Type(NamedTuple):
    """A message type in a form that can be sent to another process."""

    descriptor_set: bytes
    name: str

    def ours(self):
        return _pools(self.descriptor_set)[0].message_class(self.name)

    def theirs(self):
        return google_class(_pools(self.descriptor_set)[1], self.name)

    def __repr__(self):
        return self.name


def descriptor_set_of(pool):
    files = [descriptor_pb2.FileDescriptorProto.FromString(f.serialized_pb) for f in pool.files]
    return descriptor_pb2.FileDescriptorSet(file=files).SerializeToString()


def types_of(pool):
    """Return the pool's message types, the last file's first."""
    descriptor_set = descriptor_set_of(pool)
    found = [each for file in pool.files[::-1] for each in file.message_types_by_name.values()]
    for descriptor in found:
        found += [each for each in descriptor.nested_types if not each.GetOptions().map_entry]
    return [Type(descriptor_set, descriptor.full_name) for descriptor in found]


def reaches_message_set(descriptor):
    """upb replaces a MessageSet item that comes twice. dynproto merges it, as C++ does."""
    seen, pending = {descriptor}, [descriptor]
    for each in pending:
        for field in (*each.fields, *each.file.pool.FindAllExtensions(each)):
            if field.message_type is not None and field.message_type not in seen:
                seen.add(field.message_type)
                pending.append(field.message_type)
    return any(each.GetOptions().message_set_wire_format for each in seen)


def is_ours(value):
    return isinstance(value, dynproto.DynamicMessage)


def is_map(field):
    if isinstance(field, dynproto.FieldDescriptor):
        return field.is_map
    return field.message_type is not None and field.message_type.GetOptions().map_entry


def content(value, field=None):
    """Read all of a message, or of the container of `field`, into values that compare exactly."""
    if field is not None and is_map(field):
        # Google cannot look up a proto2 key that is not UTF-8.
        return {key: isinstance(key, bytes) or content(value[key]) for key in list(value)}
    if field is not None and field.is_repeated:
        return [content(item) for item in value]
    if isinstance(value, float):
        return "nan" if math.isnan(value) else struct.pack(">d", value).hex()
    if not hasattr(value, "ListFields"):
        return value
    fields = {field.number: content(item, field) for field, item in _listed(value)}
    unknown = _comparable_unknown(value)
    return {**fields, "unknown": unknown} if unknown else fields


def _listed(value):
    """upb also lists a repeated extension that is empty."""
    pairs = value.ListFields()
    return pairs if is_ours(value) else [(f, v) for f, v in pairs if not f.is_repeated or len(v)]


def _comparable_unknown(value):
    """dynproto keeps unknown fields as they came, while upb rewrites a map entry that it cannot
    use and lists only the whole items of a MessageSet. The output bytes cover what is left out.
    """
    unknown = (dynproto if is_ours(value) else unknown_fields).UnknownFieldSet(value)
    if not len(unknown):
        return []
    descriptor = value.DESCRIPTOR
    if descriptor.GetOptions().message_set_wire_format:
        return []
    maps = {field.number for field in descriptor.fields if is_map(field)}
    return [
        (number, wire_type, "entry" if number in maps and wire_type == 2 else data)
        for number, wire_type, data in _unknown_content(unknown)
    ]


def _unknown_content(fields):
    return [
        (f.field_number, f.wire_type, _unknown_content(f.data) if f.wire_type == 3 else f.data)
        for f in fields
    ]
