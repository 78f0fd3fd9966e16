"""Seeded messages of Google's library, rich in the values that are hard to spell."""

import struct
from math import inf, nan

from google.protobuf.descriptor import FieldDescriptor

from tests.text_format.schemas import theirs

LETTERS = "ab 0?#'\"\\\n\r\t\0\x1b\x7f\x80\xe9\u2028\ufeff\u65e5\U0001f600"
FLOATS = [0.0, -0.0, 1.0, 0.7, -1e-5, 1e16, 16777217.0, 1e-45, 3.4e38, inf, -inf, nan]
INTEGERS = {
    FieldDescriptor.CPPTYPE_INT32: [0, 7, -1, 300, 2**31 - 1, -(2**31)],
    FieldDescriptor.CPPTYPE_INT64: [0, 7, -1, 10**18, 2**63 - 1, -(2**63)],
    FieldDescriptor.CPPTYPE_UINT32: [0, 7, 2**32 - 1],
    FieldDescriptor.CPPTYPE_UINT64: [0, 7, 10**19, 2**64 - 1],
    FieldDescriptor.CPPTYPE_BOOL: [False, True],
}
TYPES = ["t.Old", "t.New", "t.Edition"]


def random_message(rng, full_name, levels=2):
    message = theirs(full_name)()
    _fill(rng, message, levels)
    return message


def _scalar(rng, field):
    if field.enum_type is not None:
        undeclared = [] if field.enum_type.is_closed else [-9]
        return rng.choice([*field.enum_type.values_by_number, *undeclared])
    if field.type == field.TYPE_STRING:
        return "".join(rng.choices(LETTERS, k=rng.choice([0, 1, 3, 30])))
    if field.type == field.TYPE_BYTES:
        return rng.randbytes(rng.choice([0, 1, 3, 40]))
    if field.cpp_type in INTEGERS:
        return rng.choice(INTEGERS[field.cpp_type])
    arbitrary = struct.unpack("<d", struct.pack("<Q", rng.getrandbits(62)))[0]
    return rng.choice([*FLOATS, arbitrary, rng.uniform(-9, 9), round(rng.uniform(-999, 999), 2)])


def _fill(rng, message, levels):
    descriptor = message.DESCRIPTOR
    message.SetInParent()
    if levels < 0:
        return
    if descriptor.full_name == "google.protobuf.Any":
        message.Pack(random_message(rng, rng.choice(TYPES), levels - 1))
        return
    fields = [*descriptor.fields, *descriptor.file.pool.FindAllExtensions(descriptor)]
    fields.sort(key=lambda field: field.number)
    for field in rng.sample(fields, min(len(fields), rng.randrange(9))):
        held = message.Extensions[field] if field.is_extension else getattr(message, field.name)
        if field.is_repeated:
            for _ in range(rng.randrange(1, 4)):
                _add(rng, held, field, levels)
        elif field.message_type is not None:
            _fill(rng, held, levels - 1)
        elif field.is_extension:
            message.Extensions[field] = _scalar(rng, field)
        else:
            setattr(message, field.name, _scalar(rng, field))


def _add(rng, container, field, levels):
    if field.message_type is None:
        container.append(_scalar(rng, field))
    elif not field.message_type.GetOptions().map_entry:
        _fill(rng, container.add(), levels - 1)
    else:
        key, value = field.message_type.fields
        if value.message_type is None:
            container[_scalar(rng, key)] = _scalar(rng, value)
        else:
            _fill(rng, container[_scalar(rng, key)], levels - 1)
