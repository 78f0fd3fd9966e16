"""`dynproto generate`: a starting corpus for a fuzzer."""

from contextlib import nullcontext
from typing import Any

import click

from dynproto import GetMessageClass, fuzz, records
from dynproto._support.limits import DEFAULT_DEPTH
from dynproto.cli._commands.fuzzing.targets import read_messages, rules_option
from dynproto.cli._options import find_type, load_pool, schema_options
from dynproto.cli._output import open_output, report
from dynproto.cli._progress import working
from dynproto.cli._reading import Reading


@click.command("generate", short_help="Write random valid messages, as a corpus for a fuzzer.")
@schema_options
@click.option(
    "--seeds",
    multiple=True,
    metavar="PATH",
    type=click.Path(exists=True),
    help="A file of real messages, or a folder of them, to vary instead. Repeatable.",
)
@click.option(
    "-n",
    "--count",
    type=click.IntRange(min=0),
    default=100,
    show_default=True,
    help="How many messages to write.",
)
@click.option(
    "--seed", type=int, default=0, show_default=True, help="The same seed gives the same files."
)
@click.option(
    "--max-size",
    type=click.IntRange(min=0),
    metavar="BYTES",
    help="The largest file. Default: 4096, or twice the largest seed.",
)
@click.option(
    "--max-depth",
    type=click.IntRange(0, 100),
    default=64,
    show_default=True,
    metavar="LEVELS",
    help="The deepest nesting.",
)
@click.option(
    "--framing",
    type=click.Choice([name for name in records.FRAMINGS if name != "mcap"]),
    metavar="NAME",
    help="Write one stream with this framing, such as varint or tfrecord, and not a folder.",
)
@click.option(
    "-o",
    "--output",
    required=True,
    metavar="PATH",
    type=click.Path(readable=False),
    help="The folder, which is made if need be, or with --framing the file.",
)
@rules_option
def command(
    schemas: tuple[str, ...],
    includes: tuple[str, ...],
    type_name: str | None,
    seeds: tuple[str, ...],
    count: int,
    seed: int,
    max_size: int | None,
    max_depth: int,
    framing: str | None,
    output: str,
    rules: Any,
) -> None:
    """Write random valid messages, as a starting corpus for a fuzzer.

    Each is different, and is a binary file named after the SHA-1 of its content, so nothing that
    is already in the folder is lost.

    \b
    Examples:
      dynproto generate --type onnx.ModelProto --count 100 --seed 1 -o corpus
      dynproto generate --schema feed.proto --type Feed --max-size 512 -o corpus
    """
    if type_name is None:
        raise click.UsageError("Missing option '--type'.")
    descriptor = find_type(load_pool(schemas, includes, type_name), type_name)
    message_class = GetMessageClass(descriptor)
    reading = Reading(schemas, includes, type_name, None, False, False, DEFAULT_DEPTH)
    parents = list(read_messages(seeds, reading, message_class))
    written = 0

    def show(so_far: int) -> None:
        nonlocal written
        written = so_far

    try:
        with (
            working("Generating", lambda: written / max(count, 1)),
            nullcontext(output) if framing is None else open_output(output) as destination,
        ):
            fuzz.write_corpus(
                message_class,
                destination,
                count,
                seeds=parents,
                seed=seed,
                framing=framing,
                max_size=max_size,
                max_depth=max_depth,
                rules=rules,
                progress=show,
            )
    except fuzz.BoundsError as error:
        flag = "--max-size" if error.option == "max_size" else "--max-depth"
        raise click.ClickException(
            f"{descriptor.full_name} needs a {flag} of at least {error.least}"
        ) from None
    except ValueError as error:
        raise click.ClickException(str(error)) from None
    if written < count:
        reason = f"no other {descriptor.full_name} was found within the limits"
        unit = "messages" if framing else "files"
        report("warning", f"wrote {written} of {count} {unit}: {reason}")
