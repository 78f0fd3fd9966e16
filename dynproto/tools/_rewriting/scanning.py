"""Finding the items of text format or JSON that a parser has accepted. It checks nothing."""

import re

from dynproto.tools._rewriting.layout import Block, Item

STRING = r""""(?:[^"\\]++|\\.)*+"|'(?:[^'\\]++|\\.)*+'"""
GAP = r"(?:\s++|#[^\n]*+)*+"
_NAME = rf"\w++|{STRING}|\[(?:[^\]#]++|#[^\n]*+)*+\]"
_SCALAR = rf"(?:{STRING})(?:{GAP}(?:{STRING}))*+|(?:-{GAP})?[\w.]++(?:(?<=[eE])[+-]\w++)?"
_VALUE = rf"(?P<value>[{{<\[]|{_SCALAR})"
_FIELD = re.compile(rf"{GAP}(?P<name>{_NAME}){GAP}:?{GAP}{_VALUE}")
_ELEMENT = re.compile(rf"{GAP}(?P<name>){_VALUE}")
_SEPARATOR = re.compile(rf"{GAP}[,;]")
_TO_BRACKET = re.compile(rf"""(?:[^"'#{{}}<>\[\]]++|{STRING}|#[^\n]*+)*+(.?)""")


class Scanner:
    """Reads a block only when it is asked for, and passes over the blocks inside it in one step."""

    def __init__(self, text: str, *, is_json: bool) -> None:
        self._text, self._is_json = text, is_json
        self._ends: dict[int, int] = {}
        opened = []
        for found in _TO_BRACKET.finditer(text):
            if found[1] in ("{", "<", "["):
                opened.append(found.start(1))
            elif found[1]:
                self._ends[opened.pop()] = found.end()

    def whole(self) -> Block:
        """Return the fields of text format, or the one value of JSON."""
        items = self._items(0, len(self._text), _ELEMENT if self._is_json else _FIELD)
        return Block(0, len(self._text), items, is_whole=True)

    def inside(self, item: Item) -> Block:
        start, end, is_list = item.value + 1, item.end - 1, self._text[item.value] == "["
        items = self._items(start, end, _ELEMENT if is_list else _FIELD)
        return Block(start, end, items, is_list=is_list, needs_commas=is_list or self._is_json)

    def _items(self, position: int, limit: int, pattern: re.Pattern[str]) -> list[Item]:
        text, items = self._text, []
        while found := pattern.match(text, position, limit):
            value = found.start("value")
            position = end = self._ends.get(value) or found.end()
            if separator := _SEPARATOR.match(text, end, limit):
                position = separator.end()
            mark = position - 1 if separator else None
            items.append(Item(found["name"], found.start("name"), value, end, mark))
        return items
