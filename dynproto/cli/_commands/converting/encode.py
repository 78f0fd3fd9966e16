"""`dynproto encode`."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import click

from dynproto import DynamicMessage, EncodeError, records, tools
from dynproto._support.limits import DEPTH_CEILING
from dynproto.cli import _tables
from dynproto.cli._input import Input, input_files, open_input
from dynproto.cli._options import output_option
from dynproto.cli._output import check_name, note_input, open_output, promised_form, report
from dynproto.cli._progress import with_progress
from dynproto.cli._reading import WRITTEN, Reading, input_options, unknown_option

_SPELLINGS = ("hex", "base64")
# These can only describe the input.
_WRITTEN_FRAMINGS: dict[str | None, str | None] = {
    **dict.fromkeys((*WRITTEN, "mcap"), "varint"),
    "single": None,
}


class _Target(NamedTuple):
    path: str | None
    form: str
    is_partial: bool


@click.command("encode")
@click.argument("file", required=False)
@input_options
@click.option(
    "--to",
    type=click.Choice(["binary", *_SPELLINGS]),
    help="How to write the bytes. Default: binary, or what the extension after -o says.",
)
@click.option("--partial", is_flag=True, help="Allow required fields to be missing.")
@unknown_option
@click.option(
    "--skip-errors", is_flag=True, help="Skip a table's rows that stand for bad messages."
)
@click.option(
    "--time-unit",
    type=click.Choice(["s", "ms", "us", "ns"]),
    default="ns",
    show_default=True,
    help="The unit of a table's plain integers, where they stand for a Duration.",
)
@output_option
def command(
    file: str | None,
    to: str | None,
    partial: bool,
    skip_errors: bool,
    time_unit: str,
    output: str | None,
    **options: Any,
) -> None:
    """Turn text, JSON, YAML, or a Parquet or Arrow file into binary.

    FILE may be a URL, or a folder or a glob of tables, such as Spark writes.

    For several messages, --framing or --delimited says how the binary marks each. The output is
    compressed if its name ends in .gz, .zst, .bz2 or .xz.

    \b
    Examples:
      dynproto encode model.txtpb --type onnx.ModelProto -o model.onnx
      echo '{"name": "relu"}' | dynproto encode --type onnx.NodeProto --to hex
      dynproto encode events.jsonl --schema event.proto --delimited -o events.bin
      dynproto encode events.parquet --schema event.proto --delimited -o events.bin
      dynproto encode examples.json --type Example --framing tfrecord -o train.tfrecord.gz
    """
    promised = promised_form(output)
    if promised == "tfrecord" and not (options["framing"] or options["delimited"]):
        options["framing"] = promised
    reading = Reading(**options)
    to = to or (str(promised) if promised in _SPELLINGS else "binary")
    check_name(output, to, *["tfrecord"] * (reading.framing == "tfrecord"))
    files = input_files([] if file is None else [file])
    if reading.form is None and (form := _tables.form_of_file(files[0])):
        with _open_table(file, files, form) as table:
            _encode_table(table, reading, _Target(output, to, partial), skip_errors, time_unit)
        return
    if len(files) > 1:
        raise click.UsageError(f"{file} stands for several files, and only tables are read so.")
    with open_input(files[0], reading, is_written=True) as source:
        if source.is_stream and reading.framing is None:
            raise click.ClickException(
                f"{source.name} holds several messages; give --delimited, or --framing and a name"
            )
        messages = source.messages(source.require_type())
        _write(messages, source, reading.framing, _Target(output, to, partial))


@contextmanager
def _open_table(
    argument: str | None, files: list[records.File | str | None], form: str
) -> Iterator[_tables.TableFile]:
    listed = [each for each in files if isinstance(each, records.File)]
    if listed and not os.path.isfile(str(argument)):
        for each in listed:
            if each.filesystem is None:
                note_input(each.path)
        yield _tables.TableFile(listed, str(argument), form)
        return
    with listed[0].open() if listed else open(0, "rb", closefd=False) as stream:
        note_input(stream.fileno())
        yield _tables.TableFile(stream, listed[0].name if listed else "stdin", form)


def _encode_table(
    table: _tables.TableFile, reading: Reading, target: _Target, skips_errors: bool, time_unit: str
) -> None:
    reading.type_name = reading.type_name or table.type_name
    descriptor = reading.named_type
    if descriptor is None and reading.schemas:
        descriptor = tools.outermost_type(reading.pool)
    if descriptor is None:
        raise click.UsageError(f"{table.name} is a table, so it needs --type.")
    if reading.framing is None:
        report("note", "each row is written after its length, as with --delimited")
    payloads = table.payloads(
        descriptor,
        unknown=reading.unknown,
        skips_errors=skips_errors,
        time_unit=time_unit,
        ignore_unknown=reading.ignore_unknown,
    )
    _write(payloads, table, reading.framing or "varint", target)


def _write(
    messages: Iterator[DynamicMessage | bytes],
    source: Input | _tables.TableFile,
    framing: str | None,
    target: _Target,
) -> None:
    stored = records.Format(
        framing=_WRITTEN_FRAMINGS.get(framing, framing),
        spelling=target.form if target.form in _SPELLINGS and framing not in _SPELLINGS else None,
    )
    is_live = isinstance(source, Input) and source.is_live
    with open_output(target.path) as out:
        if out.is_terminal and not stored.spelling and framing not in _SPELLINGS:
            raise click.UsageError("The output is binary; give -o or --to hex, or redirect it.")
        writer = records.Writer(
            out, stored, partial=target.is_partial, max_recursion_depth=DEPTH_CEILING
        )
        try:
            with writer:
                for message in with_progress("Encoding", messages, source, out):
                    writer.write(message)
                    if is_live:
                        out.stream.flush()
        except EncodeError as error:
            place = f"message {writer.count + 1}: " * bool(framing)
            advice = "\nWith --partial it is written without them." if error.missing else ""
            raise click.ClickException(f"{place}{error}{advice}") from None
