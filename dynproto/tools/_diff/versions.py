"""Comparing messages that two versions of a schema wrote."""

from dynproto import DynamicMessage, records
from dynproto.tools._losses import Losses
from dynproto.tools._messages import parse_or_none, require_message, serialize
from dynproto.tools._to_python import to_python


def as_one_version(
    old: DynamicMessage, new: DynamicMessage
) -> tuple[DynamicMessage, DynamicMessage] | None:
    """Return both messages as a version of their type that misreads neither, `new`'s if it can.

    Fields are paired by number. None means that there is no such version, or that the types have
    different names. A message that is of that version already is returned itself.
    """
    require_message(old)
    require_message(new)
    if old.DESCRIPTOR is new.DESCRIPTOR:
        return old, new
    if old.DESCRIPTOR.full_name != new.DESCRIPTOR.full_name:
        return None
    if (moved := _as_version_of(old, new)) is not None:
        return moved, new
    if (moved := _as_version_of(new, old)) is not None:
        return old, moved
    # The same values may be encoded differently, as by int32 and sint32.
    return (old, old) if to_python(old) == to_python(new) and not _has_unknown(old, new) else None


def _as_version_of(message: DynamicMessage, model: DynamicMessage) -> DynamicMessage | None:
    data = serialize(message)
    if records.misread_field(data, message.DESCRIPTOR, model.DESCRIPTOR):
        return None
    return parse_or_none(model.DESCRIPTOR, data)


def _has_unknown(*messages: DynamicMessage) -> bool:
    losses = Losses()
    for message in messages:
        losses.add(message, "")
    return bool(losses.unknown)
