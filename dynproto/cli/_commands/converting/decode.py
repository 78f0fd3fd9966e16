"""`dynproto decode`."""

import json
import os
from collections.abc import Iterator
from contextlib import ExitStack
from typing import Any

import click

from dynproto import Descriptor, DynamicMessage, GetMessageClass, records, tools
from dynproto._support.compressions import LINES_SUFFIXES, form_suffix
from dynproto.cli import _tables
from dynproto.cli._commands.converting.to_table import is_folder, make_table
from dynproto.cli._completion import complete_path
from dynproto.cli._display import Display, highlight, output_form, respelt
from dynproto.cli._input import ByType, DamageError, Input, message_files, open_input
from dynproto.cli._options import full_option, output_option, plain_nans_option
from dynproto.cli._output import Audience, Output, audience_of, escape_controls, open_output, report
from dynproto.cli._progress import with_progress
from dynproto.cli._reading import WRITTEN, Reading, input_options, unknown_option
from dynproto.records import Record


@click.command("decode")
@click.argument("files", metavar="[FILE]...", nargs=-1, type=click.Path(readable=False))
@input_options
@click.option(
    "--to",
    type=click.Choice(["text", "json", "yaml", *_tables.FORMS]),
    help="The output format. Default: text, or what the extension after -o says.",
)
@_tables.table_options
@unknown_option
@plain_nans_option
@click.option(
    "--meta",
    multiple=True,
    metavar="NAME,...",
    help=f"Add facts about each record: {', '.join(_tables.META)}.",
)
@click.option("--raw", is_flag=True, help="Show the bytes without a schema.")
@click.option(
    "--where",
    metavar="FILTER",
    shell_complete=complete_path,
    help="Show only the messages for which this holds, such as 'size > 3 && label == \"fig\"'.",
)
@click.option(
    "--depth",
    type=click.IntRange(min=1),
    metavar="LEVELS",
    help="Show only so many levels of fields.",
)
@full_option
@click.option("--no-pager", is_flag=True, help="On a terminal, do not page long output.")
@output_option
def command(
    files: tuple[str, ...],
    to: str | None,
    plain_nans: bool,
    meta: tuple[str, ...],
    raw: bool,
    where: str | None,
    depth: int | None,
    full: bool,
    no_pager: bool,
    output: str | None,
    **options: Any,
) -> None:
    """Show a message, or a stream of them, as text, JSON or YAML, or make a table of them.

    Without --type, the type is worked out from the bytes, and if none fits they are shown without
    a schema. Of a damaged file, what can be read is shown before the error. FILE may be
    compressed, a folder, a glob or a URL, and - is stdin. With a folder after -o, a table is
    written as a file for each part of the input.

    \b
    Examples:
      dynproto decode model.onnx --depth 2
      dynproto decode feed.bin --schema feed.proto --type Feed --to json
      dynproto decode events.bin --schema event.proto --framing grpc --where 'size > 3'
      dynproto decode model.onnx --rows graph.node --columns name,op_type -o nodes.parquet
      dynproto decode 'logs/date=*/*.zst' --schema event.proto --delimited -o events/
      echo 0a026869 | dynproto decode --from hex --raw
    """
    shape = _tables.take_options(options)
    to = to or ("parquet" if is_folder(output) else _tables.form_by_name(output))
    form = to if to in _tables.FORMS else output_form(to, output)
    audience = audience_of(output, is_for_programs=form != "text")
    reading = Reading(**options, audience=Audience.KEEPER if to in _tables.FORMS else audience)
    facts = [name.strip() for each in meta for name in each.split(",")]
    if unfit := [name for name in facts if name not in _tables.META]:
        raise click.UsageError(f"--meta takes {', '.join(_tables.META)}; got {unfit[0]!r}.")
    if raw and {reading.form, reading.framing} & {*WRITTEN}:
        raise click.UsageError("--raw reads binary, not JSON, YAML or text.")
    if raw and where is not None:
        raise click.UsageError("--where needs a type, so it does not go with --raw.")
    if to in _tables.FORMS:
        if raw or depth is not None:
            raise click.UsageError(f"--raw and --depth do not go with --to {to}.")
        # A single file that is named is the whole of the data, wherever it lies.
        has_partitions = len(files) != 1 or not os.path.isfile(files[0])
        shape |= {"where": where, "meta": facts, "partitions": has_partitions}
        make_table(message_files(files, reading), reading, to, output, shape)
        return
    if shape:
        name = next(iter(shape)).replace("_", "-")
        raise click.UsageError(f"--{name} is for --to parquet or arrow.")
    sources = message_files(files, reading)
    is_many = len(sources) > 1
    with ExitStack() as stack:
        shower = None
        for file in sources:
            with open_input(file, reading, is_binary=raw) as source:
                descriptor = None if raw else _type_of(source, reading, is_needed=where is not None)
                if shower is None:
                    is_paged = not (no_pager or (source.is_live and source.is_stream))
                    out = stack.enter_context(open_output(output, paged=is_paged))
                    has_lines = form_suffix(output or "") in LINES_SUFFIXES
                    display = Display(
                        out,
                        form,
                        full=full,
                        one_line=source.is_stream or is_many or has_lines,
                        depth=depth,
                        unknown=reading.unknown,
                        plain_nans=plain_nans,
                    )
                    stack.callback(display.report_omissions)
                    stack.callback(out.stream.flush)
                    shower = _Shower(out, display, reading.max_depth, facts, is_many=is_many)
                if not raw and (descriptor is not None or source.has_own_types):
                    shower.show_typed(source, descriptor, where)
                else:
                    shower.show_untyped(source)


def _type_of(source: Input, reading: Reading, *, is_needed: bool) -> Descriptor | None:
    if source.has_own_types:
        return reading.named_type if reading.schemas else None
    if is_needed or (reading.audience is Audience.KEEPER and not reading.guess):
        return source.require_type()
    descriptor = source.find_type()
    if descriptor is None:
        report("note", f"no type fits {source.name}, so it is shown without a schema")
    return descriptor


class _Shower:
    """Writes each message under its heading, and after damage what can be read of the last."""

    def __init__(
        self, out: Output, display: Display, max_depth: int, facts: list[str], *, is_many: bool
    ) -> None:
        self._facts, self._is_many, self._count = facts, is_many, 0
        self._out, self._display, self._max_depth = out, display, max_depth

    def show_typed(self, source: Input, descriptor: Descriptor | None, where: str | None) -> None:
        self._source = source
        found = self._source.typed_records(descriptor)
        picker = _Picker(where, descriptor, is_mixed=self._source.has_own_types)
        try:
            for message, record in with_progress("Decoding", found, self._source, self._out):
                if picker.picks(message):
                    self._show(record, message)
        except DamageError as damage:
            if damage.readable and descriptor is not None:
                parse = GetMessageClass(descriptor).FromString
                message = parse(damage.readable, max_recursion_depth=self._max_depth)
                if picker.picks(message):
                    self._show(Record(damage.readable, damage.number, 0), message)
            raise
        picker.finish()

    def show_untyped(self, source: Input) -> None:
        self._source = source
        found: Iterator[Record] = self._source.sound_records()
        try:
            for record in with_progress("Decoding", found, self._source, self._out):
                self._show(record, None)
        except DamageError as damage:
            if damage.readable:
                self._show(Record(damage.readable, damage.number, 0), None)
            raise

    def _show(self, record: Record, message: DynamicMessage | None) -> None:
        source, out, display = self._source, self._out, self._display
        self._count += 1
        if (source.is_stream or self._is_many) and display.form != "json":
            heading = records.heading(self._count if self._is_many else record.number, display.form)
            if message is not None and source.has_own_types:
                topic = f" on {record.topic!r}" if record.topic else ""
                heading += f"# {message.DESCRIPTOR.full_name}{topic}\n"
            out.write_text(heading, highlight)
        if message is not None and not self._facts:
            display.write(message)
        else:
            text = self._raw(record) if message is None else display.message(message)
            out.write_text(self._with_facts(text, record, message), highlight)
        if source.is_live:
            out.stream.flush()

    def _raw(self, record: Record) -> str:
        from dynproto.cli._raw_display import render_raw  # noqa: PLC0415 - slow to import

        one_line = self._source.is_stream or self._is_many
        text = render_raw(record.data, self._display, self._max_depth, one_line=one_line)
        return respelt(self._display.fitted_raw(text), self._display.form)

    def _with_facts(self, text: str, record: Record, message: DynamicMessage | None) -> str:
        if not self._facts:
            return text
        known = record._asdict() | {
            "file": self._source.name,
            "type": None if message is None else message.DESCRIPTOR.full_name,
        }
        facts = {name: json.dumps(known[name], ensure_ascii=False) for name in self._facts}
        if self._display.form != "json":
            return (
                "".join(f"# {name}: {escape_controls(value)}\n" for name, value in facts.items())
                + text
            )
        members = "".join(f'"{name}": {value}, ' for name, value in facts.items())
        return f'{{{members}"message": {text.rstrip()}}}\n'


class _Picker:
    """Applies --where. Among records of several types, one that it does not fit is not picked."""

    def __init__(self, text: str | None, first: Descriptor | None, *, is_mixed: bool) -> None:
        self._text, self._has_picked = text, False
        self._filters = (
            None
            if text is None
            else ByType(lambda each: tools.Filter(each, text), first, is_mixed=is_mixed)
        )

    def picks(self, message: DynamicMessage) -> bool:
        if self._filters is None:
            return True
        holds = self._filters.of(message)
        is_picked = holds is not None and holds(message)
        self._has_picked |= is_picked
        return is_picked

    def finish(self) -> None:
        if self._filters is not None:
            self._filters.finish()
            if not self._has_picked:
                report("note", f"no message has {self._text}")
