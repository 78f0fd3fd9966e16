# cython: nonecheck=True
"""protoc's rules for a message as a whole: its oneofs, ranges and JSON names."""

from dynproto.descriptor._constants import EDITION_PROTO3, MAX_INT32
from dynproto.descriptor._descriptors import Descriptor
from dynproto.descriptor._fault import Fault
from dynproto.descriptor._validation.extensions import check_declarations
from dynproto.descriptor._validation.fields import check_field
from dynproto.descriptor._validation.json_names import check_derived_names
from dynproto.descriptor._validation.ranges import check_reservations, half_open
from dynproto.wire import MAX_FIELD_NUMBER


def check_message(message: Descriptor) -> None:
    record, edition = message._record, message.file._edition
    for field in message.fields:
        check_field(field, edition)
        if field._record.extendee is not None:
            raise field._fault("only an extension can name a message to extend")
    if record.extension_range or record.reserved_range or record.reserved_name:
        _check_ranges(message)
    if message.oneofs:
        _check_oneofs(message)
    if message.is_message_set and message.file._edition == EDITION_PROTO3:
        raise message._fault("proto3 has no MessageSet")
    check_derived_names(message)


def _check_ranges(message: Descriptor) -> None:
    record = message._record
    extension_ranges = half_open(record.extension_range, "extension")
    ranges = extension_ranges + half_open(record.reserved_range, "reserved")
    highest = MAX_INT32 if message.is_message_set else MAX_FIELD_NUMBER
    for span in ranges:
        reason = ""
        if span.first < 1:
            reason = f"{span} starts below 1"
        elif span.kind == "extension" and span.last > highest:
            reason = f"{span} goes past the highest number, {highest}"
        elif span.kind == "extension" and message.file._edition == EDITION_PROTO3:
            reason = "proto3 has no extension ranges"
        if reason:
            raise Fault(reason, message.full_name, span.record, "number")
    check_reservations(message, message.fields, ranges)
    check_declarations(message)


def _check_oneofs(message: Descriptor) -> None:
    follows_synthetic = False
    for oneof in message.oneofs:
        members = list(oneof.fields)
        first = members[0]
        if members[-1].index - first.index != len(members) - 1:
            raise members[-1]._fault(f"the fields of the oneof {oneof.name} must be consecutive")
        is_synthetic = bool(first._record.proto3_optional)
        if follows_synthetic and not is_synthetic:
            raise oneof._fault("the oneofs made for optional fields must come after the others")
        follows_synthetic = is_synthetic
