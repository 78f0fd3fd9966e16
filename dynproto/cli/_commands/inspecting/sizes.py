"""`dynproto sizes`."""

import heapq
from collections.abc import Iterable, Iterator
from operator import attrgetter
from typing import Any

import click

from dynproto import DynamicMessage, tools
from dynproto._support.recursion import Nested, flatten
from dynproto.cli._display import Display, bar
from dynproto.cli._input import Input, open_input
from dynproto.cli._options import full_option, output_option
from dynproto.cli._output import Output, audience_of, check_name, open_output, report, tab_separated
from dynproto.cli._progress import working
from dynproto.cli._raw_display import by_numbers, raw_option, read_records
from dynproto.cli._reading import Reading, input_options
from dynproto.records import Record
from dynproto.tools import Element, SizeNode

_BAR_WIDTH = 20
_LEAST_SHARE_SHOWN = 0.005
_ELEMENTS_SHOWN = 5


@click.command("sizes")
@click.argument("file", required=False)
@input_options
@raw_option
@click.option(
    "--largest",
    type=click.IntRange(min=1),
    metavar="COUNT",
    help="List only the largest elements, with their names.",
)
@full_option
@output_option
def command(
    file: str | None, raw: bool, largest: int | None, full: bool, output: str | None, **options: Any
) -> None:
    """Show which fields make a message large.

    A terminal gets a tree, in which a field includes what it holds, and the largest elements of
    lists and maps. A pipe gets bytes and paths, separated by a tab, which add up to the message's
    size.

    \b
    Examples:
      dynproto sizes model.onnx
      dynproto sizes model.onnx | head -5
      dynproto sizes model.onnx --largest 20
    """
    check_name(output, "tsv")
    reading = Reading(**options, audience=audience_of(output, is_for_programs=False))
    with open_input(file, reading, is_binary=raw) as source, open_output(output) as out:
        descriptor, (parsed,), is_numbered = read_records([source], reading, raw=raw)
        spelt = by_numbers if is_numbered else str
        wanted = largest or (_ELEMENTS_SHOWN if out.is_terminal else 0)
        elements: list[Element] = []
        with working("Measuring", source.fraction_read if source.is_stream else None):
            root = tools.size_tree(descriptor, _binary(parsed, source, elements, wanted))
        elements = [each._replace(path=spelt(each.path)) for each in elements]
        if out.is_terminal:
            if not largest:
                _show_tree(root, out, 0 if full else root.total * _LEAST_SHARE_SHOWN, is_numbered)
                elements = [
                    each for each in elements if each.size >= root.total * _LEAST_SHARE_SHOWN
                ]
                out.write_text("\nLargest elements:\n" if elements else "")
            for path, size, label in elements:
                named = f"  {Display(out, 'text', full=True).literal(label, None)}" if label else ""
                out.write_text(f"{_figures(size, root.total)}  {path}{named}\n", _coloured)
        elif largest:
            out.write_text(
                "".join(
                    tab_separated([str(size), path, label]) + "\n" for path, size, label in elements
                )
            )
        else:
            out.write_text(
                "".join(f"{size}\t{spelt(path)}\n" for path, size in root.own_sizes().items())
            )


def _binary(
    parsed: Iterable[tuple[DynamicMessage, Record]],
    source: Input,
    elements: list[Element],
    wanted: int,
) -> Iterator[Record]:
    """Yield each message as binary, and keep the largest elements of them all in `elements`."""
    for number, (message, read) in enumerate(parsed):
        record = source.binary(message, read)
        data = record.data
        if wanted and (len(elements) < wanted or len(data) > elements[-1].size):
            found = (
                [Element(f"[{number}]", len(data), "")]
                if source.is_stream
                else tools.largest(message, wanted)
            )
            elements[:] = heapq.nlargest(wanted, [*elements, *found], key=attrgetter("size"))
        yield record


def _show_tree(root: SizeNode, out: Output, least: float, is_numbered: bool) -> None:
    rows = [(root.name, root.total), *flatten(_rows(root, "", least))]
    for label, size in rows:
        out.write_text(
            f"{_figures(size, root.total)}  {by_numbers(label) if is_numbered else label}\n",
            _coloured,
        )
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
    return f"{bar(share, _BAR_WIDTH)} {share:6.1%} {size:>{len(f'{total:,}')},} B"


def _coloured(row: str) -> str:
    return click.style(row[:_BAR_WIDTH], fg="cyan") + row[_BAR_WIDTH:]
