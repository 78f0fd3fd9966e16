"""Orders the members of a scope so that compiling them gives each list in its old order.

A map or a group declares a nested message as well as a field, so it has a place in two lists.
"""

from collections import deque
from collections.abc import Iterator, Sequence

from dynproto._support.errors import SchemaError
from dynproto.descriptor import Descriptor, FieldDescriptor, OneofDescriptor

# A message, a field or an extension, or a oneof standing for all of its fields.
Member = Descriptor | FieldDescriptor | OneofDescriptor


def is_group(field: FieldDescriptor) -> bool:
    """Say whether a field is written as `group`. A delimited field in an edition is not."""
    return field._record.type == field.TYPE_GROUP


def in_source_order(
    messages: Sequence[Descriptor],
    fields: Sequence[FieldDescriptor],
    extensions: Sequence[FieldDescriptor],
) -> Iterator[Member]:
    """Yield the members to write, with each message as early as it can be."""
    queues = (deque(dict.fromkeys(map(_member_of, fields))), deque(map(_member_of, extensions)))
    owners = _owners(messages, [*fields, *extensions])
    written: set[Member] = set()
    for message in messages:
        if message not in owners:
            yield message
            continue
        owner = owners[message]
        while _member_of(owner) not in written:
            member = queues[owner.is_extension].popleft()
            written.add(member)
            yield member
    for queue in queues:
        yield from queue


def _member_of(field: FieldDescriptor) -> Member:
    oneof = field.containing_oneof
    return field if oneof is None or oneof._is_synthetic else oneof


def _owners(
    messages: Sequence[Descriptor], fields: list[FieldDescriptor]
) -> dict[Descriptor, FieldDescriptor]:
    """Map each message that a field declares to that field."""
    owners = {}
    unowned = set(messages)
    for field in fields:
        message = field.message_type
        if message is None or not (field.is_map or is_group(field)):
            continue
        is_named_right = field.is_map or (
            message.name[0].isupper() and message.name.lower() == field.name
        )
        if message not in unowned or not is_named_right:
            reason = "source can only declare a group or a map together with a type of its name"
            raise SchemaError(reason, element=field.full_name)
        unowned.remove(message)
        owners[message] = field
    return owners
