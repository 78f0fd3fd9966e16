"""`dynproto schema`."""

import json
import os
import sys
from typing import Any

import click

import dynproto
from dynproto._support.compressions import form_suffix
from dynproto.cli._display import highlight, output_form, respelt
from dynproto.cli._options import find_type, include_option, load_pool, server_options, type_option
from dynproto.cli._output import Audience, audience_of, check_name, open_output, report
from dynproto.schema import describe, export, to_descriptor_set, to_json_schema

_COMMENT_MARKS = {"proto": "//", "python": "#"}
_FORMS_BY_SUFFIX = {
    **dict.fromkeys((".binpb", ".pb", ".bin", ".desc", ".protoset"), "binpb"),
    ".json": "jsonschema",
    ".proto": "proto",
    ".py": "python",
}


@click.command(
    "schema", short_help="Show or export a schema, from source, code, programs or servers."
)
@click.argument("sources", nargs=-1, required=True, metavar="SOURCE...")
@click.option(
    "--to",
    "form",
    type=click.Choice(["list", "proto", "binpb", "python", "typed", "jsonschema"]),
    help="Names of the types, .proto files, a FileDescriptorSet, Python data modules, a Python "
    "package with type stubs, or a type's JSON Schema. Default: list, or what the extension after "
    "-o says.",
)
@click.option(
    "-o",
    "--output",
    metavar="PATH",
    help="A folder for proto, python and typed, and otherwise a file. Default: stdout.",
)
@type_option
@click.option(
    "--names",
    type=click.Choice(["both", "json", "proto"]),
    help="Which spelling of the fields' names a JSON Schema takes. Default: both.",
)
@include_option
@server_options
def command(
    sources: tuple[str, ...],
    form: str | None,
    output: str | None,
    type_name: str | None,
    names: Any,
    includes: list[str],
) -> None:
    """Show or export the schema in .proto files, descriptor sets, generated code, programs,
    folders or gRPC servers.

    \b
    Examples:
      dynproto schema ./server
      dynproto schema grpc://localhost:50051 --to proto -o protos
      dynproto schema protos --to binpb -o schema.binpb
      dynproto schema protos --to typed -o myapp/messages
      dynproto schema protos --type Config --to jsonschema -o config.schema.json
    """
    if output == "":
        raise click.UsageError("The path after -o is empty.")
    folder = None if output == "-" else output
    suffix = form_suffix(output or "")
    form = form or _FORMS_BY_SUFFIX.get(suffix, "list")
    if form == "jsonschema":
        _write_json_schema(sources, includes, type_name, names or "both", output)
        return
    if type_name or names:
        raise click.UsageError("--type and --names are for --to jsonschema.")
    if form == "typed" and folder is None:
        raise click.UsageError("A typed package is a folder; name it with -o.")
    is_one_file = (form, suffix) in (("proto", ".proto"), ("python", ".py"))
    if not os.path.isdir(folder or ""):
        check_name(output, {"list": "a list of names", "binpb": "binary"}.get(form, form))
    if form == "proto" and any(_is_same(source, folder) for source in sources):
        raise click.UsageError(f"{folder} is an input, and would be lost; give -o another name.")
    is_shown = form == "list" or (sys.stdout is not None and sys.stdout.isatty())
    audience = audience_of(output, is_for_programs=False) if is_shown else Audience.KEEPER
    pool = load_pool(sources, includes, audience=audience, is_copied=True)
    if form not in ("list", "binpb") and folder is not None and not is_one_file:
        count = len(export(pool, form, folder))
        report("note", f"wrote {count} file{'s' * (count != 1)} to {folder}")
        return
    with open_output(output) as out:
        if form == "list":
            out.write_text(describe(pool))
        elif form != "binpb":
            files = export(pool, form)
            if is_one_file and len(files) > 1:
                raise click.UsageError(f"The schema has {len(files)} files; give -o a folder.")
            out.write_text(_joined(files, _COMMENT_MARKS[form]))
        elif out.is_terminal:
            raise click.UsageError("A descriptor set is binary; give -o or redirect the output.")
        else:
            out.write_bytes(to_descriptor_set(pool))


def _write_json_schema(
    sources: tuple[str, ...], includes: list[str], name: str | None, names: Any, output: str | None
) -> None:
    check_name(output, "json", "yaml")
    pool = load_pool(sources, includes, name)
    descriptor = find_type(pool, name) if name else dynproto.tools.outermost_type(pool)
    if descriptor is None:
        raise click.UsageError("A JSON Schema is of one type; name it with --type.")
    text = json.dumps(to_json_schema(descriptor, names=names), indent=2, ensure_ascii=False)
    with open_output(output) as out:
        out.write_text(respelt(f"{text}\n", output_form(None, output)), highlight)


def _is_same(source: str, folder: str | None) -> bool:
    return bool(folder) and os.path.realpath(source) == os.path.realpath(str(folder))


def _joined(files: dict[str, str], comment_mark: str) -> str:
    if len(files) == 1:
        return "".join(files.values())
    return "\n".join(
        f"{comment_mark} File: {name if name.isprintable() else repr(name)}\n\n{text}"
        for name, text in files.items()
    )
