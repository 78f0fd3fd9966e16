"""Splices for JSON."""

import json
import re
from functools import partial
from typing import Any

from dynproto import Descriptor, DynamicMessage, GetMessageClass, json_format
from dynproto._support.recursion import Steps, run_steps
from dynproto.records import json_dialect
from dynproto.tools._rewriting.changes import Intent, Order
from dynproto.tools._rewriting.json_values import Dicts, Shape, is_same, message_type, number_like
from dynproto.tools._rewriting.layout import Block, Item, Layout, Printer
from dynproto.tools._rewriting.scanning import Scanner
from dynproto.tools._rewriting.splices import Splice
from dynproto.tools._types import is_any

_KEY = re.compile(r'"(\w++)"\s*+(:[ ]?)')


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
    run_steps(editor.value(whole, editor.dicts.of(old), editor.dicts.of(new), old.DESCRIPTOR))
    return editor.layout.splices()


class _Editor:
    def __init__(self, text: str, descriptor: Descriptor, intent: Intent) -> None:
        self._text = text
        keys = dict(_KEY.findall(text))
        self.dicts = Dicts(descriptor, keys, intent)
        self._colon = next(iter(keys.values()), ": ")
        self._is_ascii = text.isascii() and bool(re.search(r"\\u(?!00[0-7])", text))
        self.scanner = Scanner(text, is_json=True)
        self.layout = Layout(text, space=self._colon[1:])

    def value(self, item: Item, old: Any, new: Any, shape: Shape) -> Steps[None]:
        mark, descriptor = self._text[item.value], message_type(shape)
        if mark == "[" and isinstance(new, list):
            yield from self._array(self.scanner.inside(item), old or [], new, shape)
        elif mark != "{" or not isinstance(new, dict):
            self.layout.replace(item, self._like(item, new, shape))
        elif descriptor is None or not is_any(descriptor):
            yield from self._object(self.scanner.inside(item), old or {}, new, shape)
        elif old and new and old["@type"] == new["@type"]:
            payload = self.dicts.pool.type_for_url(new["@type"])
            yield from self._object(self.scanner.inside(item), old, new, payload)
        else:
            self.layout.replace(item, partial(self._printed, new))

    def _object(
        self, block: Block, old: dict[str, Any], new: dict[str, Any], shape: Shape
    ) -> Steps[None]:
        members = self.dicts.members(shape)
        keys = [members.key(json.loads(item.name)) for item in block.items]
        for index, key in enumerate(keys):
            item, inner = block.items[index], members.shape(key)
            if key in new:
                if key not in old or not is_same(old[key], new[key]):
                    yield self.value(item, old.get(key), new[key], inner)
            elif key in old and key in (zeros := self.dicts.zeros(members.descriptor)):
                yield self.value(item, old[key], zeros[key], inner)
            elif key in old:
                self.layout.remove(block, index)
        written = set(keys)
        if added := [key for key in new if key not in written and key not in old]:
            order = Order(list(map(members.rank, keys)))
            for key in added:
                printer = partial(self._member, key, new[key])
                self.layout.add(block, order.before(members.rank(key)), printer)

    def _array(self, block: Block, old: list[Any], new: list[Any], shape: Shape) -> Steps[None]:
        places = list(range(len(block.items)))
        if len(places) != len(old):  # The parser was asked to skip the names that an enum lacks.
            places = [i for i in places if self._is_member(block.items[i], shape)]
        pairing = self.dicts.pair(shape, old, new)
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

    def _like(self, model: Item | None, value: Any, field: Shape) -> Printer:
        mark = "" if model is None else self._text[model.value]
        return partial(self._printed, number_like(mark, value, field))

    def _printed(self, value: Any, unit: str | None) -> str:
        separators = ("," + self._colon[1:] if unit is None else ",", self._colon)
        return json.dumps(value, indent=unit, separators=separators, ensure_ascii=self._is_ascii)

    def _member(self, key: str, value: Any, unit: str | None) -> str:
        return self._printed(key, None) + self._colon + self._printed(value, unit)
