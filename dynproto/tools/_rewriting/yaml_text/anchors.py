"""Keeps an edit of YAML from harming what shares its values."""

from bisect import bisect_right
from collections.abc import Callable, Iterable

from dynproto import EncodeError
from dynproto.yaml_format import ParseError
from dynproto.yaml_format._lines import Lines
from dynproto.yaml_format._nodes import Node
from dynproto.yaml_format._reading import Document


class Anchors:
    """Hears what one pass changes and drops, in the order of the text."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._touched: set[Node] = set()
        self._dropped: list[tuple[int, int]] = []
        self.has_moves = False
        self._skipped = document.skipped

    def touch(self, node: Node) -> None:
        self._touched.add(node)

    def drop(self, start: int, end: int) -> None:
        self._dropped.append((start, end))

    def may_write_out(self, shared: Node, *holders: Node) -> bool:
        """What this pass changes may be right already, which the next pass will see."""
        if not self._touched.isdisjoint((shared, *holders)):
            return False
        pending = [shared] if self._skipped else []
        while pending:
            for each in getattr(pending.pop().target, "items", ()):
                if each in self._skipped:
                    raise self._refusal(shared, "has fields that the schema lacks, and is shared")
                pending.append(each)
        return True

    def check(self) -> None:
        is_dropped = _within(self._dropped)
        is_skipped = _within((each.start, each.end) for each in self._skipped)
        for alias in self._document.tree.aliases:
            if is_dropped(alias.start):
                continue
            if is_dropped(alias.target.start):
                raise self._refusal(alias.target, f"would go, and {self._named(alias)} needs it")
            if alias.target in self._touched and is_skipped(alias.start):
                raise self._refusal(
                    alias.target, f"is an unknown field's too, by {self._named(alias)}"
                )

    def explain(self, error: ParseError) -> EncodeError:
        """Word a fault in the result. An anchor's uses may differ in their types."""
        shared = [each for each in self._document.tree.aliases if each.target in self._touched]
        if shared and error.path:
            return self._refusal(shared[0].target, f"is shared, and would not suit {error.path}")
        aliases = self._document.tree.aliases
        if aliases and self.has_moves and not error.path:
            return EncodeError("an alias would come before its anchor; write that out first")
        return EncodeError(f"the result of the edit would not read back: {error}")

    def _refusal(self, node: Node, reason: str) -> EncodeError:
        return EncodeError(f"the value on line {self._line(node)} {reason}; write that out first")

    def _named(self, alias: Node) -> str:
        return f"the alias *{alias.target.anchor} on line {self._line(alias)}"

    def _line(self, node: Node) -> int:
        return Lines(self._document.tree.text).place(node.start)[0]


def _within(spans: Iterable[tuple[int, int]]) -> Callable[[int], bool]:
    """The spans do not overlap."""
    bounds = [bound for span in sorted(set(spans)) for bound in span]
    return lambda position: bisect_right(bounds, position) % 2 == 1
