"""One document as a tree of nodes that know their places. PyYAML does the parsing.

Its own composer is not used: that recurses, forgets where aliases stand, and lets them explode.
"""

import re
from collections.abc import Iterator, Sequence
from copy import copy
from typing import Any, NamedTuple

import yaml

from dynproto._support.limits import too_deep
from dynproto.json_format._errors import describe
from dynproto.json_format._parsing.syntax import deepest_nesting
from dynproto.yaml_format._errors import ParseError, error_at

SCALAR, LIST, MAPPING, ALIAS = "scalar", "list", "mapping", "alias"

_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_STANDARD = "tag:yaml.org,2002:"
_TAGS = {
    SCALAR: ("!", "!!str", "!!int", "!!float", "!!bool", "!!null", "!!binary", "!!timestamp"),
    LIST: ("!", "!!seq"),
    MAPPING: ("!", "!!map"),
}
# Envoy passes over a key with the first, so that its value can define anchors.
_TAGS_OF_KEYS = ("!ignore", "!!merge")
_HINTS = {
    "\t": "YAML is indented with spaces, not tabs",
    "@": 'put it in quotes, as in "@type"',
    "`": "if it is Markdown's fence, remove it",
}
_FORBIDDEN = re.compile("[^\t\n\r -~\x85\xa0-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")
# A document's weight is that of its characters and its nodes, with every alias written out.
_NODE_WEIGHT = 8
_FREE_WEIGHT, _MOST_GROWTH = 1 << 22, 100


class Entry(NamedTuple):
    key: "Node"
    value: "Node"


class Node:
    """`start` is before any anchor and tag. `target` is what an alias stands for, or else itself.

    A list has `items`. A mapping has its `own` entries as they are written, and by their keys
    the `entries` that count, of which some may be `merged` from other mappings.
    """

    text = style = ""
    is_flow = False
    weight = 0
    items: list["Node"]
    own: list[Entry]
    entries: dict[str, Entry]
    merged: dict[str, Entry]
    sources: Sequence["Node"] = ()

    def __init__(self, kind: str, start: int, end: int, anchor: str = "", tag: str = "") -> None:
        self.kind, self.start, self.end, self.anchor, self.tag = kind, start, end, anchor, tag
        self.aliased: Node | None = None

    @property
    def target(self) -> "Node":
        return self.aliased or self

    @property
    def is_blank(self) -> bool:
        """Whether nothing is written for it, but perhaps an anchor or a tag."""
        return self.kind == SCALAR and not (self.text or self.style)

    @property
    def is_merge_key(self) -> bool:
        return self.tag == "!!merge" or (self.text == "<<" and not (self.style or self.tag))


class Tree:
    """The one document of a text. Documents with nothing in them do not count."""

    def __init__(self, text: str, depth_limit: int) -> None:
        self.text = text
        self.root = Node(SCALAR, len(text), len(text))
        self.aliases: list[Node] = []
        self._limit = depth_limit
        self._anchors: dict[str, Node] = {}
        self._open: list[Node] = []
        self._weight = 0
        if found := _FORBIDDEN.search(text):
            is_wide = found[0] == "\0" and found.start() < 2
            what = "UTF-16 text" if is_wide else f"the character U+{ord(found[0]):04X}"
            raise error_at(text, found.start(), f"expected printable UTF-8 text, got {what}")
        try:
            self._compose(yaml.parse(text, _LOADER))
        except yaml.MarkedYAMLError as error:
            raise self._syntax_error(error) from None
        except (ValueError, OverflowError):  # PyYAML lets these out.
            raise error_at(text, self._reached, "a tag or an escape is not Unicode") from None

    def at(self, node: Node) -> "Tree":
        """Return the tree of one node, with its places in the whole text."""
        part = copy(self)
        part.root = node.target
        return part

    def _syntax_error(self, error: Any) -> ParseError:
        position = error.problem_mark.index
        reason = " ".join(filter(None, (error.problem, error.context)))
        start = error.context_mark.index if error.context_mark else position
        lines_before = self.text[:position].split("\n")[-2:]
        if hint := _HINTS.get(self.text[position : position + 1]):
            reason += f"; {hint}"
        elif any(":\xa0" in each for each in (*lines_before, self.text[start:position][:200])):
            reason += "; a no-break space (U+00A0) follows a colon, where YAML needs a plain one"
        elif error.context_mark and error.context_mark.line != error.problem_mark.line:
            reason += f" that starts on line {error.context_mark.line + 1}"
        return error_at(self.text, position, reason)

    def _compose(self, events: Iterator[Any]) -> None:
        self._reached = 0
        for event in events:
            kind, self._reached = type(event), event.end_mark.index
            if kind is yaml.ScalarEvent:
                node = self._new(SCALAR, event)
                node.text, node.style = event.value, event.style or ""
                self._weight += len(node.text)
            elif kind is yaml.AliasEvent:
                node = self._alias(event)
            elif kind is yaml.MappingStartEvent or kind is yaml.SequenceStartEvent:
                self._begin(MAPPING if kind is yaml.MappingStartEvent else LIST, event)
                continue
            elif kind is yaml.MappingEndEvent or kind is yaml.SequenceEndEvent:
                node = self._finish(self._open.pop(), event)
            else:
                continue
            node.weight += self._weight
            if self._open:
                self._open[-1].items.append(node)
            elif self.root.is_blank:
                self.root, self._anchors = node, {}
            elif not node.is_blank:
                reason = (
                    "there is a second document; dynproto.records.read gives a message for each"
                )
                raise error_at(self.text, node.start, reason)

    def _new(self, kind: str, event: Any) -> Node:
        tag = event.tag.replace(_STANDARD, "!!", 1) if event.tag else ""
        node = Node(kind, event.start_mark.index, self._reached, event.anchor or "", tag)
        if tag and tag not in _TAGS[kind] and not (tag in _TAGS_OF_KEYS and self._wants_key()):
            raise self._unexpected(node, f"no tag, or a standard one for a {kind}", tag)
        if node.anchor:
            self._anchors[node.anchor] = node
        node.weight = -self._weight
        self._weight += _NODE_WEIGHT
        return node

    def _unexpected(self, node: Node, wanted: str, found: str) -> ParseError:
        error = error_at(self.text, node.start, f"expected {wanted}, got {describe(found)}")
        error.wanted = wanted
        return error

    def _wants_key(self) -> bool:
        holder = self._open[-1] if self._open else None
        return holder is not None and holder.kind == MAPPING and not len(holder.items) % 2

    def _alias(self, event: Any) -> Node:
        node = Node(ALIAS, event.start_mark.index, self._reached)
        node.aliased = target = self._anchors.get(event.anchor)
        if target is None:
            raise self._unexpected(node, "the name of an anchor above", event.anchor)
        if target.weight <= 0:
            raise error_at(self.text, node.start, "the alias is inside what it stands for")
        self._weight += target.weight
        if self._weight > _FREE_WEIGHT + _MOST_GROWTH * len(self.text):
            reason = f"aliases make the document more than {_MOST_GROWTH} times as large"
            raise error_at(self.text, node.start, reason)
        self.aliases.append(node)
        return node

    def _begin(self, kind: str, event: Any) -> None:
        node = self._new(kind, event)
        node.items, node.is_flow = [], bool(event.flow_style)
        self._open.append(node)
        if len(self._open) > deepest_nesting(self._limit):
            raise error_at(self.text, node.start, too_deep(self._limit))

    def _finish(self, node: Node, event: Any) -> Node:
        # The event for the end of a block, or of a pair without braces, is at the next token.
        has_bracket = event.start_mark.index < self._reached
        node.end = self._reached if has_bracket or not node.items else node.items[-1].end
        if node.kind == MAPPING:
            self._pair_up(node)
        return node

    def _pair_up(self, node: Node) -> None:
        node.own = list(map(Entry, node.items[::2], node.items[1::2]))
        node.entries, node.merged = {}, {}
        for entry in node.own:
            key = entry.key.target
            if key.kind != SCALAR:
                raise error_at(self.text, entry.key.start, f"a key cannot be a {key.kind}")
            if key.is_merge_key and not node.sources:
                self._merge(node, entry.value)
            elif key.is_merge_key:
                reason = "duplicate key '<<'; to merge several, write <<: [*a, *b]"
                raise error_at(self.text, entry.key.start, reason)
            elif key.tag != "!ignore" and node.entries.setdefault(key.text, entry) is not entry:
                error = error_at(self.text, entry.key.start, f"duplicate key {describe(key.text)}")
                # Below the top it may be a key of a redacted map.
                error.wanted = "no duplicate key" if self._open else ""
                raise error
        if node.merged:
            node.entries = node.merged | node.entries

    def _merge(self, node: Node, given: Node) -> None:
        sources = given.target.items if given.target.kind == LIST else [given]
        node.sources = [given.target, *(each.target for each in sources)]
        for each in reversed(sources):
            if each.target.kind != MAPPING:
                raise error_at(self.text, each.start, "<< takes a mapping, or a list of them")
            node.merged |= each.target.entries
