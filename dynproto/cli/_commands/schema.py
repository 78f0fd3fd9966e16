"""`dynproto schema`."""

from pathlib import Path

import click

from dynproto.cli._options import include_option, load_pool
from dynproto.cli._output import open_output, report
from dynproto.descriptor._fault import printable
from dynproto.schema._export import outputs

_FILES = {"proto": (outputs.proto_files, "//"), "python": (outputs.python_files, "#")}


@click.command(
    "schema", short_help="Show or export a schema, from source, code, programs or servers."
)
@click.argument("sources", nargs=-1, required=True, metavar="SOURCE...")
@click.option(
    "--to",
    "form",
    type=click.Choice(["list", "proto", "binpb", "python"]),
    default="list",
    show_default=True,
    help="Names of the types, .proto files, a FileDescriptorSet, or Python data modules.",
)
@click.option(
    "-o",
    "--output",
    metavar="PATH",
    help="A folder for proto and python, and a file for list and binpb. Default: stdout.",
)
@include_option
def command(sources: tuple[str, ...], form: str, output: str | None, includes: list[str]) -> None:
    """Show or export the schema in .proto files, descriptor sets, generated code, programs,
    folders or gRPC servers.

    \b
    Examples:
      dynproto schema ./server
      dynproto schema grpc://localhost:50051 --to proto -o protos
      dynproto schema protos --to binpb -o schema.binpb
    """
    if output == "":
        raise click.UsageError("The path after -o is empty.")
    pool = load_pool(sources, includes)
    if form in _FILES:
        export, comment = _FILES[form]
        _deliver(export(pool), comment, output)
        return
    with open_output(output) as out:
        if form == "list":
            out.write_text(outputs.listing(pool))
        elif out.is_terminal:
            raise click.UsageError("A descriptor set is binary; give -o or redirect the output.")
        else:
            out.write_bytes(outputs.descriptor_set(pool))


def _deliver(files: dict[str, str], comment: str, folder: str | None) -> None:
    if folder not in (None, "-"):
        outputs.write_below(Path(folder), files)
        report("note", f"wrote {len(files)} file{'s' * (len(files) != 1)} to {folder}")
        return
    if len(files) > 1:
        files = {
            name: f"{comment} File: {printable(name)}\n\n{text}" for name, text in files.items()
        }
    with open_output() as out:
        out.write_text("\n".join(files.values()))
