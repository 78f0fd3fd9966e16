"""`dynproto encode`."""

from typing import Any

import click

from dynproto import EncodeError, records
from dynproto._support.limits import DEPTH_CEILING
from dynproto.cli._input import Input, open_input
from dynproto.cli._options import output_option
from dynproto.cli._output import open_output
from dynproto.cli._progress import with_progress
from dynproto.cli._reading import Reading, input_options

_SPELLINGS = ("hex", "base64")


@click.command("encode")
@click.argument("file", required=False)
@input_options
@click.option(
    "--to",
    type=click.Choice(["binary", *_SPELLINGS]),
    default="binary",
    show_default=True,
    help="How to write the bytes.",
)
@click.option("--partial", is_flag=True, help="Allow required fields to be missing.")
@output_option
def command(file: str | None, to: str, partial: bool, output: str | None, **options: Any) -> None:
    """Turn text or JSON into binary.

    For several messages, --framing or --delimited says how the binary marks each. The output is
    compressed if its name ends in .gz, .zst, .bz2 or .xz.

    \b
    Examples:
      dynproto encode model.txtpb --type onnx.ModelProto -o model.onnx
      echo '{"name": "relu"}' | dynproto encode --type onnx.NodeProto --to hex
      dynproto encode events.jsonl --schema event.proto --delimited -o events.bin
      dynproto encode examples.json --type Example --framing tfrecord -o train.tfrecord.gz
    """
    reading = Reading(**options)
    with open_input(file, reading, is_written=True) as source, open_output(output) as out:
        stored = _output_format(source, reading.framing, to, output)
        if out.is_terminal and not stored.spelling and stored.framing not in _SPELLINGS:
            raise click.UsageError("The output is binary; give -o or --to hex, or redirect it.")
        messages = with_progress("Encoding", source.messages(source.require_type()), source, out)
        writer = records.Writer(out, stored, partial=partial, max_recursion_depth=DEPTH_CEILING)
        try:
            with writer:
                for message in messages:
                    writer.write(message)
                    if source.is_live:
                        out.stream.flush()
        except EncodeError as error:
            place = f"message {writer.count + 1}: " * source.is_stream
            advice = "\nWith --partial it is written without them." if error.missing else ""
            raise click.ClickException(f"{place}{error}{advice}") from None


def _output_format(source: Input, framing: str | None, to: str, path: str | None) -> records.Format:
    if source.is_stream and framing is None:
        raise click.ClickException(
            f"{source.name} holds several messages; give --delimited, or --framing and a name"
        )
    if framing in ("json", "text", "mcap"):  # These can only describe the input.
        framing = "varint"
    return records.Format(
        framing=framing,
        spelling=to if to in _SPELLINGS and framing not in _SPELLINGS else None,
        compression=records.compression_by_name(path or ""),
    )
