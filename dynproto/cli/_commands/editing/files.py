"""The editing of a file, which `set` and `delete` share."""

from collections.abc import Callable
from contextlib import ExitStack, suppress
from typing import Any, Literal, TypeVar

import click

from dynproto import DynamicMessage, EncodeError, records, tools
from dynproto._support.compressions import compression_by_name
from dynproto._support.files import is_url
from dynproto.cli._input import ByType, Input, open_input
from dynproto.cli._options import output_option, path_errors
from dynproto.cli._output import open_output, report
from dynproto.cli._raw_display import raw_option, read_records
from dynproto.cli._reading import Reading, input_options

_Command = TypeVar("_Command", bound=Callable[..., Any])
_Verb = Literal["set", "appended", "deleted"]

_in_place_option = click.option("-i", "--in-place", is_flag=True, help="Replace FILE itself.")
_partial_option = click.option(
    "--partial", is_flag=True, help="Allow an edit that leaves a required field unset."
)


class _UnchangedError(Exception):
    """Leaves a file alone, with its time and its compressed bytes."""


def editing_options(command: _Command) -> _Command:
    """Add FILE and the options that `edit_file` takes."""
    for option in (_partial_option, _in_place_option, output_option, raw_option, input_options):
        command = option(command)
    return click.argument("file", required=False)(command)


def edit_file(
    path: str,
    edit: Callable[[DynamicMessage, tools.Path], int],
    verb: _Verb,
    *,
    file: str | None,
    output: str | None,
    in_place: bool,
    partial: bool,
    raw: bool,
    **options: Any,
) -> None:
    if in_place and (output is not None or file in (None, "-")):
        raise click.UsageError("--in-place takes a FILE, and no -o.")
    if in_place and is_url(str(file)):
        raise click.UsageError("--in-place is not for a URL; give it after -o as well.")
    reading, total, has_changed = Reading(**options), 0, False
    # The input is closed before the output takes its place, since Windows replaces no open file.
    with (
        suppress(_UnchangedError),
        ExitStack() as writing,
        open_input(file, reading, is_binary=raw, is_edited=True) as source,
        path_errors(),
    ):
        descriptor, (parsed,), is_numbered = read_records([source], reading, [path], raw=raw)
        is_mixed = source.has_own_types or (is_numbered and source.is_stream)
        paths = ByType(lambda each: tools.Path(each, path), descriptor, is_mixed=is_mixed)
        with _splicer(source, source.name if in_place else output, writing) as splicer:
            for message, record in parsed:
                if (at := paths.of(message)) and (count := _edit(edit, message, at, partial)):
                    total += count
                    data = _rewritten(source, reading, message, record, verb, at)
                    if data is not record.data:
                        splicer.replace(record, data)
                        has_changed = True
                        continue
                # A pipe gets nothing until something matches, so that this failure sends nothing.
                if total or in_place or output not in (None, "-"):
                    splicer.keep(record)
            paths.finish()
            if not total:
                raise click.ClickException(f"{path} matches nothing in {source.name}")
            if in_place and not has_changed:
                raise _UnchangedError
    report("note", f"{verb} {total:,} value{'s' * (total > 1)}")


def _splicer(source: Input, path: str | None, writing: ExitStack) -> records.Splicer:
    stored, compression = source.format, source.format.compression
    if stored.framing == "mcap":
        raise click.ClickException(f"{source.name}: MCAP is only read, not written back")
    if path != source.name:
        source.check_output_name(path)
        compression = compression_by_name(path or "") or compression
    out = writing.enter_context(open_output(path, as_is=True))
    is_text = stored.form != "binary" or stored.spelling or stored.framing in ("hex", "base64")
    if out.is_terminal and (compression or not is_text):
        raise click.UsageError("The output is binary; give -o, or redirect it.")
    return records.Splicer(source.reader, out, compression=compression)


def _edit(
    edit: Callable[[DynamicMessage, tools.Path], int],
    message: DynamicMessage,
    at: tools.Path,
    is_partial: bool,
) -> int:
    was_complete = not is_partial and message.IsInitialized()
    count = edit(message, at)
    if count and was_complete and (missing := message.FindInitializationErrors()):
        raise click.ClickException(
            f"that leaves the required field {missing[0]} unset; --partial allows it"
        )
    return count


def _rewritten(
    source: Input,
    reading: Reading,
    message: DynamicMessage,
    record: records.Record,
    verb: _Verb,
    at: tools.Path,
) -> bytes:
    form: Any = source.form
    try:
        return tools.rewrite(
            record.data,
            message,
            form=form,
            write_zeros=verb == "set" and not at.may_end_in_message,
            deleted=at if verb == "deleted" else None,
            ignore_unknown=reading.ignore_unknown,
            max_recursion_depth=reading.max_depth,
        )
    except EncodeError as error:
        place = f"{source.name}: message {record.number}" if record.number else source.name
        raise click.ClickException(f"{place}: {error}") from None
