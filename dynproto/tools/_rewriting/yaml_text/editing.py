"""Turns the difference of two messages into changes of their YAML.

An edit never reaches through an alias or a merge key: the alias is written out, or the key gets a
value of its own. An edit under an anchor changes its other uses too, so the text is read again, and
another pass gives those that should have stayed their own values in the same way.
"""

import re
from collections.abc import Callable
from functools import partial
from typing import Any

from dynproto import DynamicMessage, EncodeError, FieldDescriptor
from dynproto._support.recursion import Steps, run_steps
from dynproto.records._readable import Parsed
from dynproto.tools._rewriting.changes import Intent, Order
from dynproto.tools._rewriting.json_values import (
    Dicts,
    Members,
    Shape,
    is_same,
    message_type,
    number_like,
)
from dynproto.tools._rewriting.layout import Block
from dynproto.tools._rewriting.splices import spliced
from dynproto.tools._rewriting.yaml_text.anchors import Anchors
from dynproto.tools._rewriting.yaml_text.layout import YamlLayout
from dynproto.tools._rewriting.yaml_text.scanning import Slot, YamlScanner
from dynproto.tools._types import is_any
from dynproto.yaml_format import ParseError, _printing, _scalars
from dynproto.yaml_format._lines import Lines
from dynproto.yaml_format._nodes import ALIAS, LIST, MAPPING, Node
from dynproto.yaml_format._reading import Document

_MOST_PASSES = 20
_KEY = re.compile(r"""\b(\w++)["']?:""")
_UNIT = re.compile(r"(?m)^( *+(?:- )*+)[^\s#-][^\n#]*:[ \r]*\n(?=( *+)(?=[^\s#])(- )?)")
_TAG = re.compile(r"!\S*+")
_TAGGED = {"!!int": int, "!!float": float, "!!bool": bool, "!!map": dict, "!!seq": list}
_HEX = re.compile(r"0x([0-9a-fA-F]+)")
_BLOCK_SCALAR = re.compile(r"[|>][-+\d]*+([^\r\n]*+)\s*?^( *+)(?=\S)", re.MULTILINE)


def edit_yaml(
    text: str, parse: Callable[[str], Parsed], new: DynamicMessage, intent: Intent
) -> str:
    line_end = "" if text.endswith("\n") or not text else "\r\n" if "\r\n" in text else "\n"
    result, old = text + line_end, parse(text).message
    for _ in range(_MOST_PASSES):
        editor = _Editor(result, parse(result).document, new, intent)
        result, before = editor.edited(old), result
        # A block scalar at the end may need the line end that the file lacked.
        for candidate in dict.fromkeys([result.removesuffix(line_end), result]):
            try:
                old = parse(candidate).message
            except ParseError as error:
                raise editor.anchors.explain(error) from error
            if old == new or is_same(editor.dicts.of(old), editor.wanted):
                return candidate
        if result == before:
            break
    return result


def _style_of(text: str) -> _printing.BlockStyle:
    """Take the indentation of the first mapping, and of the first list, that is under a key."""
    units: dict[bool, str] = {}
    for found in _UNIT.finditer(text):
        width, is_list = len(found[2]) - len(found[1]), bool(found[3])
        if width > 0 or (is_list and width == 0):
            units.setdefault(is_list, " " * width)
    # A new block scalar could swallow the comments below it.
    return _printing.BlockStyle(units.get(False, "  "), units.get(True, ""), has_blocks=False)


class _Editor:
    def __init__(self, text: str, document: Document, new: DynamicMessage, intent: Intent) -> None:
        self._text, self._descriptor = text, new.DESCRIPTOR
        self._document = document
        self.anchors = Anchors(self._document)
        self._scanner, self._layout = YamlScanner(text), YamlLayout(text)
        self._style = _style_of(text)
        self.dicts = Dicts(new.DESCRIPTOR, set(_KEY.findall(text)), intent)
        self.wanted = self.dicts.of(new)

    def edited(self, old: DynamicMessage) -> str:
        whole = self._scanner.whole(self._document.tree.root)
        run_steps(self._value(whole, self.dicts.of(old), self.wanted, self._descriptor))
        self.anchors.check()
        return spliced(self._text, self._layout.splices())

    def _value(self, slot: Slot, old: Any, new: Any, shape: Shape) -> Steps[None]:
        node, held = slot.node, message_type(shape)
        if node.kind == ALIAS:
            if self.anchors.may_write_out(node.target):
                self._replace(slot, new, shape)
            return
        self.anchors.touch(node)
        # `{}` is better filled as a block, and a pair in a flow list may lack its braces.
        is_open = node.kind == MAPPING and bool(node.items or slot.is_in_flow)
        is_open = is_open and not (node.is_flow and self._text[slot.item.value] != "{")
        if node.kind == LIST and isinstance(new, list):
            yield from self._list(slot, old or [], new, shape)
        elif is_open and isinstance(new, dict):
            if held is None or not is_any(held):
                yield from self._mapping(slot, old or {}, new, shape)
            elif old and new and old["@type"] == new["@type"]:
                yield from self._mapping(slot, old, new, self.dicts.pool.type_for_url(new["@type"]))
            else:
                self._replace(slot, new, shape)
        elif is_open and isinstance(old, list) and len(new) == 1:
            yield from self._value(slot, old[0], new[0], held)  # It stands for a list of one.
        elif is_open and isinstance(old, list) and new:
            self._make_a_list(slot)
        else:
            self._replace(slot, new, shape)

    def _mapping(
        self, slot: Slot, old: dict[str, Any], new: dict[str, Any], shape: Shape
    ) -> Steps[None]:
        node, members = slot.node, self.dicts.members(shape)
        block, slots = self._scanner.inside(slot)
        keys = [
            members.key(self._document.key(entry))
            if node.entries.get(entry.key.target.text) is entry
            else None
            for entry in node.own
        ]
        zeros = self.dicts.zeros(members.descriptor) if old.keys() - new.keys() else {}
        wanted = {key: zeros[key] for key in old if key in zeros} | new
        for index, key in enumerate(keys):
            if key is None or (key not in old and key not in new):
                continue
            if key not in wanted and node.own[index].key.target.text not in node.merged:
                self._remove(block, slots, index)
            elif key not in wanted:
                self._check_hidden(slot, members)
                self._replace(slots[index], None, None)
            elif key not in old or not is_same(old[key], wanted[key]):
                yield self._value(slots[index], old.get(key), wanted[key], members.shape(key))
        own = set(keys)
        changed = [
            key
            for key in {**old, **new}
            if key not in own and not (key in old and key in new and is_same(old[key], new[key]))
        ]
        self._add_members(slot, block, slots, keys, changed, wanted, members)
        self._mind_emptied(slot, block, "{}")

    def _add_members(
        self,
        slot: Slot,
        block: Block,
        slots: list[Slot],
        keys: list[str | None],
        changed: list[str],
        wanted: dict[str, Any],
        members: Members,
    ) -> None:
        node = slot.node
        merged = {
            members.key(self._document.key(entry)): entry
            for name, entry in node.merged.items()
            if node.entries[name] is entry
        }
        order = Order([members.rank(key or "") for key in keys])
        for key in changed:
            if (entry := merged.get(key)) and not self.anchors.may_write_out(
                entry.value.target, *node.sources
            ):
                continue
            if key not in wanted:
                self._check_hidden(slot, members)
            model = entry.value.target if entry else None
            value = self._like(model, wanted.get(key), members.shape(key))
            # A merged key is overridden only by the same spelling.
            name = entry.key.target.text if entry else key
            after = len(slots) - 1 if node.sources else order.before(members.rank(key))
            self._layout.add(block, after, partial(self._printed, block, {name: value}))

    def _check_hidden(self, slot: Slot, members: Members) -> None:
        """Null hides a merged value, but it means "not set" only for a message's field."""
        if members.descriptor is None:
            line, _ = Lines(self._text).place(slot.item.value)
            raise EncodeError(
                f"the mapping on line {line} has that key by <<, so it cannot lose it"
            )

    def _list(self, slot: Slot, old: list[Any], new: list[Any], shape: Shape) -> Steps[None]:
        if not (slot.node.items or slot.is_in_flow) and any(map(_printing.is_filled, new)):
            self._replace(slot, new, shape)
            return
        block, slots = self._scanner.inside(slot)
        places = list(range(len(slots)))
        if len(places) != len(old):  # The parser was asked to skip the names that an enum lacks.
            places = [i for i in places if _is_member(slots[i].node.target, shape)]
        pairing = self.dicts.pair(shape, old, new)
        for i, j in pairing.changed:
            yield self._value(slots[places[i]], old[i], new[j], shape)
        for i in pairing.removed:
            self._remove(block, slots, places[i])
        for after, j, moved_from in pairing.added:
            model = slots[places[max(after, 0)]].node.target if places else None
            moved = None if moved_from is None else (block, places[moved_from])
            self.anchors.has_moves |= moved is not None
            printer = partial(self._element, block, model, self._like(model, new[j], shape))
            self._layout.add(block, places[after] if after >= 0 else -1, printer, moved)
        self._mind_emptied(slot, block, "[]")

    def _remove(self, block: Block, slots: list[Slot], index: int) -> None:
        self.anchors.drop(slots[index].item.start, slots[index].item.end)
        self._layout.remove(block, index)

    def _mind_emptied(self, slot: Slot, block: Block, brackets: str) -> None:
        """An indented block with no items would be null."""
        if not (block.is_indented and self._layout.is_emptied(block)):
            return
        if slot.block is None or "\n" not in self._text[slot.lead : slot.item.value]:
            self._layout.add(block, -1, lambda _: brackets)
        else:
            self._layout.put(slot.lead, slot.lead, f" {brackets}")

    def _replace(self, slot: Slot, value: Any, shape: Shape) -> None:
        node, item, layout = slot.node, slot.item, self._layout
        self.anchors.drop(item.value, item.end)
        value = self._like(node.target, value, shape)
        is_mistagged = node.tag == "!!null" or type(value) is not _TAGGED.get(node.tag, str)
        if node.tag and is_mistagged and (tag := _TAG.search(self._text, node.start, slot.lead)):
            layout.put(*tag.span(), "")
        is_inline = slot.is_in_flow or (node.is_flow and bool(node.items))
        is_inline = is_inline or not _printing.is_filled(value)
        text = self._inline(slot, value) if is_inline else self._style.lines(value)
        if slot.block is None:
            self._replace_whole(slot, text, is_inline=is_inline)
            return
        was_block = node.kind in (LIST, MAPPING) and not node.is_flow
        if is_inline and not (was_block or node.is_blank):
            layout.put(item.value, item.end, text)
            return
        if was_block and "\n" in self._text[slot.lead : item.value]:
            layout.clear_below(slot.lead, item)  # A comment after the key stays.
        else:
            layout.put(slot.lead, item.end, "")
        colon = ":" if slot.key is not None and slot.lead == slot.key.end else ""
        indent = " " * layout.column(item.start)
        if is_inline or not (slot.key or node.anchor or node.tag):
            layout.put(slot.lead, slot.lead, f"{colon} {text}", "" if is_inline else indent + "  ")
        else:
            is_listed = isinstance(value, list) and slot.key is not None
            unit = self._style.list_unit if is_listed else self._style.unit
            layout.put_below(item, text, indent + unit)

    def _replace_whole(self, slot: Slot, text: str, *, is_inline: bool) -> None:
        node, start = slot.node, slot.item.value
        if node.is_blank:
            text = f" {text}" if is_inline and self._layout.column(start) else text
            text += "" if node.anchor or node.tag else "\n"
        if self._layout.column(start) and not is_inline:  # It follows `---` or an anchor.
            start, text = len(self._text[:start].rstrip(" ")), f"\n{text}"
        self._layout.put(start, slot.item.end, text)

    def _make_a_list(self, slot: Slot) -> None:
        """Of a lone message, which the next pass can add to."""
        start, end = slot.item.value, slot.item.end
        written = self._text[start:end].replace("\r\n", "\n")
        if slot.node.is_flow:
            self._layout.put(start, end, f"[{written}]")
        else:
            self._layout.put(start, end, f"- {written}", "  ")

    def _inline(self, slot: Slot, value: Any) -> str:
        """Spell a value as the one that it replaces is: in its quotes, its base, or as a block."""
        node = slot.node
        if node.style in ("|", ">") and (
            found := _BLOCK_SCALAR.match(self._text, slot.item.value, slot.item.end)
        ):
            indent = found[2] if not node.text.startswith(" ") else ""
            if block := _printing.literal_block(value, indent or self._deeper(slot)):
                header, lines = block
                header = header if "\n" in lines else header.replace("|", node.style)
                return f"{header}{found[1]}\n{lines}"
            return _printing.in_flow(value) + found[1]
        digits = None if node.style else _HEX.fullmatch(node.text)
        if digits and type(value) is int and value >= 0:
            return f"0x{value:0{len(digits[1])}{'X' if digits[1].isupper() else 'x'}}"
        return _one_line(value, node.target, in_flow=slot.is_in_flow)

    def _deeper(self, slot: Slot) -> str:
        return " " * self._layout.column(slot.item.start) + self._style.unit

    def _like(self, model: Node | None, value: Any, shape: Shape) -> Any:
        """With no model, a number is written bare, as people do."""
        mark = "0" if model is None or model.is_blank else model.style or model.text[:1]
        is_whole = isinstance(value, float) and repr(value).endswith(".0") and repr(value) != "-0.0"
        if is_whole and not (model and "." in model.text):
            return int(value)
        is_enum = isinstance(shape, FieldDescriptor) and shape.enum_type is not None
        return value if is_enum and not (model and model.text) else number_like(mark, value, shape)

    def _printed(self, block: Block, member: dict[str, Any], _: str | None) -> str:
        return self._style.lines(member) if block.is_indented else _printing.in_flow(member)[1:-1]

    def _element(self, block: Block, model: Node | None, value: Any, _: str | None) -> str:
        if not block.is_indented:
            return _one_line(value, model, in_flow=True)
        if _printing.is_filled(value) and not (model and model.is_flow and model.items):
            return self._style.lines([value])
        return f"- {_one_line(value, model, in_flow=False)}"


def _one_line(value: Any, model: Node | None, *, in_flow: bool) -> str:
    if _printing.is_filled(value):
        return _printing.in_flow(value)
    quote = model.style if model is not None and model.style in ("'", '"') else ""
    return _printing.scalar(value, quote=quote, in_flow=in_flow)


def _is_member(node: Node, field: Any) -> bool:
    value, enum = _scalars.of_field(node, field), field.enum_type
    if any(value in (each.name, each.json_name) for each in enum.values):
        return True
    is_number = re.fullmatch(r"[-+]?\d+", str(value))
    return bool(is_number) and (not enum.is_closed or int(value) in enum.values_by_number)
