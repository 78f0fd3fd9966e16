"""`dynproto decode`."""

from collections.abc import Iterator
from typing import Any

import click

from dynproto import Descriptor
from dynproto.cli._display import Display, highlight, output_form
from dynproto.cli._input import DamageError, Input, Reading, open_input
from dynproto.cli._options import full_option, input_options, output_option, to_option
from dynproto.cli._output import open_output, report
from dynproto.cli._progress import with_progress
from dynproto.cli._raw_display import render_raw
from dynproto.raw._salvage import salvage, sound_part
from dynproto.records._saved_forms import form_by_name
from dynproto.records._streams import heading


@click.command("decode")
@click.argument("file", required=False)
@input_options
@to_option
@click.option("--raw", is_flag=True, help="Show the bytes without a schema.")
@full_option
@output_option
def command(
    file: str | None, to: str | None, raw: bool, full: bool, output: str | None, **options: Any
) -> None:
    """Show a message as text or JSON.

    Without --type, the type is worked out from the bytes, and if none fits they are shown without
    a schema. Of a damaged file, what can be read is shown before the error. FILE may be gzipped,
    and - is stdin.

    \b
    Examples:
      dynproto decode model.onnx
      dynproto decode feed.bin --schema feed.proto --type Feed --to json
      echo 0a026869 | dynproto decode --from hex --raw
    """
    reading = Reading(**options)
    if raw and reading.form in ("json", "text"):
        raise click.UsageError(f"--raw reads binary, not {reading.form}.")
    if raw and reading.form is None and not _is_spelt(file):
        reading.form = "binary"
    with open_input(file, reading) as source, open_output(output) as out:
        descriptor = None if raw else source.find_type()
        if descriptor is None and not raw:
            report("note", f"no type fits {source.name}, so it is shown without a schema")
        display = Display(out, output_form(to, output), full=full, one_line=reading.delimited)
        if descriptor is None:
            texts = _untyped(source, display, reading)
        else:
            texts = _typed(source, descriptor, display, reading)
        has_headings = reading.delimited and display.form == "text"
        try:
            for number, text in enumerate(with_progress("Decoding", texts, source, out), 1):
                out.write_text(heading(number) + text if has_headings else text, highlight)
                if source.is_live:
                    out.stream.flush()
        finally:
            out.stream.flush()
            display.report_omissions()


def _is_spelt(file: str | None) -> bool:
    return form_by_name(file or "") in ("hex", "base64")


def _typed(
    source: Input, descriptor: Descriptor, display: Display, reading: Reading
) -> Iterator[str]:
    try:
        yield from map(display.message, source.messages(descriptor))
    except DamageError as damage:
        if damage.readable:
            yield display.message(salvage(descriptor, damage.readable, reading.max_depth))
        raise


def _untyped(source: Input, display: Display, reading: Reading) -> Iterator[str]:
    def render(data: bytes) -> str:
        return render_raw(data, display, reading.max_depth, one_line=reading.delimited)

    try:
        yield from map(render, source.sound_payloads())
    except DamageError as damage:
        if damage.readable:
            yield render(sound_part(damage.readable, reading.max_depth))
        raise
