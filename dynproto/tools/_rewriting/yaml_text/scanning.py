"""Finding the items of YAML's nodes: their dashes, colons and commas, which its parser omits."""

import re
from typing import NamedTuple

from dynproto.tools._rewriting.layout import Block, Item
from dynproto.tools._rewriting.scanning import GAP
from dynproto.yaml_format._nodes import LIST, MAPPING, Node

_GAP = re.compile(GAP)
_PROPERTY = re.compile(rf"{GAP}(?:!<[^>]*+>|[&!][^\s,\]}}]*+)")
_COLON = re.compile(rf"{GAP}:")
_COMMA = re.compile(rf"{GAP},")
_QUESTION_MARK = re.compile(r"\?[ \t]+\Z")
_LONGEST_GAP = 20


class Slot(NamedTuple):
    """A node where it is written. `lead` is the end of the colon, dash, anchor or tag before it.

    `key` is None for an element. `block` is None for the whole document.
    """

    node: Node
    item: Item
    lead: int
    key: Node | None
    block: Block | None

    @property
    def is_in_flow(self) -> bool:
        return self.block is not None and not self.block.is_indented


class YamlScanner:
    def __init__(self, text: str) -> None:
        self._text = text

    def whole(self, root: Node) -> Slot:
        return self._slot(root, root.start, root.start, None, None)

    def inside(self, slot: Slot) -> tuple[Block, list[Slot]]:
        """Return the items of a list, or a mapping's own."""
        node, start, end = slot.node, slot.item.value, slot.item.end
        is_list = node.kind == LIST
        if node.is_flow:
            block = Block(start + 1, end - 1, [], is_list=is_list, needs_commas=True)
        else:
            is_whole = slot.block is None
            block = Block(
                0 if is_whole else slot.lead, end, [], is_whole=is_whole, is_indented=True
            )
        slots = []
        for key, value in [(None, each) for each in node.items] if is_list else node.own:
            if key is not None:
                colon = _COLON.match(self._text, key.end)
                start, lead = self._key_start(key), colon.end() if colon else key.end
            elif node.is_flow:
                start = lead = value.start
            else:
                start = self._after_gap(start)
                lead = start + 1
            slots.append(self._slot(value, start, lead, key, block))
            block.items.append(slots[-1].item)
            start = slots[-1].item.end
        return block, slots

    def _slot(
        self, node: Node, start: int, lead: int, key: Node | None, block: Block | None
    ) -> Slot:
        for _ in filter(None, (node.anchor, node.tag)):
            found = _PROPERTY.match(self._text, lead)
            lead = found.end() if found else lead
        if node.is_blank:
            value = end = lead
        else:
            value, end = self._after_gap(lead), self._end(node)
        comma = _COMMA.match(self._text, end) if block and not block.is_indented else None
        return Slot(node, Item("", start, value, end, comma and comma.end() - 1), lead, key, block)

    def _end(self, node: Node) -> int:
        """To the parser, a block scalar takes in the blank lines after it."""
        while node.kind in (LIST, MAPPING) and not node.is_flow:
            node = node.items[-1]
        if node.style not in ("|", ">"):
            return node.end
        written = self._text[node.start : node.end]
        if node.text.endswith("\n\n") or not node.text.strip("\n"):
            return node.start + len(written.rstrip(" ").removesuffix("\n").removesuffix("\r"))
        last_line = node.text.rstrip("\n").rpartition("\n")[2]
        blanks = len(last_line) - len(last_line.rstrip())
        end = node.start + len(written.rstrip())
        return end + blanks if last_line.strip() else node.start + len(written.rstrip("\r\n"))

    def _key_start(self, key: Node) -> int:
        mark = _QUESTION_MARK.search(self._text, max(0, key.start - _LONGEST_GAP), key.start)
        return mark.start() if mark else key.start

    def _after_gap(self, position: int) -> int:
        gap = _GAP.match(self._text, position)
        assert gap is not None
        return gap.end()
