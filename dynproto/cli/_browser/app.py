"""The screen, and its keys."""

from typing import ClassVar

from rich.style import Style
from rich.text import Text
from textual.app import App, ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, VerticalScroll
from textual.widgets import Footer, Input, Static, Tree
from textual.widgets.tree import TreeNode

from dynproto import tools
from dynproto.cli._browser import drawing
from dynproto.cli._browser.messages import Messages
from dynproto.cli._output import escape_controls

_Node = TreeNode[tools.Part]
_NARROWEST_LABEL = 16
_STREAM_ACTIONS = ("step", "ask_number")


class PartTree(Tree[tools.Part]):
    """A node gets its children when it is first opened."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("right,l", "open", show=False),
        Binding("left,h", "shut", show=False),
        Binding("j", "cursor_down", show=False),
        Binding("k", "cursor_up", show=False),
    ]

    def __init__(self) -> None:
        super().__init__("")
        self.guide_depth = 3

    def show(self, root: tools.Part) -> None:
        self.reset(drawing.label(root), root)
        self._open(self.root)

    def reveal(self, trail: list[tools.Part]) -> None:
        node = self.root
        for part in trail[1:]:
            self._open(node)
            node = next(each for each in node.children if each.data is part)
        # A node has no line until the tree is laid out.
        self.get_node_at_line(0)
        self.move_cursor(node)

    def render_label(self, node: _Node, base_style: Style, style: Style) -> Text:
        """The bars stand in a column at the right edge."""
        label = super().render_label(node, base_style, style)
        if node.data is None or self.root.data is None:
            return label
        depth, above = 0, node.parent
        while above is not None:
            depth, above = depth + 1, above.parent
        gauge = drawing.gauge(node.data.size, self.root.data.size)
        room = self.scrollable_content_region.width - depth * self.guide_depth - gauge.cell_len
        label.truncate(max(room, _NARROWEST_LABEL), overflow="ellipsis", pad=True)
        return label + gauge

    def on_tree_node_expanded(self, event: Tree.NodeExpanded[tools.Part]) -> None:
        self._fill(event.node)

    def action_open(self) -> None:
        if (node := self.cursor_node) and node.allow_expand and not node.is_expanded:
            self._open(node)
        else:
            self.action_cursor_down()

    def action_shut(self) -> None:
        if (node := self.cursor_node) and node.is_expanded:
            node.collapse()
        else:
            self.action_cursor_parent()

    def _open(self, node: _Node) -> None:
        self._fill(node)
        node.expand()

    def _fill(self, node: _Node) -> None:
        for part in node.data.children if node.data and not node.children else ():
            node.add(drawing.label(part), part, allow_expand=not part.is_leaf)


class Browser(App[None]):
    CSS = """
    #title { background: $primary; color: $text; padding: 0 1; }
    #status { color: $text-warning; padding: 0 1; }
    PartTree { width: 1fr; overflow-y: scroll; }
    VerticalScroll { width: 47; max-width: 50%; padding: 0 1; }
    Input { display: none; }
    """
    TITLE = "dynproto browse"
    AUTO_FOCUS = "PartTree"
    ENABLE_COMMAND_PALETTE = False
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("q", "quit", "Quit"),
        Binding("slash", "ask_path", "Find a path"),
        Binding("n", "match(1)", "Next match"),
        Binding("N", "match(-1)", show=False),
        Binding("left_square_bracket", "step(-1)", "Previous message"),
        Binding("right_square_bracket", "step(1)", "Next message"),
        Binding("g", "ask_number", "Go to"),
        Binding("escape", "dismiss_question", show=False),
    ]

    def __init__(self, messages: Messages, remarks: list[str]) -> None:
        """There must be at least one message."""
        super().__init__()
        self._messages, self._remarks = messages, remarks
        self._number = messages.reach(1)
        self._opened = messages.open(self._number)
        self._sought = ""
        self._matches: list[tools.Match] = []
        self._match = 0
        self._tree = PartTree()
        self._title, self._status = Static(id="title"), Static(id="status")
        self._details = Static(id="details")
        self._path_input = Input(placeholder="A path, such as items[0].name, or a field's name")
        self._number_input = Input(placeholder="The number of a message", restrict="[0-9]{0,18}")

    def compose(self) -> ComposeResult:
        yield self._title
        yield Horizontal(self._tree, VerticalScroll(self._details))
        yield from (self._status, self._path_input, self._number_input, Footer())

    def on_mount(self) -> None:
        self._show()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return self._messages.is_stream or action not in _STREAM_ACTIONS

    def on_tree_node_highlighted(self, event: Tree.NodeHighlighted[tools.Part]) -> None:
        self._describe()

    def on_input_submitted(self, event: Input.Submitted) -> None:
        self.action_dismiss_question()
        if event.input is self._path_input:
            self._sought = event.value.strip()
            self._search()
        elif event.value:
            event.input.clear()
            self._go_to(int(event.value))

    def action_ask_path(self) -> None:
        self._ask(self._path_input)

    def action_ask_number(self) -> None:
        self._ask(self._number_input)

    def action_dismiss_question(self) -> None:
        self._path_input.display = self._number_input.display = False
        self._tree.focus()

    def action_match(self, step: int) -> None:
        if self._matches:
            self._match = (self._match + step) % len(self._matches)
            self._tree.reveal(self._opened.root.trail(self._matches[self._match]))
            self._say(f"{self._sought}: match {self._match + 1:,} of {len(self._matches):,}")

    def action_step(self, step: int) -> None:
        self._go_to(self._number + step)

    def _ask(self, question: Input) -> None:
        question.display = True
        question.focus()

    def _go_to(self, number: int) -> None:
        """The same place stays selected, if the other message has it."""
        node = self._tree.cursor_node
        path = node.data.path if node and node.data else ""
        self._number = self._messages.reach(max(number, 1))
        self._opened = self._messages.open(self._number)
        self._show()
        if self._sought:
            self._search()
        elif path and (found := self._find(path)[0]):
            self._tree.reveal(self._opened.root.trail(found[0]))

    def _show(self) -> None:
        messages, opened = self._messages, self._opened
        place = ""
        if messages.is_stream:
            messages.reach(self._number + 1)
            more = "" if messages.is_complete else " or more"
            place = f"message {self._number:,} of {len(messages):,}{more}"
        title = " · ".join(filter(None, (messages.name, place, opened.topic)))
        self._title.update(Text(escape_controls(title)))
        self._tree.show(opened.root)
        self._tree.reveal([opened.root])
        self._describe()
        self._say("")

    def _describe(self) -> None:
        if (node := self._tree.cursor_node) and node.data:
            self._details.update(drawing.details(node.data, self._opened, self._remarks))

    def _search(self) -> None:
        sought = self._sought
        path = f"..{sought}" if sought.isidentifier() else sought
        self._matches, problem = self._find(path) if sought else ([], "")
        self._match = 0
        self._say(problem or (sought and f"{sought}: no match"))
        self.action_match(0)

    def _find(self, path: str) -> tuple[list[tools.Match], str]:
        message = self._opened.root.value
        try:
            return list(filter(_is_set, tools.Path(message.DESCRIPTOR, path).find(message))), ""
        except (KeyError, ValueError) as error:
            return [], str(error.args[0])

    def _say(self, text: str) -> None:
        text = "\n".join(filter(None, (self._opened.fault, text)))
        self._status.update(Text(escape_controls(text)))
        self._status.display = bool(text)


def _is_set(match: tools.Match) -> bool:
    """A path also finds empty lists, and the defaults of fields that have no presence."""
    field = match.field
    return field is None or field.has_presence or match.key is not None or bool(match.value)
