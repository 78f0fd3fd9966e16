"""`dynproto get`."""

import itertools
import json
import os
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import click

from dynproto import Descriptor, DynamicMessage, tools
from dynproto._support.limits import LIST_START, LONG_LIST
from dynproto.cli._completion import complete_path
from dynproto.cli._display import Display, highlight, output_form, respelt
from dynproto.cli._input import ByType, message_files, open_input
from dynproto.cli._options import (
    full_option,
    output_option,
    path_errors,
    plain_nans_option,
    to_option,
)
from dynproto.cli._output import Output, audience_of, open_output, report, tab_separated
from dynproto.cli._progress import with_progress
from dynproto.cli._raw_display import NumberedDisplay, by_numbers, raw_option, read_records
from dynproto.cli._reading import Reading, input_options, unknown_option
from dynproto.tools import Match


@click.command("get")
@click.argument(
    "arguments", nargs=-1, required=True, metavar="PATH... [FILE]...", shell_complete=complete_path
)
@input_options
@raw_option
@to_option
@unknown_option
@plain_nans_option
@click.option("--with-path", is_flag=True, help="Print each value's own path before it.")
@click.option("--rows", is_flag=True, help="One line for each element, as with several paths.")
@click.option("--count", is_flag=True, help="Print only how many values there are.")
@full_option
@output_option
def command(
    arguments: tuple[str, ...],
    raw: bool,
    to: str | None,
    plain_nans: bool,
    with_path: bool,
    rows: bool,
    count: bool,
    full: bool,
    output: str | None,
    **options: Any,
) -> None:
    """Print the values at a path, one a line, or as JSON Lines or YAML documents.

    A path is fields joined by dots, with [3], [0:3] or [*] for elements, ["key"] for a map's
    values, [?size > 1] for a filter, ..name for any depth, and (package.name) for an extension or
    the content of an Any. With no schema, fields go by their numbers.

    Several paths give a line for each element that they share. FILE may be a folder, a glob or a
    URL, and several files are named before their values.

    \b
    Examples:
      dynproto get 'graph.node[*].op_type' model.onnx
      dynproto get 'graph.node[?op_type == "Conv"]' model.onnx --count
      dynproto get graph.node.name graph.node.input model.onnx --to json
      dynproto get ..doc_string --with-path *.onnx
    """
    texts, given = _paths_and_files(arguments)
    form = output_form(to, output, "tsv")
    reading = Reading(**options, audience=audience_of(output, is_for_programs=True))
    files = message_files(given, reading)
    with open_output(output, paged=True) as out:
        written = itertools.count()

        def put_json(text: str) -> None:
            out.write_text(respelt(text, form, is_first=not next(written)), highlight)

        for file in files:
            with open_input(file, reading, is_binary=raw) as source, path_errors():
                descriptor, (parsed,), is_numbered = read_records([source], reading, texts, raw=raw)
                paths = [
                    ByType(
                        partial(_path, text),
                        descriptor,
                        is_mixed=source.has_own_types or (is_numbered and source.is_stream),
                    )
                    for text in texts
                ]
                display = (NumberedDisplay if is_numbered else Display)(
                    out,
                    "text" if form == "text" else "json",
                    full=full,
                    one_line=True,
                    unknown=reading.unknown,
                    plain_nans=plain_nans,
                )
                lines = _Lines(out, display, source.name if len(files) > 1 else None, put_json)
                messages = with_progress("Reading", (each for each, _ in parsed), source, out)
                if count:
                    lines.counts(messages, dict(zip(texts, paths, strict=True)))
                for number, message in enumerate(messages):
                    own = {text: path.of(message) for text, path in zip(texts, paths, strict=True)}
                    start = (f"[{number}]" if source.is_stream else "") if with_path else None
                    if rows or len(paths) > 1:
                        lines.rows(message, own, start)
                    elif path := own[texts[0]]:
                        lines.values(message, path, start, is_in_stream=source.is_stream)
                    if source.is_live:
                        out.stream.flush()
                for each in paths:
                    each.finish()
            display.report_omissions()
            if lines.is_empty:
                where = f" in {source.name}" if len(files) > 1 else ""
                report("note", f"nothing is set at {', '.join(texts)}{where}")


def _path(text: str, descriptor: Descriptor) -> tools.Path:
    return tools.Path(descriptor, text)


def _find(path: tools.Path, message: DynamicMessage) -> Iterator[Match]:
    """`..*` finds each list and then its elements, which are all that is printed of a list."""
    last = path.steps[-1] if path.steps else None
    has_both = last is not None and last.descends and last[:2] == ("*", None) and not last.among
    return (each for each in path.find(message) if not (has_both and each.is_container))


def _paths_and_files(arguments: tuple[str, ...]) -> tuple[Sequence[str], Sequence[str]]:
    """The paths end at the first file that exists, or else before the last argument."""
    are_files = [each == "-" or os.path.exists(each) for each in arguments]
    if len(arguments) == 1:
        return arguments, []
    if are_files == [True, False] and os.path.isfile(arguments[0]):
        return arguments[1:], arguments[:1]
    first_file = [*are_files[:-1], True].index(True, 1)
    return arguments[:first_file], arguments[first_file:]


class _Lines:
    """Writes one file's results. A `start` that is not None asks for paths, and begins them."""

    def __init__(
        self, out: Output, display: Display, file: str | None, put_json: Callable[[str], None]
    ) -> None:
        self._out, self._display, self._put_json = out, display, put_json
        self._labels = {} if file is None else {"file": file}
        self._is_json = display.form == "json"
        self.is_empty = True

    def counts(
        self, messages: Iterator[DynamicMessage], paths: dict[str, ByType[tools.Path]]
    ) -> None:
        totals = dict.fromkeys(paths, 0)
        for message in messages:
            for text, each in paths.items():
                found = _find(path, message) if (path := each.of(message)) else ()
                totals[text] += sum(len(one.value) if one.is_container else 1 for one in found)
        for each in paths.values():
            each.finish()
        for text, total in totals.items():
            self._write(str(total), text if len(paths) > 1 else None, "count")

    def rows(
        self, message: DynamicMessage, paths: dict[str, tools.Path | None], start: str | None
    ) -> None:
        """A path that the message's type lacks gives an empty cell."""
        fitting = [path for path in paths.values() if path]
        for element, cells in tools.rows(message, fitting) if fitting else ():
            found = iter(cells.items())
            if len(fitting) < len(paths):
                cells = dict(next(found) if path else (text, None) for text, path in paths.items())
            own_path = self._own_path(start, element)
            if self._is_json:
                self._write(
                    _json_object({name: self._json(cell) for name, cell in cells.items()}), own_path
                )
            else:
                self._write([*map(self._cell, cells.values())], own_path)

    def values(
        self, message: DynamicMessage, path: tools.Path, start: str | None, *, is_in_stream: bool
    ) -> None:
        is_labelled = start is not None or bool(self._labels)
        # A lone message has no braces, so that `encode` can read it.
        may_be_many = is_in_stream or not all(step.is_definite for step in path.steps)
        for found in _find(path, message):
            field, each = found.field, found.each()
            if found.is_container and field and field.map_key and field.map_value and start is None:
                for entry in each:
                    text = self._display.entry(
                        entry.key, field.map_key, entry.value, field.map_value
                    )
                    if self._labels or self._is_json:
                        self._write(text[:-1], None)
                    else:
                        self._out.write_text(text)
                        self.is_empty = False
                continue
            is_long = (
                self._display.shortens
                and len(each) > LONG_LIST
                and not (field and field.message_type)
            )
            for one in each[:LIST_START] if is_long else each:
                if is_labelled:
                    self._write(
                        self._json(one) if self._is_json else self._cell(one),
                        self._own_path(start, one),
                    )
                else:
                    self._write_bare(one, is_one_of_many=may_be_many or found.is_container)
            if is_long:
                self._display.was_shortened = True
                self._out.write_text(f"# ... {len(each) - LIST_START} more\n", highlight)

    def _own_path(self, start: str | None, match: Match) -> str | None:
        if start is None:
            return None
        path = ".".join(filter(None, (start, match.path)))
        return by_numbers(path) if isinstance(self._display, NumberedDisplay) else path

    def _write_bare(self, match: Match, *, is_one_of_many: bool) -> None:
        is_message = isinstance(match.value, DynamicMessage)
        text = self._display.value(match.value, match.field)
        if is_message and is_one_of_many and not self._is_json:
            indented = "".join(f"  {line}\n" for line in text.split("\n")[:-1])
            text = f"{{\n{indented}}}\n"
        elif is_one_of_many and not (self._is_json or self._out.is_terminal):
            text = tab_separated([text[:-1]]) + "\n" if isinstance(match.value, str) else text
        if self._is_json:
            self._put_json(text)
        else:
            self._out.write_text(text, highlight if is_message else None)
        self.is_empty = False

    def _write(self, text: str | list[str], path: str | None, name: str = "value") -> None:
        labels = self._labels if path is None else self._labels | {"path": path}
        if labels and self._is_json:
            quoted = {key: json.dumps(label, ensure_ascii=False) for key, label in labels.items()}
            text = _json_object(quoted | {name: str(text)})
        if self._is_json:
            self._put_json(f"{text}\n")
        else:
            cells = [*labels.values(), *([text] if isinstance(text, str) else text)]
            # A terminal would be shown a tab as an escape.
            line = "  ".join(cells) if self._out.is_terminal else tab_separated(cells)
            self._out.write_text(f"{line}\n")
        self.is_empty = False

    def _cell(self, cell: Match | list[Match] | None) -> str:
        """Spell values on one line. A lone string is bare, unless a terminal could not show it."""
        is_string = isinstance(cell, Match) and isinstance(cell.value, str)
        if (
            isinstance(cell, Match)
            and is_string
            and (not self._out.is_terminal or cell.value.isprintable())
        ):
            return str(cell.value)
        return "" if cell is None else self._literal(cell)

    def _literal(self, cell: Match | list[Match]) -> str:
        if isinstance(cell, list):
            return f"[{', '.join(map(self._literal, cell))}]"
        if not cell.is_container:
            return self._display.literal(cell.value, cell.field)
        if not (cell.field and cell.field.map_key):
            return self._literal(cell.each())
        keyed = (
            f"{self._display.literal(each.key, cell.field.map_key)}: {self._literal(each)}"
            for each in cell.each()
        )
        return f"{{{', '.join(keyed)}}}"

    def _json(self, cell: Match | list[Match] | None) -> str:
        if cell is None:
            return "null"
        if isinstance(cell, list):
            return f"[{', '.join(map(self._json, cell))}]"
        if not cell.is_container:
            return self._display.value(cell.value, cell.field)[:-1]
        if not (cell.field and cell.field.map_key):
            return self._json(cell.each())
        keys = (
            each.key if isinstance(each.key, str) else self._display.literal(each.key, None)
            for each in cell.each()
        )
        return _json_object(dict(zip(keys, map(self._json, cell.each()), strict=True)))


def _json_object(members: dict[str, str]) -> str:
    """Join values that are JSON already."""
    pairs = (f"{json.dumps(name, ensure_ascii=False)}: {text}" for name, text in members.items())
    return f"{{{', '.join(pairs)}}}"
