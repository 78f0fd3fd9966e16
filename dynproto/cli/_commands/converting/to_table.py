"""`dynproto decode`, where the result is a Parquet or Arrow file, or a folder of them."""

import os
from contextlib import ExitStack
from importlib import import_module
from typing import Any

import click

from dynproto import GetMessageClass, records
from dynproto._support.compressions import compression_by_name
from dynproto.cli import _tables
from dynproto.cli._input import explain, open_input, remarks_on
from dynproto.cli._options import path_errors
from dynproto.cli._output import check_name, note_input, open_output, report
from dynproto.cli._progress import working
from dynproto.cli._reading import Reading


def is_folder(output: str | None) -> bool:
    return output is not None and (output.endswith(("/", os.sep)) or os.path.isdir(output))


def make_table(
    sources: list[records.File | str | None],
    reading: Reading,
    form: str,
    output: str | None,
    options: dict[str, Any],
) -> None:
    """`options` are those of `arrow.scan` that shape the table."""
    if len(sources) > 1 and "-" in sources:
        raise click.UsageError("- is stdin, and does not go with other files in a table.")
    if not is_folder(output):
        check_name(output, form)
    if compression_by_name(output or ""):
        raise click.UsageError(f"Programs do not open a compressed table; rename {output}.")
    form = "arrows" if form == "arrow" and (output or "").endswith(".arrows") else form
    arrow = import_module("dynproto.arrow")
    fraction = [0.0]

    def progress(done: int, total: int) -> None:
        fraction[0] = done / total if total else 0.0

    with ExitStack() as stack:
        out = None if is_folder(output) else stack.enter_context(open_output(output))
        if out and out.is_terminal:
            raise click.UsageError("A table is binary; give -o, or redirect it.")
        first, *others = sources
        descriptor = reading.named_type if reading.schemas else None
        type_name = f".{descriptor.full_name}" if descriptor else reading.type_name
        if descriptor is None or not isinstance(first, records.File):
            source = stack.enter_context(open_input(first, reading, is_read_again=True))
            if descriptor is None and not source.has_own_types:
                if options.get("features"):
                    descriptor = source.first_to_fit(["Example", "SequenceExample"])
                descriptor = descriptor or source.require_type()
            first = source.from_the_start()
        for file in sources:
            if isinstance(file, records.File):
                note_input(file)
        try:
            with (
                remarks_on(None, reading),
                working("Converting", lambda: fraction[0]),
                path_errors(),
                _tables.arrow_errors(f"cannot write {form}"),
            ):
                data = arrow.scan(
                    descriptor and GetMessageClass(descriptor),
                    [first, *others],
                    reading.framing,
                    form=reading.form,
                    topics=reading.topics or None,
                    type_name=type_name,
                    registry=reading.registry,
                    guess=reading.guess,
                    unknown=reading.unknown,
                    ignore_unknown=reading.ignore_unknown,
                    max_record_size=reading.max_record_size,
                    max_recursion_depth=reading.max_depth,
                    progress=progress,
                    **{"threads": _cores()} | options,
                )
                if out is None:
                    count = arrow.write_folder(data, output, form)
                else:
                    count = arrow.write_file(data, out.stream, form)
        except records.RecordError as error:
            raise explain(error, error.file, reading, error.format, descriptor) from None
    report("note", f"wrote {count:,} row{'s' * (count != 1)}")


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
