"""`dynproto fuzz`."""

import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from time import monotonic
from typing import Any

import click

from dynproto import GetMessageClass, fuzz
from dynproto.cli._commands.fuzzing.targets import (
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
_FOLDER = click.Path(file_okay=False, path_type=Path)


@click.command("fuzz", short_help="Fuzz a Python function, a command or a gRPC method.")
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
    "--replay",
    metavar="FILE",
    type=click.Path(exists=True, dir_okay=False),
    help="Only run the target on this file.",
)
@rules_option
@input_options
@target_options
def command(seeds: tuple[str, ...], replay: str | None, **values: Any) -> None:
    """Fuzz a Python function, a command or a gRPC method, and save what makes it fail.

    A command gets each input on stdin, or as the file {}. The exit status is 1 if there is a
    finding, 0 if there is none, and 2 if the target accepted no input.

    \b
    Examples:
      dynproto fuzz --seeds model.onnx --class onnx:ModelProto --function checks.py:check
      dynproto fuzz --schema feed.proto --type Feed --corpus corpus -- ./convert {}
      dynproto fuzz --address grpc://localhost:50051 --method shop.Till/Total --runs 1000
    """
    settings = {name: values.pop(name) for name in _SETTINGS}
    options = split_options(values)
    reading = Reading(**values)
    target = options.target(lambda: reading.pool if reading.schemas else None)
    given = (replay,) if replay else seeds
    message_class = options.message_class(target) or _class_of(reading, given)
    messages = list(read_messages(given, reading, message_class))
    if replay:
        found = [fuzz.replay(message, target, **options.keywords()) for message in messages]
        _show_replays(list(filter(None, found)))
        sys.exit(FINDING if any(found) else 0)
    if settings["runs"] is None and settings["seconds"] is None:
        settings["runs"] = _DEFAULT_RUNS
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with _display() as progress:
            result = fuzz.run(
                message_class, target, messages, progress=progress, **settings, **options.keywords()
            )
    except ValueError as error:
        raise click.ClickException(str(error)) from None
    _show_result(result)
    trouble = _trouble(result, has_seeds=bool(messages))
    if trouble and not result.findings:
        raise click.ClickException(trouble)
    if trouble:
        report("warning", trouble)
    sys.exit(FINDING if result.findings else _INTERRUPTED if result.ending == "interrupt" else 0)


_SETTINGS = ("runs", "seconds", "seed", "jobs", "max_size", "corpus", "output", "rules")


def _class_of(reading: Reading, files: tuple[str, ...]) -> Any:
    if reading.named_type is not None:
        return GetMessageClass(reading.named_type)
    if not files or Path(files[0]).is_dir():
        raise click.UsageError("Missing option '--type' or '--class'.")
    with open_input(files[0], reading) as source:
        return GetMessageClass(source.require_type())


def _summary(run: fuzz.Report) -> str:
    count, share = len(run.findings), run.accepted / max(run.runs, 1)
    return (
        f"{run.runs:,} runs in {run.seconds:.0f} s, {share:.0%} accepted, "
        f"{run.fields_covered} of {run.field_count} fields, {count} finding{'s' * (count != 1)}"
    )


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
            click.echo(erase + _summary(run), nl=not is_live, err=True, color=True)
            last = monotonic()

    try:
        yield show
    finally:
        click.echo(erase, nl=False, err=True, color=True)


def _show_result(run: fuzz.Report) -> None:
    with open_output(None) as out:
        for finding in run.findings:
            size = finding.message.ByteSize()
            out.write_text(f"{escape_controls(finding.cause)}\n")
            out.write_text(f"  met {finding.hits:,} times; {size:,} bytes in {finding.file}\n")
            if finding.replay:
                out.write_text(f"  {escape_controls(finding.replay)}\n")
        out.write_text(f"{_summary(run)}\n")


def _trouble(run: fuzz.Report, *, has_seeds: bool) -> str | None:
    """Say why a run shows less than it seems to."""
    if run.ending == "target lost":
        return "the server did not come back; run it under something that restarts it"
    if run.accepted or not run.runs or run.ending == "interrupt":
        return None
    complaint = f" ({escape_controls(run.complaint)})" if run.complaint else ""
    advice = "check that it takes a seed" if has_seeds else "give real inputs with --seeds"
    return f"the target accepted nothing{complaint}; {advice}"


def _show_replays(findings: list[fuzz.Finding]) -> None:
    with open_output(None) as out:
        for finding in findings:
            lines = (finding.cause, *finding.details.splitlines())
            out.write_text("".join(f"{escape_controls(line)}\n" for line in lines))
        if not findings:
            out.write_text("no finding\n")
