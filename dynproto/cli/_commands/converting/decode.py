"""`dynproto decode`."""

from collections.abc import Iterator
from typing import Any

import click

from dynproto import Descriptor, DynamicMessage, GetMessageClass, records, tools
from dynproto._support.compressions import compression_by_name
from dynproto.cli import _tables
from dynproto.cli._completion import complete_path
from dynproto.cli._display import Display, highlight, output_form
from dynproto.cli._input import ByType, DamageError, Input, open_input
from dynproto.cli._options import full_option, output_option, path_errors
from dynproto.cli._output import Audience, Output, audience_of, check_name, open_output, report
from dynproto.cli._progress import with_progress, working
from dynproto.cli._reading import Reading, input_options
from dynproto.records import Record


@click.command("decode")
@click.argument("file", required=False, type=click.Path(readable=False))
@input_options
@click.option(
    "--to",
    type=click.Choice(["text", "json", *_tables.FORMS]),
    help="The output format. Default: text, or what the extension after -o says.",
)
@_tables.table_options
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
    file: str | None,
    to: str | None,
    raw: bool,
    where: str | None,
    depth: int | None,
    full: bool,
    no_pager: bool,
    output: str | None,
    **options: Any,
) -> None:
    """Show a message, or a stream of them, as text or JSON, or make a table of them.

    Without --type, the type is worked out from the bytes, and if none fits they are shown without
    a schema. Of a damaged file, what can be read is shown before the error. FILE may be
    compressed, and - is stdin.

    \b
    Examples:
      dynproto decode model.onnx --depth 2
      dynproto decode feed.bin --schema feed.proto --type Feed --to json
      dynproto decode events.bin --schema event.proto --framing grpc --where 'size > 3'
      dynproto decode model.onnx --rows graph.node --columns name,op_type -o nodes.parquet
      echo 0a026869 | dynproto decode --from hex --raw
    """
    shape = _tables.take_options(options)
    to = to or _tables.form_by_name(output)
    form = to if to in _tables.FORMS else output_form(to, output)
    audience = audience_of(output, is_for_programs=form == "json")
    reading = Reading(**options, audience=Audience.KEEPER if to in _tables.FORMS else audience)
    if raw and {reading.form, reading.framing} & {"json", "text"}:
        raise click.UsageError("--raw reads binary, not JSON or text.")
    if raw and where is not None:
        raise click.UsageError("--where needs a type, so it does not go with --raw.")
    if to in _tables.FORMS:
        if raw or depth is not None:
            raise click.UsageError(f"--raw and --depth do not go with --to {to}.")
        _make_table(file, reading, to, output, where, **shape)
        return
    if shape:
        name = next(iter(shape)).replace("_", "-")
        raise click.UsageError(f"--{name} is for --to parquet or arrow.")
    with open_input(file, reading, is_binary=raw) as source:
        descriptor = None if raw else _type_of(source, reading, is_needed=where is not None)
        is_typed = not raw and (descriptor is not None or source.has_own_types)
        is_paged = not (no_pager or (source.is_live and source.is_stream))
        with open_output(output, paged=is_paged) as out:
            display = Display(out, form, full=full, one_line=source.is_stream, depth=depth)
            shower = _Shower(source, out, display, reading.max_depth)
            try:
                if is_typed:
                    shower.show_typed(descriptor, where)
                else:
                    shower.show_untyped()
            finally:
                out.stream.flush()
                display.report_omissions()


def _make_table(
    file: str | None,
    reading: Reading,
    form: str,
    output: str | None,
    where: str | None,
    **shape: Any,
) -> None:
    check_name(output, form)
    if compression_by_name(output or ""):
        raise click.UsageError(f"Programs do not open a compressed table; rename {output}.")
    with open_input(file, reading) as source, open_output(output) as out:
        if out.is_terminal:
            raise click.UsageError("A table is binary; give -o, or redirect it.")
        descriptor = source.require_type()
        batches = source.batches(descriptor)
        if where is not None or source.has_own_types:
            picker = _Picker(where, descriptor, is_mixed=source.has_own_types)
            batches = records.Batch.gather(_picked(source, descriptor, picker))
        with path_errors():
            depth = reading.max_depth
            table = _tables.table_of(descriptor, batches, max_recursion_depth=depth, **shape)
        form = "arrows" if form == "arrow" and (output or "").endswith(".arrows") else form
        type_name = None if "rows" in shape else descriptor.full_name
        try:
            with working("Converting", source.fraction_read):
                count = _tables.write_table(table, out.stream, form, type_name)
        except records.RecordError as error:
            raise source.explained(error, descriptor) from None
    report("note", f"wrote {count:,} row{'s' * (count != 1)}")


def _picked(source: Input, descriptor: Descriptor, picker: "_Picker") -> Iterator[Record]:
    for message, record in source.of_one_type(descriptor):
        if picker.picks(message):
            yield source.binary(message, record)
    picker.finish()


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

    def __init__(self, source: Input, out: Output, display: Display, max_depth: int) -> None:
        self._source, self._out, self._display, self._max_depth = source, out, display, max_depth

    def show_typed(self, descriptor: Descriptor | None, where: str | None) -> None:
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

    def show_untyped(self) -> None:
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
        if source.is_stream and display.form == "text":
            heading = records.heading(record.number)
            if record.descriptor is not None:
                topic = f" on {record.topic!r}" * bool(record.topic)
                heading += f"# {record.descriptor.full_name}{topic}\n"
            out.write_text(heading, highlight)
        if message is not None:
            display.write(message, record.data if source.form == "binary" else None)
        else:
            from dynproto.cli._raw_display import render_raw  # noqa: PLC0415 - slow to import

            text = render_raw(record.data, display, self._max_depth, one_line=source.is_stream)
            out.write_text(display.fitted_raw(text), highlight)
        if source.is_live:
            out.stream.flush()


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
