"""Printing new values in the text format as their neighbours are spelt."""

import io
import re
from collections.abc import Sequence
from typing import Any

from attrs import evolve, frozen

from dynproto import DynamicMessage, FieldDescriptor, GetMessageClass, text_format
from dynproto._support.limits import DEPTH_CEILING
from dynproto.tools._rewriting.layout import Item
from dynproto.tools._rewriting.scanning import STRING

_INDENTS = re.compile(r"^(?:  )+", re.MULTILINE)
_STRINGS = re.compile(STRING)


@frozen
class Style:
    """How values are spelt. What a message's own fields do not show, those around it do."""

    before_scalar: str = ": "
    before_message: str = " "
    brackets: str = "{}"
    quote: str = '"'
    has_lists: bool = False

    def following(self, text: str, items: Sequence[Item]) -> "Style":
        seen: dict[str, Any] = {}
        for item in items:
            mark, gap = text[item.value], text[item.start + len(item.name) : item.value]
            if mark in "{<":
                seen.setdefault("brackets", "{}" if mark == "{" else "<>")
            elif mark in "\"'":
                seen.setdefault("quote", mark)
            elif mark == "[" and text[item.value + 1 : item.end].lstrip()[0] not in "{<":
                seen["has_lists"] = True
            if item.name and mark != "[" and not gap.strip(" :"):
                name = "before_message" if mark in "{<" else "before_scalar"
                seen.setdefault(name, re.sub(" +", " ", gap))
        return evolve(self, **seen) if seen else self

    def fields(self, message: DynamicMessage, unit: str | None) -> str:
        text = text_format.MessageToString(
            message,
            as_one_line=unit is None,
            use_short_repeated_primitives=self.has_lists,
            pointy_brackets=self.brackets == "<>",
            force_colon=":" in self.before_message,
            max_recursion_depth=DEPTH_CEILING,
            unknown="keep",
        )
        text = _INDENTS.sub(lambda found: (unit or "") * (len(found[0]) // 2), text.rstrip())
        return self._requoted(text)

    def value(self, field: FieldDescriptor, value: Any, unit: str | None) -> str:
        """A list's value is one element, and a map's is a key with its value."""
        if field.map_key and field.map_value:
            key = self.item(field.map_key, value[0], unit)
            held = self.item(field.map_value, value[1], unit)
            return self._enclosed(f"{key} {held}" if unit is None else f"{key}\n{held}", unit)
        if field.message_type is not None:
            return self._enclosed(self.fields(value, unit), unit)
        out = io.StringIO()
        text_format.PrintFieldValue(field, value, out)
        return self._requoted(out.getvalue())

    def item(self, field: FieldDescriptor, value: Any, unit: str | None) -> str:
        gap = self.before_message if field.message_type else self.before_scalar
        return name_of(field) + gap + self.value(field, value, unit)

    def short_list(self, field: FieldDescriptor, values: Sequence[Any], unit: str | None) -> str:
        listed = ", ".join(self.value(field, each, unit) for each in values)
        return f"{name_of(field)}{self.before_scalar}[{listed}]"

    def _enclosed(self, body: str, unit: str | None) -> str:
        opener, closer = self.brackets[0], self.brackets[1]
        if not body or unit is None:
            return f"{opener} {body} {closer}" if body else self.brackets
        return f"{opener}\n{body}".replace("\n", f"\n{unit}") + f"\n{closer}"

    def _requoted(self, text: str) -> str:
        if self.quote == '"':
            return text
        return _STRINGS.sub(lambda found: f"'{found[0][1:-1]}'", text)


def name_of(field: FieldDescriptor) -> str:
    """A group and an item of a MessageSet may go by the name of their type."""
    if field.message_type is None or field.is_map:
        return f"[{field.full_name}]" if field.is_extension else field.name
    out = io.StringIO()
    text_format.PrintField(field, GetMessageClass(field.message_type)(), out)
    return out.getvalue().split()[0]
