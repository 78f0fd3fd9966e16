"""The JSON Schema of a message type."""

import json
from textwrap import dedent
from typing import Any, Literal, NamedTuple

from dynproto._support.unknown import OnWriting, keeps_unknown
from dynproto.descriptor import Descriptor, FieldDescriptor
from dynproto.descriptor._constants import SCALAR_NAMES
from dynproto.json_format._names import extension_key, json_names, other_key
from dynproto.reflection import DynamicMessage
from dynproto.schema._export import json_patterns as patterns
from dynproto.schema._export.json_scalars import Rules, Scalar, Schema, all_of, rules_in, scalar

_IF_ZERO, _ALWAYS = 1, 3
_WELL_KNOWN: dict[str, Schema] = {
    "Any": {
        "type": "object",
        "properties": {"@type": {"type": "string", "minLength": 1}},
        "anyOf": [{"required": ["@type"]}, {"maxProperties": 0}],
    },
    "Duration": {"type": "string", "pattern": patterns.DURATION},
    "FieldMask": {"type": "string", "pattern": patterns.FIELD_MASK},
    "ListValue": {"type": "array"},
    "Struct": {"type": "object"},
    "Timestamp": {"type": "string", "format": "date-time", "pattern": patterns.TIMESTAMP},
    "Value": {},
}


class _Use(NamedTuple):
    """A type, and whether its rules count: they do not under a field that is always ignored."""

    descriptor: Descriptor
    has_rules: bool


def to_json_schema(
    message_type: type[DynamicMessage] | Descriptor,
    *,
    names: Literal["both", "json", "proto"] = "both",
    unknown: OnWriting = "keep",
) -> dict[str, Any]:
    """Return a JSON Schema (2020-12) for a type's JSON or YAML, with its comments and rules.

    `names` says which spelling of a field's name it takes. With `unknown="drop"`, it refuses the
    key `(unknown)`.
    """
    descriptor = getattr(message_type, "DESCRIPTOR", message_type)
    if not isinstance(descriptor, Descriptor):
        raise TypeError(f"expected a message class or descriptor, got {message_type!r}")
    if names not in ("both", "json", "proto"):
        raise ValueError(f"names must be 'both', 'json' or 'proto', not {names!r}")
    return _Builder(descriptor, names, keeps_unknown(unknown)).document()


def _option(element: Any, name: str) -> Rules:
    options = element.GetOptions().ListFields() if element.has_options else ()
    return rules_in(next((value for field, value in options if field.full_name == name), None))


def _comment(element: Any) -> str:
    text = element.leading_comments or element._trailing_comments
    return dedent(text).strip().encode(errors="replace").decode()


def _notes(element: Any, *more: str) -> Schema:
    text = "\n\n".join(filter(None, (_comment(element), *more)))
    is_deprecated = element.has_options and element.GetOptions().deprecated
    return ({"description": text} if text else {}) | ({"deprecated": True} if is_deprecated else {})


def _enum_comments(field: FieldDescriptor) -> list[str]:
    enum = (field.map_value or field).enum_type
    if enum is None:
        return []
    told = ((each.json_name, " ".join(_comment(each).split())) for each in enum.values)
    return [_comment(enum), "\n".join(f"- {name}: {text}" for name, text in told if text)]


def _one_of_keys(keys: list[str]) -> Schema:
    return {"required": keys} if len(keys) == 1 else {"anyOf": [{"required": [k]} for k in keys]}


class _Builder:
    def __init__(self, root: Descriptor, names: str, takes_unknown: bool) -> None:
        self._root, self._names, self._takes_unknown = root, names, takes_unknown
        # With no rules in the pool, a type needs no second definition without them.
        self._may_have_rules = root.file.pool.type_for_url("buf.validate.FieldRules") is not None
        self._defined = {_Use(root, True): ""}
        self._waiting: list[_Use] = []

    def document(self) -> Schema:
        root = self._root
        body = (
            self._well_known(root, {}) if root.well_known_name else self._object(_Use(root, True))
        )
        definitions = {self._defined[use]: self._object(use) for use in self._waiting}
        head = {"$schema": "https://json-schema.org/draft/2020-12/schema", "title": root.full_name}
        whole = head | body | ({"$defs": definitions} if definitions else {})
        # The caller may change any part, so no two are one object.
        return dict(json.loads(json.dumps(whole)))

    def _reference(self, use: _Use) -> Schema:
        use = use if self._may_have_rules else use._replace(has_rules=True)
        if use not in self._defined:
            self._defined[use] = use.descriptor.full_name + ("" if use.has_rules else "-unchecked")
            self._waiting.append(use)
        name = self._defined[use]
        return {"$ref": f"#/$defs/{name}" if name else "#"}

    def _keys(self, descriptor: Descriptor) -> dict[FieldDescriptor, list[str]]:
        in_json = json_names(descriptor)
        taken = set(in_json.values())
        keys = {}
        for field in descriptor.all_fields:
            if field.is_extension:
                keys[field] = [*dict.fromkeys((extension_key(field), other_key(field)))]
            elif self._names == "proto":
                keys[field] = [field.name]
            else:
                has_two = self._names == "both" and field.name not in taken
                keys[field] = [in_json[field.name], field.name][: 1 + has_two]
        return keys

    def _object(self, use: _Use) -> Schema:
        descriptor, keys = use.descriptor, self._keys(use.descriptor)

        def option(element: Any, name: str) -> Rules:
            return _option(element, f"buf.validate.{name}") if use.has_rules else {}

        groups = option(descriptor, "message").get("oneof", ())
        grouped = {name for group in groups for name in group.fields}
        properties: Schema = {}
        required: list[list[str]] = []
        for field, own in keys.items():
            # protovalidate does not look at extensions.
            rules = {"ignore": _ALWAYS} if field.is_extension else option(field, "field")
            if field.name in grouped:
                rules.setdefault("ignore", _IF_ZERO)
            schema, takes_zero = self._field(field, rules, use.has_rules)
            properties |= dict.fromkeys(own, _notes(field, *_enum_comments(field)) | schema)
            if field.is_required or not takes_zero:
                required.append(own)
        for group in filter(lambda each: each.required, groups):
            required.append([key for f in keys if f.name in group.fields for key in keys[f]])
        conditions = [_one_of_keys(own) for own in required if len(own) > 1]
        for oneof in descriptor.oneofs:
            choices = [{"required": [key]} for field in oneof.fields for key in keys[field]]
            if option(oneof, "oneof").get("required"):
                conditions.append({"oneOf": choices})
            elif len(oneof.fields) > 1:
                conditions.append({"oneOf": [*choices, {"not": {"anyOf": choices}}]})
        unknown = {r"^\(unknown\)$": {"type": "string", "pattern": patterns.BASE64}}
        optional = {
            "patternProperties": self._takes_unknown and unknown,
            "required": list(dict.fromkeys(own[0] for own in required if len(own) == 1)),
            "dependentSchemas": {
                own[1]: {"not": {"required": own[:1]}} for own in keys.values() if len(own) > 1
            },
            "allOf": conditions,
        }
        schema = {"type": "object", "properties": properties, "additionalProperties": False}
        return _notes(descriptor) | schema | {key: each for key, each in optional.items() if each}

    def _field(self, field: FieldDescriptor, rules: Rules, has_rules: bool) -> Scalar:
        if rules.get("ignore") == _ALWAYS:
            rules, has_rules = {}, False
        if field.is_repeated:
            schema, takes_zero = self._container(field, rules, has_rules)
        else:
            schema, takes_zero = self._value(
                field, rules, has_rules, is_optional=field.has_presence
            )
        is_skipped = field.has_presence or rules.get("ignore") == _IF_ZERO
        if not rules.get("required"):
            return Scalar(schema, takes_zero or is_skipped)
        if field.is_repeated:
            least = "minProperties" if field.is_map else "minItems"
            schema[least] = schema.get(least, 1) or 1
        elif not field.has_presence and field.type not in (field.TYPE_FLOAT, field.TYPE_DOUBLE):
            schema = all_of(schema, {"not": {"enum": _zeros(field)}})
        return Scalar(schema, False)

    def _container(self, field: FieldDescriptor, rules: Rules, has_rules: bool) -> Scalar:
        own = rules_in(rules.get("map" if field.is_map else "repeated"))

        def part(of: FieldDescriptor, name: str, *, is_key: bool = False) -> Schema:
            inner = rules_in(own.get(name))
            if inner.get("ignore") == _ALWAYS:
                return self._value(of, {}, False, is_key=is_key).schema
            return self._value(of, inner, has_rules, is_key=is_key).schema

        schema: Schema
        if field.map_key and field.map_value:
            schema = {"type": "object", "additionalProperties": part(field.map_value, "values")}
            if (of_keys := part(field.map_key, "keys", is_key=True)) != {"type": "string"}:
                schema["propertyNames"] = of_keys
            noun, least, most = "Properties", own.get("min_pairs", 0), own.get("max_pairs")
        else:
            schema = {"type": "array", "items": part(field, "items")}
            # One NaN differs from another, but their JSON does not.
            if own.get("unique") and field.type not in (field.TYPE_FLOAT, field.TYPE_DOUBLE):
                schema["uniqueItems"] = True
            noun, least, most = "Items", own.get("min_items", 0), own.get("max_items")
        schema |= {} if most is None else {f"max{noun}": most}
        if least and rules.get("ignore") == _IF_ZERO:
            schema["anyOf"] = [{f"min{noun}": least}, {f"max{noun}": 0}]
        elif least:
            schema[f"min{noun}"] = least
        return Scalar(schema, not least)

    def _value(
        self,
        field: FieldDescriptor,
        rules: Rules,
        has_rules: bool,
        *,
        is_key: bool = False,
        is_optional: bool = False,
    ) -> Scalar:
        held = field.message_type
        if held is not None and held.well_known_name:
            return Scalar(self._well_known(held, rules), True)
        if held is not None:
            return Scalar(self._reference(_Use(held, has_rules)), True)
        made = scalar(field, _of_type(field, rules), is_key=is_key)
        if rules.get("ignore") != _IF_ZERO or is_optional:
            return made
        zeros = [str(each).lower() for each in _zeros(field)[:1]] if is_key else _zeros(field)
        return Scalar({"anyOf": [made.schema, {"enum": zeros}]}, True)

    def _well_known(self, descriptor: Descriptor, rules: Rules) -> Schema:
        name = descriptor.well_known_name
        if name not in _WELL_KNOWN:
            return scalar(descriptor.fields[0], _of_type(descriptor.fields[0], rules)).schema
        if name == "Any" and (own := rules_in(rules.get("any"))):
            url = scalar(descriptor.fields_by_name["type_url"], own).schema
            return all_of(_WELL_KNOWN[name], {"properties": {"@type": url}})
        return _WELL_KNOWN[name]


def _of_type(field: FieldDescriptor, rules: Rules) -> Rules:
    """Return the rules that are for a scalar's type, such as those under `int32`."""
    return rules_in(rules.get("enum" if field.enum_type else SCALAR_NAMES[field.type]))


def _zeros(field: FieldDescriptor) -> list[Any]:
    """Return the spellings of a scalar's zero."""
    if field.enum_type is not None:
        zeros = [each for each in field.enum_type.values if not each.number]
        return [0, *dict.fromkeys(name for each in zeros for name in (each.json_name, each.name))]
    if field.cpp_type == field.CPPTYPE_STRING:
        return [""]
    is_wide = field.cpp_type in (field.CPPTYPE_INT64, field.CPPTYPE_UINT64)
    return [False] if field.type == field.TYPE_BOOL else [0, "0"][: 1 + is_wide]
