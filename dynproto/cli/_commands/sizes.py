"""`dynproto sizes`."""

from operator import attrgetter
from typing import Any

import click

from dynproto._support.recursion import Nested, flatten
from dynproto.cli._input import Reading, open_input
from dynproto.cli._options import full_option, input_options, output_option
from dynproto.cli._output import open_output, report
from dynproto.cli._progress import working
from dynproto.tools._messages import serialize
from dynproto.tools._sizes import SizeNode, own_sizes, size_tree

_BAR_WIDTH = 20
_EIGHTHS = " ▏▎▍▌▋▊▉"
_LEAST_SHARE_SHOWN = 0.005


@click.command("sizes")
@click.argument("file", required=False)
@input_options
@full_option
@output_option
def command(file: str | None, full: bool, output: str | None, **options: Any) -> None:
    """Show which fields make a message large.

    A terminal gets a tree, in which a field includes what it holds. A pipe gets bytes and paths,
    separated by a tab, which add up to the message's size.

    \b
    Examples:
      dynproto sizes model.onnx
      dynproto sizes model.onnx | head -5
    """
    reading = Reading(**options)
    with open_input(file, reading) as source, open_output(output) as out:
        descriptor = source.require_type()
        payloads = (
            data if source.form == "binary" else serialize(message)
            for message, data in source.parsed(descriptor)
        )
        with working("Measuring", source.fraction_read if reading.delimited else None):
            root = size_tree(descriptor, payloads)
        if not out.is_terminal:
            out.write_text("".join(f"{size}\t{path}\n" for path, size in own_sizes(root).items()))
            return
        least = 0 if full else root.total * _LEAST_SHARE_SHOWN
        rows = [(descriptor.full_name, root.total), *flatten(_rows(root, "", least))]
        for label, size in rows:
            out.write_text(f"{_figures(size, root.total)}  {label}\n", _coloured)
        if any(label.endswith(" more") for label, _ in rows):
            report("note", "small fields are shown together; --full shows all")


def _rows(parent: SizeNode, pad: str, least: float) -> "Nested[tuple[str, int]]":
    children = sorted(parent.children.values(), key=attrgetter("total"), reverse=True)
    small = [child for child in children if child.total < least]
    if len(small) > 1:
        together = SizeNode(f"{len(small)} more", total=sum(child.total for child in small))
        children[-len(small) :] = [together]
    for child in children:
        branch, stem = ("└─ ", "   ") if child is children[-1] else ("├─ ", "│  ")
        yield f"{pad}{branch}{child.name}{'[*]' * child.is_repeated}", child.total
        if child.total >= least:
            yield _rows(child, pad + stem, least)


def _figures(size: int, total: int) -> str:
    share = size / total if total else 0
    whole, part = divmod(round(share * _BAR_WIDTH * 8), 8)
    bar = ("█" * whole + _EIGHTHS[part])[:_BAR_WIDTH]
    return f"{bar:{_BAR_WIDTH}} {share:6.1%} {size:>{len(f'{total:,}')},} B"


def _coloured(row: str) -> str:
    return click.style(row[:_BAR_WIDTH], fg="cyan") + row[_BAR_WIDTH:]
