"""Removing and adding items in YAML's indented blocks. Its brackets are laid out as JSON's are."""

from dynproto.tools._rewriting.layout import Block, Item, Layout, New
from dynproto.tools._rewriting.splices import Splice


class YamlLayout(Layout):
    """The text ends with a line end. An element of an indented list starts at its dash."""

    def splices(self) -> list[Splice]:
        # Blocks may end together, and then what the inner one gains comes first.
        blocks = dict.fromkeys([*self._removed, *self._added])
        for block in sorted(blocks, key=lambda each: -each.start):
            lay_out = self._lay_out_lines if block.is_indented else self._lay_out
            lay_out(block, self._removed[block], self._added[block])
        return self._splices

    def put(self, start: int, end: int, text: str, indent: str = "") -> None:
        """Replace a span by lines, of which all but the first get `indent`."""
        first, *rest = text.split("\n")
        lines = [first, *(line and indent + line for line in rest)]
        self._splices.append(Splice(start, end, self._newline.join(lines)))

    def put_below(self, item: Item, text: str, indent: str) -> None:
        """Add lines after an item's last, and so after its comment."""
        place = self._lines_end(item)
        self.put(place, place, f"{indent}{text}\n", indent)

    def clear_below(self, position: int, item: Item) -> None:
        """Remove an item's lines after the one that has `position`."""
        self._delete(self.text.index("\n", position) + 1, self._lines_end(item))

    def column(self, position: int) -> int:
        return position - self._line_start(position)

    def _lay_out_lines(self, block: Block, removed: set[int], added: dict[int, list[New]]) -> None:
        items = block.items
        indent = " " * self.column(items[0].start)

        def new_lines(after: int) -> str:
            lines = []
            for each in added.get(after, ()):
                above, behind = self._comments(*each.moved) if each.moved else ("", "")
                lines.append(f"{above}{indent}{self._spelt(each, indent, True)}{behind}")
            return "".join(line + self._newline for line in lines)

        done = 0
        if self._starts_line(items[0].start):
            self._insert(self._comments_start(block, 0), new_lines(-1))
        elif 0 in removed or -1 in added:
            # It shares a line with a dash, so what now comes first moves up there.
            pieces, end = [new_lines(-1), "" if 0 in removed else indent], items[0].start
            while done in removed:
                end = self._lines_end(items[done])
                pieces.append(new_lines(done))
                done += 1
                if done < len(items):
                    is_kept = done not in removed
                    following = items[done].start if is_kept else self._comments_start(block, done)
                    pieces.append(self.text[end:following])
                    end = following
            self._splices.append(Splice(items[0].start, end, "".join(pieces).lstrip()))
        for index in sorted({*removed, *added}):
            if index >= done:
                end = self._lines_end(items[index])
                start = self._comments_start(block, index) if index in removed else end
                self._splices.append(Splice(start, end, new_lines(index)))
