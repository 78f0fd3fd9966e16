"""`dynproto textconv`."""

import hashlib
from pathlib import Path
from typing import Any

import click

from dynproto import DynamicMessage, Error, GetMessageClass, records
from dynproto._support.compressions import form_suffix
from dynproto.cli._display import Display
from dynproto.cli._input import DamageError, Input, open_input
from dynproto.cli._output import Audience, Output, escape_controls, no_remarks, open_output
from dynproto.cli._raw_display import render_raw
from dynproto.cli._reading import Reading, input_options


# Git passes a name as it is, even if it starts with a dash.
@click.command("textconv", context_settings={"ignore_unknown_options": True})
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@input_options
def command(file: Path, **options: Any) -> None:
    """Show a file as text, for git diff.

    It is decode with no remarks, and with status 0 for any file: what cannot be read is told in a
    comment, with a digest by which a change there still shows. Only a fault of the options or the
    schema is an error.

    \b
    Examples:
      dynproto textconv model.onnx
      git config diff.protobuf.textconv 'dynproto textconv'
      echo '*.binpb diff=protobuf' >> .gitattributes
    """
    reading = Reading(**options, audience=Audience.PERSON)
    # Git gives each version another temporary name, which must not show as a difference.
    named = records.File("file" + form_suffix(str(file)), str(file), file.stat().st_size)
    with no_remarks(), open_output() as out:
        if reading.schemas or reading.type_name:
            _ = reading.pool, reading.named_type
        try:
            with open_input(named, reading) as source:
                _show(source, out, reading.max_depth)
        except (click.ClickException, Error) as error:
            with file.open("rb") as stream:
                digest = hashlib.file_digest(stream, "sha256").hexdigest()
            lines = [*escape_controls(str(error)).split("\n"), f"SHA-256 of the file: {digest}"]
            out.write_text("".join(f"# {line}\n" for line in lines))


def _show(source: Input, out: Output, max_depth: int) -> None:
    display = Display(out, "text", full=True, plain_nans=True)
    descriptor = source.find_type()

    def show(content: DynamicMessage | bytes) -> None:
        # Numbered headings would all change after a record that was added.
        out.write_text("# --- message ---\n" if source.is_stream else "")
        if isinstance(content, bytes):
            out.write_text(render_raw(content, display, max_depth, one_line=False))
        else:
            display.write(content)

    try:
        if descriptor is None and not source.has_own_types:
            for record in source.sound_records():
                show(record.data)
        else:
            for message, _ in source.typed_records(descriptor):
                show(message)
    except DamageError as damage:
        if damage.readable and descriptor is not None:
            parse = GetMessageClass(descriptor).FromString
            show(parse(damage.readable, max_recursion_depth=max_depth))
        elif damage.readable:
            show(damage.readable)
        raise
