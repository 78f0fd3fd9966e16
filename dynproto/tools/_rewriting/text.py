"""Splices for the text format."""

import re
from collections import defaultdict
from collections.abc import Container
from functools import partial
from typing import Any, NamedTuple

from dynproto import Descriptor, DynamicMessage, FieldDescriptor, GetMessageClass, text_format
from dynproto._support.limits import DEPTH_CEILING
from dynproto._support.recursion import Steps, run_steps
from dynproto.tools._messages import open_any, unknown_fields
from dynproto.tools._rewriting.changes import (
    Change,
    Intent,
    Order,
    changed_fields,
    is_same,
    pair_up,
    unknown_records,
)
from dynproto.tools._rewriting.layout import Block, Item, Layout, Printer
from dynproto.tools._rewriting.scanning import GAP, Scanner
from dynproto.tools._rewriting.splices import Splice
from dynproto.tools._rewriting.text_style import Style, name_of
from dynproto.tools._types import is_any

_GAPS = re.compile(GAP)
_HEX = re.compile(r"0[xX]([0-9a-fA-F]+)")
_UNKNOWN = 2**29  # They follow every field.


def parse_text(
    text: str,
    message_class: type[DynamicMessage],
    *,
    ignore_unknown: bool,
    max_recursion_depth: int,
) -> DynamicMessage:
    return text_format.Parse(
        text,
        message_class(),
        allow_unknown_extension=ignore_unknown,
        allow_unknown_field=ignore_unknown,
        max_recursion_depth=max_recursion_depth,
        unknown="keep",
    )


def text_splices(
    text: str, old: DynamicMessage, new: DynamicMessage, intent: Intent
) -> list[Splice]:
    editor = _Editor(text, intent)
    run_steps(editor.message(editor.scanner.whole(), old, new, Style()))
    return editor.layout.splices()


class _Place(NamedTuple):
    block: Block
    position: int

    @property
    def item(self) -> Item:
        return self.block.items[self.position]


class _Level(NamedTuple):
    """A message's block, with the places of each field and of those that the type lacks."""

    block: Block
    places: dict[FieldDescriptor, list[_Place]]
    unknown: list[_Place]
    order: Order
    style: Style


class _Editor:
    def __init__(self, text: str, intent: Intent) -> None:
        self._text, self._intent = text, intent
        self.scanner = Scanner(text, is_json=False)
        self.layout = Layout(text, pads_braces=True)

    def message(
        self, block: Block, old: DynamicMessage, new: DynamicMessage, style: Style
    ) -> Steps[None]:
        style = style.following(self._text, block.items)
        payload = next((each for each in block.items if "/" in bare(each.name)), None)
        if is_any(old.DESCRIPTOR) and (payload or not block.items):
            before, after = open_any(old), open_any(new)
            is_kept = old.GetField("type_url") == new.GetField("type_url")
            if payload and before is not None and after is not None and is_kept:
                yield self.message(self.scanner.inside(payload), before, after, style)
            else:
                self._replace_all(block, new, style)
            return
        level = self._level(block, old, style)
        for change in changed_fields(old, new):
            if change.field.is_repeated:
                yield from self._change_repeated(level, change)
            else:
                yield from self._change_single(level, change)
        self._change_unknown(level, old, new)

    def _level(self, block: Block, old: DynamicMessage, style: Style) -> _Level:
        named = fields_by_name(old.DESCRIPTOR, unknown_fields(old))
        places: dict[FieldDescriptor, list[_Place]] = defaultdict(list)
        unknown, ranks = [], []
        for index, item in enumerate(block.items):
            owner = named.get(bare(item.name))
            ranks.append(owner.number if owner else _UNKNOWN)
            if owner:
                places[owner].append(_Place(block, index))
            elif item.name.isdigit():
                unknown.append(_Place(block, index))
        return _Level(block, places, unknown, Order(ranks), style)

    def _replace_all(self, block: Block, new: DynamicMessage, style: Style) -> None:
        for index in range(len(block.items)):
            self.layout.remove(block, index)
        if style.fields(new, None):
            self.layout.add(block, len(block.items) - 1, partial(style.fields, new))

    def _change_single(self, level: _Level, change: Change) -> Steps[None]:
        field, old, new = change
        places = level.places[field]
        if new is None and self._intent.write_zeros and not field.has_presence:
            new = field.default_value
        if new is None:
            for place in places:
                self.layout.remove(*place)
        elif not places:
            rivals = field.containing_oneof.fields if field.containing_oneof else []
            taken = [place.position for each in rivals for place in level.places[each]]
            after = taken[-1] if taken else level.order.before(field.number)
            self.layout.add(level.block, after, partial(level.style.item, field, new))
        else:
            yield from self._change_value(places[-1].item, field, old, new, level.style)

    def _change_value(
        self, item: Item, field: FieldDescriptor, old: Any, new: Any, style: Style
    ) -> Steps[None]:
        if field.message_type is not None:
            yield self.message(self.scanner.inside(item), old, new, style)
        else:
            self.layout.replace(item, self._like(item, field, new, style))

    def _like(self, model: Item, field: FieldDescriptor, value: Any, style: Style) -> Printer:
        """Spell a value as another is: in its quotes or its base, or an enum by its number."""
        if field.integer_range is not None or field.enum_type is not None:
            spelt = self._text[model.value : model.end]
            if (digits := _HEX.fullmatch(spelt)) and value >= 0:
                case = "X" if digits[1].isupper() else "x"
                return lambda _: f"{spelt[:2]}{value:0{len(digits[1])}{case}}"
            if spelt.isdigit():
                return lambda _: str(value)
        return partial(style.following(self._text, [model]).value, field, value)

    def _change_repeated(self, level: _Level, change: Change) -> Steps[None]:
        field, old, new = change
        places = level.places[field]
        lists = {
            place: self.scanner.inside(place.item)
            for place in places
            if self._text[place.item.value] == "["
        }
        elements: list[_Place] = []
        for place in places:
            held = lists.get(place)
            elements += [_Place(held, i) for i in range(len(held.items))] if held else [place]
        if not elements:
            self._fill(level, field, new, [*lists.values()])
        elif field.is_map:
            yield from self._change_map(field, old or {}, new or {}, elements, level.style)
        else:
            yield from self._change_list(field, old or [], new or [], elements, level.style)
        for place, held in lists.items():
            if self.layout.is_emptied(held) and not self._intent.write_zeros:
                self.layout.forget(held)
                self.layout.remove(*place)

    def _fill(self, level: _Level, field: FieldDescriptor, new: Any, lists: list[Block]) -> None:
        style, after = level.style, level.order.before(field.number)
        values = sorted(new.items(), key=_entry_rank) if field.is_map else new
        if lists:
            for value in values:
                self.layout.add(lists[-1], -1, partial(style.value, field, value))
        elif style.has_lists and field.cpp_type not in (
            field.CPPTYPE_MESSAGE,
            field.CPPTYPE_STRING,
        ):
            self.layout.add(level.block, after, partial(style.short_list, field, values))
        else:
            for value in values:
                self.layout.add(level.block, after, partial(style.item, field, value))

    def _change_list(
        self, field: FieldDescriptor, old: Any, new: Any, elements: list[_Place], style: Style
    ) -> Steps[None]:
        pairing = self._intent.pair(field, old, new)
        for i, j in pairing.changed:
            yield from self._change_value(elements[i].item, field, old[i], new[j], style)
        for i in pairing.removed:
            self.layout.remove(*elements[i])
        for after, j, moved_from in pairing.added:
            moved = None if moved_from is None else elements[moved_from]
            self._add_element(elements, after, field, new[j], style, moved)

    def _add_element(
        self,
        elements: list[_Place],
        after: int,
        field: FieldDescriptor,
        value: Any,
        style: Style,
        moved: _Place | None = None,
    ) -> None:
        block, position = beside = elements[max(after, 0)]
        model = beside.item
        printer = self._like(model, field, value, style)
        name = self._text[model.start : model.value]
        if "\n" in name:
            name = bare(model.name) + (" " if field.message_type else ": ")
        moved = moved if moved and moved.block.is_list == block.is_list else None
        self.layout.add(block, position - (after < 0), lambda unit: name + printer(unit), moved)

    def _change_map(
        self, field: FieldDescriptor, old: Any, new: Any, entries: list[_Place], style: Style
    ) -> Steps[None]:
        keys = [
            entry_key(self._text, field, self.scanner.inside(each.item).items) for each in entries
        ]
        for key, entry in zip(keys, entries, strict=True):
            if key not in new:
                self.layout.remove(*entry)
        for key, entry in dict(zip(keys, entries, strict=True)).items():
            if key in new and not is_same(old[key], new[key]):
                yield from self._change_entry(field, entry.item, old[key], new[key], style)
        order = Order([_entry_rank((key, None)) for key in keys])
        for added in sorted(((key, new[key]) for key in new if key not in old), key=_entry_rank):
            self._add_element(entries, order.before(_entry_rank(added)), field, added, style)

    def _change_entry(
        self, field: FieldDescriptor, entry: Item, old: Any, new: Any, style: Style
    ) -> Steps[None]:
        assert field.map_value is not None
        block = self.scanner.inside(entry)
        style = style.following(self._text, block.items)
        if values := [each for each in block.items if each.name == "value"]:
            yield from self._change_value(values[-1], field.map_value, old, new, style)
        else:
            self.layout.add(block, len(block.items) - 1, partial(style.item, field.map_value, new))

    def _change_unknown(self, level: _Level, old: DynamicMessage, new: DynamicMessage) -> None:
        before, after = unknown_records(old), unknown_records(new)
        if before == after:
            return
        places = level.unknown
        if len(before) != len(places):  # Then none is taken for the same.
            before = [b""] * len(places)
        pairing = pair_up(before, after)
        for i in [*pairing.removed, *(i for i, _ in pairing.changed)]:
            self.layout.remove(*places[i])
        for i, j in sorted([*pairing.changed, *(each[:2] for each in pairing.added)]):
            position = (
                places[max(i, 0)].position - (i < 0) if places else len(level.block.items) - 1
            )
            alone = type(new).FromString(after[j], max_recursion_depth=DEPTH_CEILING)
            self.layout.add(level.block, position, partial(level.style.fields, alone))


def fields_by_name(
    descriptor: Descriptor, unknown_numbers: Container[int] = ()
) -> dict[str, FieldDescriptor]:
    """Return the fields by each name that the parser takes."""
    named: dict[str, FieldDescriptor] = {}
    for field in descriptor.all_fields:
        named[f"[{field.full_name}]" if field.is_extension else field.name] = field
        if field.type == field.TYPE_GROUP or descriptor.is_message_set:
            named[name_of(field)] = field
        if field.number not in unknown_numbers:
            named[str(field.number)] = field
    return named


def entry_key(text: str, field: FieldDescriptor, items: list[Item]) -> Any:
    """Return the key of a map's entry that has these items."""
    assert field.map_key is not None
    keys = [text[each.start : each.end] for each in items if each.name == "key"]
    parsed = GetMessageClass(field.map_key.containing_type)()
    return text_format.Merge(" ".join(keys), parsed).GetField(field.map_key)


def bare(name: str) -> str:
    """A name in brackets may have spaces and comments in it."""
    return _GAPS.sub("", name) if name.startswith("[") else name


def _entry_rank(entry: tuple[Any, Any]) -> Any:
    key = entry[0]
    return key.encode() if isinstance(key, str) else key
