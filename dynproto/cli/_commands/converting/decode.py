"""`dynproto decode`."""

import json
from collections.abc import Iterator
from importlib import import_module
from typing import Any

import click

from dynproto import Descriptor, DynamicMessage, GetMessageClass, records, tools
from dynproto._support.compressions import compression_by_name, form_suffix
from dynproto.cli import _tables
from dynproto.cli._completion import complete_path
from dynproto.cli._display import Display, highlight, output_form
from dynproto.cli._input import ByType, DamageError, Input, open_input
from dynproto.cli._options import full_option, output_option, path_errors, plain_nans_option
from dynproto.cli._output import Audience, Output, audience_of, check_name, open_output, report
from dynproto.cli._progress import with_progress, working
from dynproto.cli._reading import Reading, input_options, unknown_option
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
    file: str | None,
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
    facts = [name.strip() for each in meta for name in each.split(",")]
    if unfit := [name for name in facts if name not in _tables.META]:
        raise click.UsageError(f"--meta takes {', '.join(_tables.META)}; got {unfit[0]!r}.")
    if raw and {reading.form, reading.framing} & {"json", "text"}:
        raise click.UsageError("--raw reads binary, not JSON or text.")
    if raw and where is not None:
        raise click.UsageError("--where needs a type, so it does not go with --raw.")
    if to in _tables.FORMS:
        if raw or depth is not None:
            raise click.UsageError(f"--raw and --depth do not go with --to {to}.")
        _make_table(file, reading, to, output, where, facts, shape)
        return
    if shape:
        name = next(iter(shape)).replace("_", "-")
        raise click.UsageError(f"--{name} is for --to parquet or arrow.")
    with open_input(file, reading, is_binary=raw) as source:
        descriptor = None if raw else _type_of(source, reading, is_needed=where is not None)
        is_typed = not raw and (descriptor is not None or source.has_own_types)
        is_paged = not (no_pager or (source.is_live and source.is_stream))
        with open_output(output, paged=is_paged) as out:
            display = Display(
                out,
                form,
                full=full,
                one_line=source.is_stream or form_suffix(output or "") in (".jsonl", ".ndjson"),
                depth=depth,
                unknown=reading.unknown,
                plain_nans=plain_nans,
            )
            shower = _Shower(source, out, display, reading.max_depth, facts)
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
    facts: list[str],
    shape: dict[str, Any],
) -> None:
    check_name(output, form)
    if compression_by_name(output or ""):
        raise click.UsageError(f"Programs do not open a compressed table; rename {output}.")
    with open_input(file, reading) as source, open_output(output) as out:
        if out.is_terminal:
            raise click.UsageError("A table is binary; give -o, or redirect it.")
        descriptor = source.require_type()
        arrow = import_module("dynproto.arrow")
        options = shape | {"unknown": reading.unknown, "max_recursion_depth": reading.max_depth}
        form = "arrows" if form == "arrow" and (output or "").endswith(".arrows") else form
        type_name = None if "rows" in shape else descriptor.full_name
        picked = _picked(
            source, descriptor, _Picker(where, descriptor, is_mixed=source.has_own_types)
        )
        try:
            with (
                working("Converting", source.fraction_read),
                path_errors(),
                _tables.arrow_errors(f"cannot write {form}"),
            ):
                if source.has_own_types or facts:
                    table = arrow.read_versions(picked, meta=facts, **options)
                else:
                    batches = (
                        source.batches(descriptor)
                        if where is None
                        else records.Batch.gather(picked)
                    )
                    table = arrow.read(GetMessageClass(descriptor), batches, **options)
                count = arrow.write_file(table, out.stream, form, type_name=type_name)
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

    def __init__(
        self, source: Input, out: Output, display: Display, max_depth: int, facts: list[str]
    ) -> None:
        self._facts = facts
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

        one_line = self._source.is_stream
        return self._display.fitted_raw(
            render_raw(record.data, self._display, self._max_depth, one_line=one_line)
        )

    def _with_facts(self, text: str, record: Record, message: DynamicMessage | None) -> str:
        if not self._facts:
            return text
        known = record._asdict() | {
            "type": None if message is None else message.DESCRIPTOR.full_name
        }
        facts = {name: json.dumps(known[name], ensure_ascii=False) for name in self._facts}
        if self._display.form == "text":
            return "".join(f"# {name}: {value}\n" for name, value in facts.items()) + text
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
