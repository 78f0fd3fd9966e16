"""Splices for JSON. Both messages are printed as dicts, so no well-known type needs a rule here."""

import json
import re
from collections.abc import Callable, Hashable
from decimal import Decimal
from functools import lru_cache, partial
from typing import Any, TypeAlias

from dynproto import Descriptor, DynamicMessage, FieldDescriptor, GetMessageClass, json_format
from dynproto._support.limits import DEPTH_CEILING
from dynproto._support.recursion import Steps, run_steps
from dynproto.records import json_dialect
from dynproto.tools._rewriting.changes import Intent, Order, pair_up
from dynproto.tools._rewriting.layout import Block, Item, Layout, Printer
from dynproto.tools._rewriting.scanning import Scanner
from dynproto.tools._rewriting.splices import Splice
from dynproto.tools._types import is_any, reachable_types

# What a value is of: a field, a message with no field, or nothing that the schema tells.
_Shape: TypeAlias = FieldDescriptor | Descriptor | None

_KEY = re.compile(r'"(\w++)"\s*+(:[ ]?)')
_EXACT_IN_A_DOUBLE = 2**53
_fingerprint: Callable[[Any], str] = json.JSONEncoder(sort_keys=True).encode


def parse_json(
    text: str,
    message_class: type[DynamicMessage],
    *,
    ignore_unknown: bool,
    max_recursion_depth: int,
) -> DynamicMessage:
    dialect = json_dialect(message_class.DESCRIPTOR)
    return json_format.Parse(
        dialect.to_standard(text.encode()) if dialect.has_hex_ids else text,
        message_class(),
        ignore_unknown,
        max_recursion_depth=max_recursion_depth,
        unknown="keep",
    )


def json_splices(
    text: str, old: DynamicMessage, new: DynamicMessage, intent: Intent
) -> list[Splice]:
    editor = _Editor(text, old.DESCRIPTOR, intent)
    (whole,) = editor.scanner.whole().items
    run_steps(editor.value(whole, editor.as_dict(old), editor.as_dict(new), old.DESCRIPTOR))
    return editor.layout.splices()


@lru_cache(maxsize=256)
def _two_spellings(descriptor: Descriptor) -> tuple[set[str], set[str]]:
    """Return the names in the schema, and those in JSON, of the fields that have two."""
    fields = [field for each in reachable_types(descriptor) for field in each.fields]
    own, in_json = {each.name for each in fields}, {each.json_name for each in fields}
    return own - in_json, in_json - own


class _Editor:
    def __init__(self, text: str, descriptor: Descriptor, intent: Intent) -> None:
        self._text, self._intent = text, intent
        self._pool, self._dialect = descriptor.file.pool, json_dialect(descriptor)
        keys = dict(_KEY.findall(text))
        own, in_json = _two_spellings(descriptor)
        self._has_proto_names = len(own & keys.keys()) > len(in_json & keys.keys())
        self._colon = next(iter(keys.values()), ": ")
        self._is_ascii = text.isascii() and bool(re.search(r"\\u(?!00[0-7])", text))
        self.scanner = Scanner(text, is_json=True)
        self.layout = Layout(text, space=self._colon[1:])

    def as_dict(self, message: DynamicMessage, *, with_zeros: bool = False) -> Any:
        printed = json_format.MessageToDict(
            message,
            always_print_fields_with_no_presence=with_zeros,
            preserving_proto_field_name=self._has_proto_names,
            use_integers_for_enums=self._dialect.enums_as_numbers,
            descriptor_pool=self._pool,
            max_recursion_depth=DEPTH_CEILING,
            unknown="keep",
        )
        if self._dialect.has_hex_ids:
            return json.loads(self._dialect.from_standard(json.dumps(printed)))
        return printed

    def value(self, item: Item, old: Any, new: Any, shape: _Shape) -> Steps[None]:
        mark, descriptor = self._text[item.value], _message_type(shape)
        if mark == "[" and isinstance(new, list):
            yield from self._array(self.scanner.inside(item), old or [], new, shape)
        elif mark != "{" or not isinstance(new, dict):
            self.layout.replace(item, self._like(item, new, shape))
        elif descriptor is None or not is_any(descriptor):
            yield from self._object(self.scanner.inside(item), old or {}, new, shape)
        elif old and new and old["@type"] == new["@type"]:
            payload = self._pool.type_for_url(new["@type"])
            yield from self._object(self.scanner.inside(item), old, new, payload)
        else:
            self.layout.replace(item, partial(self._printed, new))

    def _object(
        self, block: Block, old: dict[str, Any], new: dict[str, Any], shape: _Shape
    ) -> Steps[None]:
        members = _Members(shape, has_proto_names=self._has_proto_names)
        keys = [members.key(json.loads(item.name)) for item in block.items]
        for index, key in enumerate(keys):
            item, inner = block.items[index], members.shape(key)
            if key in new:
                if key not in old or not _is_same(old[key], new[key]):
                    yield self.value(item, old.get(key), new[key], inner)
            elif key in old and key in (zeros := self._zeros(members.descriptor)):
                yield self.value(item, old[key], zeros[key], inner)
            elif key in old:
                self.layout.remove(block, index)
        written = set(keys)
        if added := [key for key in new if key not in written and key not in old]:
            order = Order(list(map(members.rank, keys)))
            for key in added:
                printer = partial(self._member, key, new[key])
                self.layout.add(block, order.before(members.rank(key)), printer)

    def _zeros(self, descriptor: Descriptor | None) -> Any:
        if descriptor is None or not self._intent.write_zeros:
            return {}
        return self.as_dict(GetMessageClass(descriptor)(), with_zeros=True)

    def _array(self, block: Block, old: list[Any], new: list[Any], shape: _Shape) -> Steps[None]:
        places = list(range(len(block.items)))
        if len(places) != len(old):  # The parser was asked to skip the names that an enum lacks.
            places = [i for i in places if self._is_member(block.items[i], shape)]
        parts = _parts if any(isinstance(each, dict) for each in old) else None
        pairing = pair_up(list(map(_fingerprint, old)), list(map(_fingerprint, new)), None, parts)
        for i, j in pairing.changed:
            yield self.value(block.items[places[i]], old[i], new[j], shape)
        for i in pairing.removed:
            self.layout.remove(block, places[i])
        for after, j, moved_from in pairing.added:
            model = block.items[places[max(after, 0)]] if places else None
            moved = None if moved_from is None else (block, places[moved_from])
            place = places[after] if after >= 0 else -1
            self.layout.add(block, place, self._like(model, new[j], shape), moved)

    def _is_member(self, item: Item, field: Any) -> bool:
        key = f"[{field.full_name}]" if field.is_extension else field.name
        alone = {key: [json.loads(self._text[item.value : item.end])]}
        holder = GetMessageClass(field.containing_type)()
        return bool(json_format.ParseDict(alone, holder, True).GetField(field))

    def _like(self, model: Item | None, value: Any, field: _Shape) -> Printer:
        """Spell a number as another is: in quotes or not, and an enum by its number."""
        mark = "" if model is None else self._text[model.value]
        is_number = mark.isdigit() or mark == "-"
        if isinstance(field, FieldDescriptor) and isinstance(value, str | int):
            if field.enum_type is not None:
                named = field.enum_type.values_by_name.get(str(value))
                value = named.number if named and is_number else value
            elif field.integer_range is not None and mark == '"':
                value = str(value)
            elif field.integer_range is not None and is_number:
                value = int(value) if abs(int(value)) <= _EXACT_IN_A_DOUBLE else value
        return partial(self._printed, value)

    def _printed(self, value: Any, unit: str | None) -> str:
        separators = ("," + self._colon[1:] if unit is None else ",", self._colon)
        return json.dumps(value, indent=unit, separators=separators, ensure_ascii=self._is_ascii)

    def _member(self, key: str, value: Any, unit: str | None) -> str:
        return self._printed(key, None) + self._colon + self._printed(value, unit)


class _Members:
    """What the keys of an object stand for."""

    def __init__(self, shape: _Shape, *, has_proto_names: bool) -> None:
        self._map = shape if isinstance(shape, FieldDescriptor) and shape.is_map else None
        held = _message_type(shape)
        self._inner_any = held if held and is_any(held) else None
        self.descriptor = None if held is None or held.well_known_name else held
        self._fields = _fields_by_key(self.descriptor) if self.descriptor else {}
        self._has_proto_names = has_proto_names

    def key(self, written: str) -> str:
        """Return a key as the printer spells it."""
        if self._map and self._map.map_key and self._map.map_key.integer_range is not None:
            return str(int(Decimal(written)))
        field = self._fields.get(written)
        if field is None or field.is_extension:
            return written
        return field.name if self._has_proto_names else field.json_name

    def shape(self, key: str) -> _Shape:
        return self._map.map_value if self._map else self._fields.get(key, self._inner_any)

    def rank(self, key: str) -> Any:
        if not self._fields:
            return key
        field = self._fields.get(key)
        return field.number if field else 0 if key == "@type" else float("inf")


def _fields_by_key(descriptor: Descriptor) -> dict[str, FieldDescriptor]:
    own = {
        f"[{each.full_name}]" if each.is_extension else each.name: each
        for each in descriptor.all_fields
    }
    return own | {each.json_name: each for each in descriptor.fields}


def _message_type(shape: _Shape) -> Descriptor | None:
    if isinstance(shape, FieldDescriptor):
        return None if shape.is_map else shape.message_type
    return shape


def _is_same(old: Any, new: Any) -> bool:
    """To Python, 1 is true and the two zeros are one."""
    return bool(old == new) and _fingerprint(old) == _fingerprint(new)


def _parts(fingerprint: str) -> list[tuple[Hashable, Hashable]]:
    value = json.loads(fingerprint)
    members = value.items() if isinstance(value, dict) else [(None, value)]
    return [(key, _fingerprint(each)) for key, each in members]
