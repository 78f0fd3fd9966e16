"""Removing and adding items in a written form, so that the lines around them stay as they are."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import NamedTuple, TypeAlias

from attrs import define, field

from dynproto.tools._rewriting.splices import Splice

# It takes the indentation of one level, or None for one line, and returns unindented text.
Printer: TypeAlias = Callable[[str | None], str]

_SPACES = re.compile(r"[ \t]*")
_REST_OF_LINE = re.compile(r"[ \t]*+(?:#[^\n]*+)?(?:\r?\n|\Z)")
_FIRST_LEVEL = re.compile(
    r"^([ \t]*+)[^#\n]*?[{<\[][ \t\r]*+(?:#[^\n]*+)?\n++\1([ \t]++)\S", re.MULTILINE
)
# At the top of a file, a comment with these is about the file, and not about its first field.
_ABOUT_THE_FILE = re.compile(
    r"#!|#\s*(?:proto-(?:file|message|import)|txtpbfmt):|-\*-|copyright|licen[cs]e|do not edit",
    re.IGNORECASE,
)


class Item(NamedTuple):
    """A field or an element, whose value is `text[value:end]`. An element's name is empty."""

    name: str
    start: int
    value: int
    end: int
    separator: int | None


class New(NamedTuple):
    printer: Printer
    moved: "tuple[Block, int] | None"


@define(eq=False)
class Block:
    """The items between two brackets, or of a whole file."""

    start: int
    end: int
    items: list[Item]
    is_whole: bool = field(default=False, kw_only=True)
    is_list: bool = field(default=False, kw_only=True)
    needs_commas: bool = field(default=False, kw_only=True)
    is_indented: bool = field(default=False, kw_only=True)  # It is YAML's, and has no brackets.


class Layout:
    """Collects the changes to a text, and turns them into splices."""

    def __init__(self, text: str, *, space: str = " ", pads_braces: bool = False) -> None:
        """`space` follows a comma, where no neighbour shows what does."""
        self.text = text
        self._space, self._pads_braces = space, pads_braces
        self._newline = "\r\n" if text[: text.find("\n") + 1].endswith("\r\n") else "\n"
        self._splices: list[Splice] = []
        self._removed: dict[Block, set[int]] = defaultdict(set)
        self._added: dict[Block, dict[int, list[New]]] = defaultdict(lambda: defaultdict(list))
        self._models: dict[Block, Item | None] = {}

    def replace(self, item: Item, printer: Printer) -> None:
        """Give an item another value."""
        is_spread = self._is_spread(item) or (self._starts_line(item.start) and self._unit)
        text = self._printed(printer, item.start, is_spread=bool(is_spread))
        self._splices.append(Splice(item.value, item.end, text))

    def remove(self, block: Block, index: int) -> None:
        self._removed[block].add(index)

    def add(
        self, block: Block, after: int, printer: Printer, moved: tuple[Block, int] | None = None
    ) -> None:
        """Add an item after another, or first for -1. One that `moved` keeps its text."""
        self._added[block][after].append(New(printer, moved))

    def is_emptied(self, block: Block) -> bool:
        return block not in self._added and 0 < len(self._removed[block]) == len(block.items)

    def forget(self, block: Block) -> None:
        del self._removed[block]

    def splices(self) -> list[Splice]:
        for block in dict.fromkeys([*self._removed, *self._added]):
            self._lay_out(block, self._removed[block], self._added[block])
        return self._splices

    def _lay_out(self, block: Block, removed: set[int], added: dict[int, list[New]]) -> None:
        items = block.items
        vacated: dict[int, int] = {}  # Where the lines of a removed item started.
        for run in self._runs(items, sorted(removed)):
            if (start := self._remove_run(block, run)) is not None:
                vacated |= dict.fromkeys(run, start)
        kept = [index for index in range(len(items)) if index not in removed]
        stayers = sorted([-1, *kept, *vacated])
        groups: dict[int, list[New]] = defaultdict(list)
        for after in sorted(added):
            anchor = after
            if after in removed and after not in vacated:
                anchor = stayers[bisect_right(stayers, after) - 1]
            groups[anchor] += added[after]
        last = max([*kept[-1:], *groups], default=-1)
        # What stays on an item's line goes before its comma, and new lines after that.
        for after in groups.keys() & kept:
            if not self._takes_lines(items[after]):
                self._add_beside(block, after, groups.pop(after))
        if block.needs_commas and kept:
            final, is_followed = items[kept[-1]], max(groups, default=-1) >= kept[-1]
            if is_followed and final.separator is None:
                self._insert(final.end, ",")
            elif not is_followed and final.separator is not None:
                self._delete(final.separator, final.separator + 1)
        for after, new in groups.items():
            beside, is_last = max(after, 0), after == last
            if after >= 0 and after not in removed:
                self._add_lines(block, after, self._lines_end(items[after]), new, is_last=is_last)
            elif beside in vacated:
                self._add_lines(block, beside, vacated[beside], new, is_last=is_last)
            elif kept and min(vacated.keys() & groups.keys(), default=len(items)) > kept[0]:
                self._add_before(block, kept[0], new)
            else:
                self._add_alone(block, new, is_last=is_last)

    def _runs(self, items: list[Item], indexes: list[int]) -> Iterator[range]:
        """Group the items that follow each other on a line."""
        first = 0
        for count, index in enumerate(indexes, 1):
            is_joined = count < len(indexes) and indexes[count] == index + 1
            if not is_joined or "\n" in self.text[items[index].end : items[index + 1].start]:
                yield range(indexes[first], index + 1)
                first = count

    def _remove_run(self, block: Block, run: range) -> int | None:
        """Return where the run's lines started, if it had them to itself."""
        first, last = block.items[run[0]], block.items[run[-1]]
        end, rest = self._tail(last), self._rest_of_line(last)
        if last.separator is not None and last.separator >= end:
            self._delete(last.separator, last.separator + 1)
        starts_line = self._starts_line(first.start)
        if starts_line and rest:
            start = self._comments_start(block, run[0])
            self._delete(start, self._lines_end(last))
            return start
        if starts_line or (not rest and run.stop < len(block.items)):
            self._delete(first.start, self._after_spaces(end))
        else:
            self._delete(self._before_spaces(first.start), end)
        return None

    def _add_lines(
        self, block: Block, beside: int, place: int, new: list[New], *, is_last: bool
    ) -> None:
        item = block.items[beside]
        mark = "" if item.separator is None else self.text[item.separator]
        is_spread = self._spreads(block, item, otherwise=True)
        indent = self._indent(item.start)
        self._insert_lines(block, place, indent, new, mark, is_spread=is_spread, is_last=is_last)

    def _insert_lines(
        self,
        block: Block,
        place: int,
        indent: str,
        new: list[New],
        mark: str,
        *,
        is_spread: bool,
        is_last: bool,
    ) -> None:
        lines = []
        for count, each in enumerate(new, 1):
            if block.needs_commas:
                mark = "" if is_last and count == len(new) else ","
            above, behind = self._comments(*each.moved) if each.moved else ("", "")
            lines.append(f"{above}{indent}{self._spelt(each, indent, is_spread)}{mark}{behind}")
        text = self._newline.join(lines)
        is_mid_line = place > 0 and self.text[place - 1] != "\n"
        self._insert(place, self._newline + text if is_mid_line else text + self._newline)

    def _add_before(self, block: Block, index: int, new: list[New]) -> None:
        item = block.items[index]
        if self._takes_lines(item):
            self._add_lines(block, index, self._comments_start(block, index), new, is_last=False)
        else:
            joint, texts = self._in_line(block, index, new)
            self._insert(item.start, joint.join(texts) + joint)

    def _add_beside(self, block: Block, index: int, new: list[New]) -> None:
        joint, texts = self._in_line(block, index, new)
        self._insert(block.items[index].end, joint + joint.join(texts))

    def _in_line(self, block: Block, index: int, new: list[New]) -> tuple[str, list[str]]:
        """Return what stands between an item's neighbours, and the new items."""
        items, item = block.items, block.items[index]
        joint = f",{self._space}" if block.needs_commas else " "
        for left in (index - 1, index):
            if 0 <= left < len(items) - 1:
                gap = self.text[items[left].end : items[left + 1].start]
                if gap and "#" not in gap and "\n" not in gap:
                    joint = gap
                    break
        else:
            if self._starts_line(item.start) and not (block.is_whole and len(items) == 1):
                joint = joint.rstrip() + self._newline + self._indent(item.start)
        is_spread = self._spreads(block, item, otherwise=False)
        return joint, [self._spelt(each, self._indent(item.start), is_spread) for each in new]

    def _add_alone(self, block: Block, new: list[New], *, is_last: bool) -> None:
        """Add to a block that has no item left to show the way."""
        inner = self.text[block.start : block.end]
        outer = "" if block.is_whole else self._indent(block.start)
        indent = "" if block.is_whole else outer + (self._unit or "  ")
        texts = [self._spelt(each, outer, False) for each in new]
        holds_scalars = block.is_list and not any(each[0] in "{<[" for each in texts)
        if block.is_whole:
            place = block.end
        elif self._starts_line(block.end) and is_last:
            place = self._before_spaces(block.end)
        elif self._unit and not (inner.strip() or holds_scalars):
            self._insert_lines(block, block.start, indent, new, "", is_spread=True, is_last=True)
            self._splices.append(Splice(block.start, block.end, self._newline + outer))
            return
        else:
            pad = inner[: len(inner) - len(inner.lstrip(" \t"))]
            around = " " if self._pads_braces and not (inner or block.is_list) else ""
            text = (f",{self._space}" if block.needs_commas else " ").join(texts)
            mark = "," if block.needs_commas and not is_last else ""
            self._insert(block.start, f"{pad or around}{text}{mark}{around}")
            return
        self._insert_lines(block, place, indent, new, "", is_spread=True, is_last=is_last)

    def _spelt(self, new: New, indent: str, is_spread: bool) -> str:
        if new.moved is not None:
            item = new.moved[0].items[new.moved[1]]
            return self.text[item.start : item.end]
        text = new.printer((self._unit or "  ") if is_spread else None)
        return text.replace("\n", self._newline + indent)

    def _printed(self, printer: Printer, beside: int, *, is_spread: bool) -> str:
        return self._spelt(New(printer, None), self._indent(beside), is_spread)

    def _spreads(self, block: Block, beside: Item, *, otherwise: bool) -> bool:
        """Tell whether a new message takes several lines, as the nearest one does."""
        if block not in self._models:
            self._models[block] = next(filter(self._is_filled_message, block.items), None)
        model = beside if self._is_filled_message(beside) else self._models[block]
        return otherwise if model is None else self._is_spread(model)

    def _is_filled_message(self, item: Item) -> bool:
        return self.text[item.value] in "{<" and self._after_spaces(item.value + 1) < item.end - 1

    def _is_spread(self, item: Item) -> bool:
        return self._line_start(item.end) > item.value

    def _takes_lines(self, item: Item) -> bool:
        """Tell whether an item, with its separator, has its lines to itself."""
        is_whole = item.separator is None or item.separator < self._tail(item)
        return is_whole and self._starts_line(item.start) and self._rest_of_line(item) is not None

    def _comments(self, block: Block, index: int) -> tuple[str, str]:
        """Return the lines of comment above an item, and the comment after it."""
        item = block.items[index]
        rest = self._rest_of_line(item)
        if rest is None or not self._starts_line(item.start):
            return "", ""
        above = self.text[self._comments_start(block, index) : self._line_start(item.start)]
        return above, self.text[rest.start() : self._lines_end(item)].rstrip("\r\n")

    def _lines_end(self, item: Item) -> int:
        """Return where an item's last line ends. A comment there may go on, aligned, below it."""
        rest = self._rest_of_line(item)
        if rest is None:
            return item.end
        end = rest.end()
        if "#" in rest[0]:
            column = self._after_spaces(rest.start()) - self._line_start(item.end)
            while self.text.startswith(" " * column + "#", end):
                end = self.text.find("\n", end) + 1 or len(self.text)
        return end

    def _comments_start(self, block: Block, index: int) -> int:
        """An item's own comments are right above it, and indented no further than it is."""
        item = block.items[index]
        start = line = self._line_start(item.start)
        floor = self._lines_end(block.items[index - 1]) if index else block.start
        while start > floor and (above := self._line_start(start - 1)) >= floor:
            mark = self._after_spaces(above)
            if self.text[mark] != "#" or mark - above > item.start - line:
                break
            start = above
        if block.is_whole and not index:
            about = list(_ABOUT_THE_FILE.finditer(self.text, start, line))
            if about and about[-1][0].startswith("#"):
                return self.text.index("\n", about[-1].end()) + 1
            if about:  # Nothing shows where a licence ends.
                return line
        return start

    def _tail(self, item: Item) -> int:
        """Return the item's end, past a separator on the same line."""
        is_near = item.separator is not None and self._after_spaces(item.end) == item.separator
        return self._after_spaces(item.end) + 1 if is_near else item.end

    def _rest_of_line(self, item: Item) -> re.Match[str] | None:
        """Match if nothing but a comment follows the item on its line."""
        return _REST_OF_LINE.match(self.text, self._tail(item))

    def _starts_line(self, position: int) -> bool:
        return self._before_spaces(position) == self._line_start(position)

    def _indent(self, position: int) -> str:
        start = self._line_start(position)
        return self.text[start : self._after_spaces(start)]

    def _after_spaces(self, position: int) -> int:
        spaces = _SPACES.match(self.text, position)
        assert spaces is not None
        return spaces.end()

    def _before_spaces(self, position: int) -> int:
        while position and self.text[position - 1] in " \t":
            position -= 1
        return position

    def _line_start(self, position: int) -> int:
        return self._line_starts[bisect_right(self._line_starts, position) - 1]

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(found.end() for found in re.finditer("\n", self.text))]

    @cached_property
    def _unit(self) -> str:
        """The indentation of one level, or "" if the text has no block that is spread out."""
        # A record that was cut from a JSON array lacks the indentation of its first line.
        is_cut = self.text.startswith("{") and self.text.endswith((" }", "\t}"))
        found = _FIRST_LEVEL.search(self._indent(len(self.text)) * is_cut + self.text)
        return found[2] if found else ""

    def _insert(self, place: int, text: str) -> None:
        self._splices.append(Splice(place, place, text))

    def _delete(self, start: int, end: int) -> None:
        self._splices.append(Splice(start, end, ""))
