"""`dynproto infer`."""

import os
from typing import Any

import click

from dynproto import Descriptor, DynamicMessage, raw, schema, tools
from dynproto.cli._input import message_files, open_input
from dynproto.cli._options import output_option, path_errors
from dynproto.cli._output import check_name, open_output, report
from dynproto.cli._progress import working
from dynproto.cli._reading import Reading, input_options

_PATHS_NAMED = 3


@click.command("infer", short_help="Work out a schema from samples.")
@click.argument("files", nargs=-1, metavar="[FILE]...")
@input_options
@click.option("--name", default="Unknown", show_default=True, help="The name of the new type.")
@click.option(
    "--keep-order/--no-keep-order",
    default=True,
    help="Leave as bytes an inner message whose fields are out of order, so that writing it back "
    "changes nothing. That is the default.",
)
@output_option
def command(
    files: tuple[str, ...], name: str, keep_order: bool, output: str | None, **options: Any
) -> None:
    """Work out a schema from samples of one type, and write it as a .proto file.

    Each field's comment has its evidence and its other readings. Rename the fields there, and give
    the file to any command as --schema. More samples make a better guess.

    With --schema or --type, only the fields that the type lacks are inferred, and are added to its
    file. If that changes several files, -o must name a folder.

    \b
    Examples:
      dynproto infer captures/*.bin -o guess.proto
      dynproto infer events.log --delimited --name acme.Event
      dynproto infer new.bin --schema old.proto --type Feed -o newer.proto
    """
    check_name(output, "proto")
    reading = Reading(**options)
    known: Descriptor | None = None
    samples: list[bytes] = []
    for file in message_files(files, reading):
        with open_input(file, reading, is_binary=True) as source:
            if (
                reading.schemas
                or reading.type_name
                or (source.has_own_types and source.find_type())
            ):
                known = known or source.require_type()
                samples += (record.data for _, record in source.of_one_type(known))
            else:
                samples += (record.data for record in source.sound_records())
    with working("Inferring the schema"), path_errors():
        inferred = raw.infer(samples, name, known=known, keep_order=keep_order)
    _write(inferred.DESCRIPTOR, known, output)
    _report_unknown(inferred, samples)


def _write(descriptor: Descriptor, known: Descriptor | None, output: str | None) -> None:
    pool, changed = descriptor.file.pool, [descriptor.file]
    if known is not None:
        before = {file.name: file.serialized_pb for file in known.file.pool.files}
        changed = [
            file
            for file in pool.files
            if before.get(file.name, file.serialized_pb) != file.serialized_pb
        ]
        if not changed:
            report("note", f"{known.full_name} already has every field of the samples")
    if output is not None and (os.path.isdir(output) or output.endswith(os.sep)):
        schema.export(pool, "proto", output)
        return
    if len(changed) > 1:
        names = ", ".join(file.name for file in changed)
        raise click.ClickException(f"fields were added to {names}; give a folder, as in -o newer/")
    (file,) = changed or [descriptor.file]
    if file is not descriptor.file:
        report("note", f"this is a new {file.name}; the other files need no change")
    with open_output(output, paged=True) as out:
        out.write_text(schema.to_source(file))


def _report_unknown(inferred: type[DynamicMessage], samples: list[bytes]) -> None:
    losses = tools.Losses()
    for sample in samples:
        losses.add(inferred.FromString(sample), "")
    if paths := [path for path, _ in losses.unknown.most_common(_PATHS_NAMED)]:
        reason = "no declaration fits all their records, as when the samples are of several types"
        report("warning", f"some fields stay unknown ({', '.join(paths)}): {reason}")
