"""A lenient pool on any bytes: it takes all that a strict one takes, and its types can be used."""

import warnings
from contextlib import suppress

import dynproto
from fuzz_targets.targets import TARGETS as CORE_TARGETS

# Fields 1 to 7 as numbers, then as empty and as filled messages.
_PAYLOADS = [
    b"".join(bytes([number << 3 | wire_type]) + value for number in range(1, 8))
    for wire_type, value in ((0, b"\x01"), (2, b"\x00"), (2, b"\x04\x08\x01\x12\x00"))
]


def _added(data: bytes, strict: bool) -> dynproto.FileDescriptor | None:
    with suppress(dynproto.SchemaError), warnings.catch_warnings(action="ignore"):
        return dynproto.DescriptorPool(allow_unresolved=True, strict=strict).AddSerializedFile(data)
    return None


def lenient_descriptor(data: bytes) -> None:
    file = _added(data, strict=False)
    if file is None:
        assert _added(data, strict=True) is None
        return
    for descriptor in file.message_types_by_name.values():
        cls = dynproto.GetMessageClass(descriptor)
        for payload in _PAYLOADS:
            with suppress(dynproto.Error):
                message = cls.FromString(payload)
                assert cls.FromString(message.SerializePartialToString()) == message
                str(message)
                dynproto.json_format.MessageToJson(message)
    for form in ("proto", "typed"):
        with suppress(dynproto.SchemaError):
            dynproto.schema.export(file.pool, form)


TARGETS = {"lenient_descriptor": (lenient_descriptor, CORE_TARGETS["descriptor"][1])}
