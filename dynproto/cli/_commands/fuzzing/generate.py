"""`dynproto generate`: a starting corpus for a fuzzer."""

import hashlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import cycle, islice
from pathlib import Path
from random import Random
from typing import Any

import click

from dynproto import GetMessageClass, records
from dynproto._support.limits import DEFAULT_DEPTH
from dynproto.cli._commands.fuzzing.targets import read_messages, rules_option
from dynproto.cli._options import find_type, load_pool, schema_options
from dynproto.cli._output import open_output, report
from dynproto.cli._progress import working
from dynproto.cli._reading import Reading
from dynproto.fuzz import BoundsError, Mutator

_MOST_REPEATS_IN_A_ROW = 1000
_DEFAULT_SIZE = 4096
_MOST_EDITS = 3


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
    help=f"The largest file. Default: {_DEFAULT_SIZE}, or twice the largest seed.",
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
    if max_size is None:
        max_size = max([_DEFAULT_SIZE, *(2 * parent.ByteSize() for parent in parents)])
    try:
        mutator = Mutator(
            message_class, seed=seed, max_size=max_size, max_depth=max_depth, rules=rules
        )
    except BoundsError as error:
        flag = "--max-size" if error.option == "max_size" else "--max-depth"
        raise click.ClickException(
            f"{descriptor.full_name} needs a {flag} of at least {error.least}"
        ) from None
    except ValueError as error:
        raise click.ClickException(str(error)) from None
    made = _variants(mutator, parents, Random(seed)) if parents else iter(mutator.generate, None)
    written = 0
    with working("Generating", lambda: written / max(count, 1)), ExitStack() as stack:
        if framing is None:
            Path(output).mkdir(parents=True, exist_ok=True)
        else:
            writer = stack.enter_context(_stream_writer(output, framing))
        for name, data in islice(_distinct_files(made), count):
            if framing is None:
                with open_output(Path(output, name)) as file:
                    file.write_bytes(data)
            else:
                writer.write(message_class.FromString(data))
            written += 1
    if written < count:
        reason = f"no other {descriptor.full_name} was found within the limits"
        unit = "messages" if framing else "files"
        report("warning", f"wrote {written} of {count} {unit}: {reason}")


@contextmanager
def _stream_writer(path: str, framing: str) -> Iterator[records.Writer]:
    stored = records.Format(
        form=framing if framing in ("json", "yaml", "text") else "binary", framing=framing
    )
    with open_output(path) as out, records.Writer(out, stored) as writer:
        yield writer


def _variants(mutator: Mutator[Any], parents: list[Any], random: Random) -> Iterator[Any]:
    for message in cycle(parents):
        for _ in range(random.randint(1, _MOST_EDITS)):
            message = mutator.mutate(message)
        yield message


def _distinct_files(messages: Iterator[Any]) -> Iterator[tuple[str, bytes]]:
    names: set[str] = set()
    repeats = 0
    while repeats < _MOST_REPEATS_IN_A_ROW:
        data = next(messages).SerializeToString(deterministic=True)
        name = f"{hashlib.sha1(data, usedforsecurity=False).hexdigest()}.binpb"
        repeats = repeats + 1 if name in names else 0
        if not repeats:
            names.add(name)
            yield name, data
