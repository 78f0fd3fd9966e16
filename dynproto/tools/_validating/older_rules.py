"""The rules of protoc-gen-validate, restated as those of protovalidate, which took its place.

Most have the same names there. What cannot be restated is waived afterwards.
"""

from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from typing import Any

from dynproto import (
    Descriptor,
    DescriptorPool,
    DynamicMessage,
    FieldDescriptor,
    FileDescriptor,
    default_pool,
    json_format,
    load,
    wire,
)
from dynproto.tools._paths.steps import Step, find_field

RULES_FILE, OLDER_RULES_FILE = "buf/validate/validate.proto", "validate/validate.proto"
_HEADER_NAME_IS_EMPTY = "string.well_known_regex.header_name_empty"


@lru_cache(maxsize=4096)
def option(element: Any, name: str) -> Any:
    """Return the value of a custom option, with a message as a dict, or None."""
    for field, value in element.GetOptions().ListFields() if element.has_options else ():
        if field.full_name == name and field.message_type is None:
            return value
        if field.full_name == name:
            return json_format.MessageToDict(
                value, preserving_proto_field_name=True, use_integers_for_enums=True, unknown="keep"
            )
    return None


def of_values(rules: dict[str, Any]) -> Any:
    """Return the rules for a field's value, or for each of its elements."""
    return rules.get("repeated", {}).get("items") or rules.get("map", {}).get("values") or rules


def is_skipped(field: FieldDescriptor) -> bool:
    """Tell whether the messages in a field go unchecked."""
    rules = of_values(option(field, "validate.rules") or {})
    return bool(rules.get("message", {}).get("skip")) or _is_disabled(field.containing_type)


def _is_disabled(descriptor: Descriptor) -> bool:
    return bool(option(descriptor, "validate.disabled") or option(descriptor, "validate.ignored"))


def is_waived(message: DynamicMessage, steps: Sequence[Step], rule: str) -> bool:
    """Tell whether protoc-gen-validate would not have reported a violation."""
    value: Any = message
    field = None
    for step in steps:
        if field is not None and is_skipped(field):
            return True
        if (field := find_field(value.DESCRIPTOR, step.name)) is None:  # It is a oneof.
            return False
        value = value.GetField(field) if step.key is None else value.GetField(field)[step.key]
    rules = (field and option(field, "validate.rules")) or {}
    if rule == _HEADER_NAME_IS_EMPTY:
        each = (rules, of_values(rules), rules.get("map", {}).get("keys", {}))
        return any(it.get("string", {}).get("strict") is False for it in each)
    # For protovalidate, nothing is empty that is set and has presence.
    is_empty = not (value.ListFields() if isinstance(value, DynamicMessage) else value)
    is_optional = any(each.get("ignore_empty") for each in rules.values())
    return bool(field and field.has_presence) and is_empty and is_optional and rule != "required"


@cache
def rules_pool() -> DescriptorPool:
    return load({"rules.proto": f'import "{RULES_FILE}";'})


def restated(file: FileDescriptor) -> bytes:
    """Return a serialized file that has protovalidate's options beside the older ones."""
    proto: Any = default_pool.message_class("google.protobuf.FileDescriptorProto").FromString(
        file.serialized_pb
    )
    has_rules = False
    for own, name, rules in _rules_in(proto.message_type, file.message_types_by_name):
        extension: Any = rules_pool().FindExtensionByName(name)
        made = rules_pool().message_class(extension.message_type.full_name)()
        data = json_format.ParseDict(rules, made).SerializeToString()
        tag = wire.encode_tag(extension.number, wire.LENGTH_DELIMITED)
        own.options.MergeFromString(tag + wire.encode_varint(len(data)) + data)
        has_rules = True
    if has_rules and RULES_FILE not in proto.dependency:
        proto.dependency.append(RULES_FILE)
    return bytes(proto.SerializeToString()) if has_rules else file.serialized_pb


def _rules_in(protos: Any, types: Any) -> Iterator[tuple[Any, str, dict[str, Any]]]:
    """A field that has rules of both kinds is in migration, and the newer ones count."""
    for proto in protos:
        descriptor = types[proto.name]
        yield from _rules_in(proto.nested_type, descriptor.nested_types_by_name)
        if _is_disabled(descriptor):
            continue
        for own in proto.oneof_decl:
            if option(descriptor.oneofs_by_name[own.name], "validate.required"):
                yield own, "buf.validate.oneof", {"required": True}
        for own in proto.field:
            field = descriptor.fields_by_name[own.name]
            rules = option(field, "validate.rules")
            if rules and option(field, "buf.validate.field") is None:
                # A member of a oneof was only checked if it was the one that is set.
                is_single = not (own.HasField("oneof_index") or field.is_repeated)
                yield own, "buf.validate.field", _restated(rules, may_be_required=is_single)


def _restated(rules: dict[str, Any], *, may_be_required: bool) -> dict[str, Any]:
    result: dict[str, Any] = {}
    for kind, given in rules.items():
        own = dict(given) if isinstance(given, dict) else {}
        if own.pop("required", False) and may_be_required:
            result["required"] = True
        if own.pop("ignore_empty", False):
            result["ignore"] = "IGNORE_IF_ZERO_VALUE"
        own.pop("no_sparse", None)  # A parsed map has no unset values.
        for name in own.keys() & {"items", "keys", "values"}:
            own[name] = _restated(own[name], may_be_required=False)
        if kind != "message":
            result[kind] = own
    return result
