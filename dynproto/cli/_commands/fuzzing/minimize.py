"""`dynproto minimize`."""

from typing import Any

import click

from dynproto import GetMessageClass, fuzz
from dynproto.cli._commands.fuzzing.targets import (
    explaining,
    own_descriptor,
    split_options,
    target_options,
)
from dynproto.cli._input import open_input
from dynproto.cli._options import output_option
from dynproto.cli._output import escape_controls, report
from dynproto.cli._reading import Reading, input_options


@click.command("minimize", short_help="Shrink an input that makes a program fail.")
@click.argument("file")
@output_option
@input_options
@target_options
@explaining()
def command(file: str, output: str | None, **values: Any) -> None:
    """Shrink FILE by its structure, for as long as the target fails for the same cause.

    The target is given as for `dynproto fuzz`, except that any exit status but 0 is a failure. The
    result is written in the form that FILE has.

    \b
    Examples:
      dynproto minimize model.onnx -o small.onnx -- ./convert {}
      dynproto minimize crash.binpb --class onnx:ModelProto --function checks:check -o small.binpb
    """
    options = split_options(values)
    options.failing_statuses = options.failing_statuses or tuple(range(1, 256))
    reading = Reading(**values)
    target = options.target(lambda: reading.pool if reading.schemas else None)
    message_class = options.message_class(target)
    if message_class is not None:
        reading.named_type = own_descriptor(message_class)
    with open_input(file, reading) as source:
        descriptor = source.require_type()
        parse = (message_class or GetMessageClass(descriptor)).FromString
        with source.rewriting(output) as write:
            for message in source.messages(descriptor):
                data = message.SerializePartialToString()
                finding = fuzz.replay(parse(data), target, shrink=True, **options.keywords())
                if finding is not None:
                    smaller = finding.message.SerializePartialToString()
                    write(GetMessageClass(descriptor).FromString(smaller))
                    cause = escape_controls(finding.cause)
                    report("note", f"{len(data):,} bytes became {len(smaller):,}: {cause}")
                    return
            raise click.ClickException(f"the target does not fail on {file}")
