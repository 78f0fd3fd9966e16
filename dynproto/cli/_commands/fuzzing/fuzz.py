"""`dynproto fuzz`."""

import os
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from pathlib import Path
from time import monotonic
from typing import Any

import click
from click.core import ParameterSource

from dynproto import GetMessageClass, fuzz
from dynproto.cli._commands.fuzzing.targets import (
    TargetOptions,
    explaining,
    read_messages,
    rules_option,
    split_options,
    target_options,
)
from dynproto.cli._input import open_input
from dynproto.cli._output import FINDING, escape_controls, open_output, report
from dynproto.cli._reading import Reading, input_options

_INTERRUPTED = 130
_DEFAULT_RUNS = 10_000
_REFRESH_SECONDS = 0.1
_LOG_SECONDS = 30
_MOST_GAPS = 5
_SETTINGS = ("runs", "seconds", "seed", "jobs", "max_size", "corpus", "output", "rules")
_FOLDER = click.Path(file_okay=False)


@click.command("fuzz", short_help="Fuzz a Python function, a command or a gRPC server.")
@click.option(
    "--seeds",
    multiple=True,
    metavar="PATH",
    type=click.Path(exists=True),
    help="A file of real messages to start from, or a folder of them. Repeatable.",
)
@click.option(
    "--runs",
    type=click.IntRange(min=0),
    help=f"How many inputs to try. Default: {_DEFAULT_RUNS}, unless --seconds is given.",
)
@click.option("--seconds", type=click.FloatRange(min=0), help="How long to run.")
@click.option("--seed", default=0, show_default=True, help="The same seed gives the same run.")
@click.option("-j", "--jobs", type=click.IntRange(min=1), help="How many targets to run at once.")
@click.option(
    "--max-size", type=click.IntRange(min=0), metavar="BYTES", help="The largest input to make."
)
@click.option(
    "--corpus", type=_FOLDER, metavar="FOLDER", help="Keep what is learnt here, and resume from it."
)
@click.option(
    "-o",
    "--output",
    type=_FOLDER,
    default="findings",
    show_default=True,
    metavar="FOLDER",
    help="Where to save findings.",
)
@click.option(
    "--word",
    "words",
    multiple=True,
    metavar="TEXT",
    help="A value to try in any field. Repeatable.",
)
@click.option(
    "--dict",
    "dictionaries",
    multiple=True,
    metavar="FILE",
    type=click.Path(exists=True, dir_okay=False),
    help="A file of such words, in libFuzzer's format. Repeatable.",
)
@click.option(
    "--junit",
    metavar="FILE",
    type=click.Path(dir_okay=False, readable=False),
    help="Also write the report here, as JUnit XML.",
)
@click.option(
    "--replay",
    metavar="FILE",
    type=click.Path(exists=True, dir_okay=False),
    help="Only run the target on this finding or message.",
)
@rules_option
@input_options
@target_options
@explaining()
def command(
    seeds: tuple[str, ...],
    words: tuple[str, ...],
    dictionaries: tuple[str, ...],
    junit: str | None,
    replay: str | None,
    **values: Any,
) -> None:
    """Fuzz a Python function, a command or a gRPC server, and save what makes it fail.

    A command gets each input on stdin, or as the file {}. The exit status is 1 if there is a
    finding, 0 if there is none, and 2 if the target accepted no input, or stopped accepting any.

    \b
    Examples:
      dynproto fuzz --seeds model.onnx --class onnx:ModelProto --function checks.py:check
      dynproto fuzz --schema feed.proto --type Feed --corpus corpus -- ./convert {}
      dynproto fuzz grpc://localhost:50051 --runs 1000
    """
    settings = {name: values.pop(name) for name in _SETTINGS}
    options = split_options(values)
    reading = Reading(**values)
    if replay:
        found = list(filter(None, _replays(replay, options, reading)))
        _show_replays(found)
        sys.exit(FINDING if found else 0)
    if settings["runs"] is None and settings["seconds"] is None:
        settings["runs"] = _DEFAULT_RUNS
    listed = (word for path in dictionaries for word in fuzz.read_dictionary(path))
    settings["words"] = [*map(os.fsencode, words), *listed]
    start = _starter(seeds, options, reading, settings.pop("jobs"))
    former = signal.signal(signal.SIGTERM, signal.default_int_handler)
    click.get_current_context().call_on_close(lambda: signal.signal(signal.SIGTERM, former))
    # The file is opened first, so that a wrong name does not cost a run.
    with open_output(junit) if junit else nullcontext() as xml, _display() as progress:
        result = start(progress=progress, **settings)
        if xml is not None:
            xml.write_text(fuzz.to_junit(result))
    _show_result(result)
    trouble = escape_controls(result.trouble)
    if trouble and not result.accepted and result.ending != "target lost":
        trouble += "; check that it takes a seed" if seeds else "; give real inputs with --seeds"
    if trouble and not result.findings:
        raise click.ClickException(trouble)
    if trouble:
        report("warning", trouble)
    sys.exit(FINDING if result.findings else _INTERRUPTED if result.ending == "interrupt" else 0)


def _given_pool(reading: Reading) -> Callable[[], Any]:
    return lambda: reading.pool if reading.schemas else None


def _starter(
    seeds: tuple[str, ...], options: TargetOptions, reading: Reading, jobs: int | None
) -> Callable[..., fuzz.Report]:
    if not options.address:
        target, message_class, messages = _read(seeds, options, reading)
        return partial(fuzz.run, message_class, target, messages, jobs=jobs, **options.keywords())
    server, messages = options.server(_given_pool(reading)), []
    if seeds and len(options.methods) == 1:
        _, _, messages = _read(seeds, options, reading)
    elif seeds:
        messages = list(read_messages(seeds, reading, _class_of(reading, seeds)))
    return partial(
        fuzz.run_server, server, methods=options.methods, seeds=messages, timeout=options.timeout
    )


def _read(
    files: tuple[str, ...], options: TargetOptions, reading: Reading
) -> tuple[Any, Any, list[Any]]:
    """Return the target, the class that it takes, and the messages in the files."""
    target = options.target(_given_pool(reading))
    message_class = options.message_class(target) or _class_of(reading, files)
    return target, message_class, list(read_messages(files, reading, message_class))


def _replays(file: str, options: TargetOptions, reading: Reading) -> list[fuzz.Finding | None]:
    keywords = options.keywords()
    if not (file.endswith(".json") and Path(file) in fuzz.saved_findings(Path(file).parent)):
        target, _, messages = _read((file,), options, reading)
        return [fuzz.replay(message, target, **keywords) for message in messages]
    # The file has the limits that it was found with.
    for name in ("timeout", "memory_limit"):
        if click.get_current_context().get_parameter_source(name) is ParameterSource.DEFAULT:
            del keywords[name]
    if options.address:
        return [fuzz.replay(file, options.server(_given_pool(reading)), **keywords)]
    target, message_class, _ = _read((), options, reading)
    return [fuzz.replay(file, target, message_type=message_class, **keywords)]


def _class_of(reading: Reading, files: tuple[str, ...]) -> Any:
    if reading.named_type is not None:
        return GetMessageClass(reading.named_type)
    if not files or Path(files[0]).is_dir():
        raise click.UsageError("Missing option '--type' or '--class'.")
    with open_input(files[0], reading) as source:
        return GetMessageClass(source.require_type())


@contextmanager
def _display() -> Iterator[Callable[[fuzz.Report], None]]:
    """A terminal gets one line that changes, and a log a line now and then. No thread draws it."""
    is_live = sys.stderr.isatty()
    erase = "\r\x1b[K" if is_live else ""
    shown, last = 0, monotonic()

    def show(run: fuzz.Report) -> None:
        nonlocal shown, last
        for finding in run.findings[shown:]:
            click.echo(f"{erase}found: {escape_controls(finding.cause)}", err=True, color=True)
        shown = len(run.findings)
        if monotonic() - last >= (_REFRESH_SECONDS if is_live else _LOG_SECONDS):
            click.echo(erase + run.summary(), nl=not is_live, err=True, color=True)
            last = monotonic()

    try:
        yield show
    finally:
        click.echo(erase, nl=False, err=True, color=True)


def _show_result(run: fuzz.Report) -> None:
    lines = []
    for finding in run.findings:
        size = f"{finding.message.ByteSize():,} bytes"
        if finding.calls:
            size = ", ".join(
                name.rpartition("/")[2] or "an input" for name, _ in finding.calls[-9:]
            )
            size = f"{len(finding.calls)} calls, ending with {size}," if finding.calls[9:] else size
        lines += [finding.cause, f"  met {finding.hits:,} times; {size} in {finding.file}"]
        lines += [f"  {finding.replay}"] if finding.replay else []
    lines += run.gaps(_MOST_GAPS)
    lines += [f"guided by {run.branches:,} branches"] if run.branches else []
    with open_output(None) as out:
        for line in (*lines, run.summary()):
            out.write_text(f"{escape_controls(line)}\n")


def _show_replays(findings: list[fuzz.Finding]) -> None:
    with open_output(None) as out:
        for finding in findings:
            lines = (finding.cause, *finding.details.splitlines())
            out.write_text("".join(f"{escape_controls(line)}\n" for line in lines))
        if not findings:
            out.write_text("no finding\n")
