"""`dynproto generate`: a starting corpus for a fuzzer."""

import hashlib
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import click

from dynproto import GetMessageClass
from dynproto.cli._options import find_type, load_pool, schema_options
from dynproto.cli._output import open_output, report
from dynproto.cli._progress import working
from dynproto.fuzz import Mutator

_MOST_REPEATS_IN_A_ROW = 1000


@click.command("generate", short_help="Write random valid messages, as a corpus for a fuzzer.")
@schema_options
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
    default=4096,
    show_default=True,
    metavar="BYTES",
    help="The largest file.",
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
    "-o",
    "--output",
    required=True,
    metavar="FOLDER",
    type=click.Path(file_okay=False, path_type=Path),
    help="Where to write; it is made if need be.",
)
def command(
    schemas: tuple[str, ...],
    includes: tuple[str, ...],
    type_name: str | None,
    count: int,
    seed: int,
    max_size: int,
    max_depth: int,
    output: Path,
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
    descriptor = find_type(load_pool(schemas, includes), type_name)
    try:
        mutator = Mutator(
            GetMessageClass(descriptor), seed=seed, max_size=max_size, max_depth=max_depth
        )
    except ValueError as error:
        raise click.ClickException(str(error).replace("max_", "--max-")) from None
    output.mkdir(parents=True, exist_ok=True)
    written = 0
    with working("Generating", lambda: written / max(count, 1)):
        for name, data in islice(_distinct_files(mutator), count):
            with open_output(output / name) as file:
                file.write_bytes(data)
            written += 1
    if written < count:
        reason = f"no other {descriptor.full_name} was found within the limits"
        report("warning", f"wrote {written} of {count} files: {reason}")


def _distinct_files(mutator: Mutator[Any]) -> Iterator[tuple[str, bytes]]:
    names: set[str] = set()
    repeats = 0
    while repeats < _MOST_REPEATS_IN_A_ROW:
        data = mutator.generate().SerializeToString(deterministic=True)
        name = f"{hashlib.sha1(data, usedforsecurity=False).hexdigest()}.binpb"
        repeats = repeats + 1 if name in names else 0
        if not repeats:
            names.add(name)
            yield name, data
