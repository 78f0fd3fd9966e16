"""`dynproto encode`."""

from base64 import b64encode
from typing import Any

import click

from dynproto import DynamicMessage, EncodeError, wire
from dynproto._support.limits import DEPTH_CEILING
from dynproto.cli._input import Reading, open_input
from dynproto.cli._options import input_options, output_option
from dynproto.cli._output import open_output
from dynproto.cli._progress import with_progress


@click.command("encode")
@click.argument("file", required=False)
@input_options
@click.option(
    "--to",
    type=click.Choice(["binary", "hex", "base64"]),
    default="binary",
    show_default=True,
    help="How to write the bytes.",
)
@click.option("--partial", is_flag=True, help="Allow required fields to be missing.")
@output_option
def command(file: str | None, to: str, partial: bool, output: str | None, **options: Any) -> None:
    """Turn text or JSON into binary.

    \b
    Examples:
      dynproto encode model.txtpb --type onnx.ModelProto -o model.onnx
      echo '{"name": "relu"}' | dynproto encode --type onnx.NodeProto --to hex
      dynproto encode events.jsonl --schema event.proto --delimited -o events.bin
    """
    reading = Reading(**options)
    with open_input(file, reading, is_written=True) as source, open_output(output) as out:
        if out.is_terminal and to == "binary":
            raise click.UsageError("The output is binary; give -o or --to hex, or redirect it.")
        messages = source.messages(source.require_type())
        encoded = (_encode(each, partial=partial, delimited=reading.delimited) for each in messages)
        pieces = with_progress("Encoding", encoded, source, out)
        if to != "binary":
            data = b"".join(pieces)
            out.write_text((data.hex() if to == "hex" else b64encode(data).decode()) + "\n")
            return
        for data in pieces:
            out.write_bytes(data)
            if source.is_live:
                out.stream.flush()


def _encode(message: DynamicMessage, *, partial: bool, delimited: bool) -> bytes:
    serialize = message.SerializePartialToString if partial else message.SerializeToString
    try:
        data = serialize(max_recursion_depth=DEPTH_CEILING)
    except EncodeError as error:
        advice = "\nWith --partial it is written without them." if error.missing else ""
        raise click.ClickException(f"{error}{advice}") from None
    return wire.encode_varint(len(data)) + data if delimited else data
