"""What a run found, and the files that keep it."""

from collections.abc import Sequence
from hashlib import sha1
from pathlib import Path
from shlex import join
from typing import Any, NamedTuple

from dynproto import schema, text_format
from dynproto._support.files import replacing
from dynproto._support.limits import DEPTH_CEILING
from dynproto.fuzz._generation.places import parse
from dynproto.fuzz._generation.plan import Plan
from dynproto.fuzz._running.answers import Kind
from dynproto.fuzz._running.targets import import_name


class Finding(NamedTuple):
    """One cause of failure, with the smallest `message` found for it and how often it was met.

    `file` and `replay`, the command that runs it again, are None unless it was saved.
    """

    kind: Kind
    cause: str
    message: Any
    details: str
    hits: int = 1
    file: Path | None = None
    replay: str | None = None


class Report(NamedTuple):
    """A run so far. `fields_covered` counts the fields that some accepted input has set.

    `ending` is "" while it runs, and then "runs", "time", "interrupt" or "target lost".
    `complaint` is the cause that the target last gave for rejecting an input.
    """

    runs: int
    accepted: int
    findings: list[Finding]
    fields_covered: int
    field_count: int
    seconds: float
    ending: str = ""
    complaint: str = ""


Finding.__module__ = Report.__module__ = "dynproto.fuzz"


def _digest(data: bytes) -> str:
    return sha1(data, usedforsecurity=False).hexdigest()


def _write(path: Path, data: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as stream:
        stream.write(data)


def save_input(folder: Path, data: bytes) -> None:
    _write(folder / f"{_digest(data)}.binpb", data)


def save_finding(
    folder: Path, finding: Finding, data: bytes, plan: Plan, target: Sequence[str] | None
) -> Finding:
    """Write it in binary and in text, under a name that its cause gives."""
    file = folder / f"{finding.kind}-{_digest(finding.cause.encode(errors='replace'))[:10]}.binpb"
    _write(file, data)
    replay = None
    if target is not None:
        replay = join(
            ["dynproto", "fuzz", f"--replay={file}", *_type_options(folder, plan), *target]
        )
    notes = [
        finding.cause,
        *([f"Replay: {replay}"] if replay else []),
        *finding.details.split("\n"),
    ]
    heading = "".join(f"# {_printable(note)}".rstrip() + "\n" for note in notes)
    text = text_format.MessageToString(parse(plan.root, data), max_recursion_depth=DEPTH_CEILING)
    _write(file.with_suffix(".txtpb"), (heading + text).encode())
    return finding._replace(file=file, replay=replay)


def _type_options(folder: Path, plan: Plan) -> list[str]:
    """A class of Google's is named, since the target may take no other."""
    descriptor = plan.root.descriptor
    if name := import_name(plan.types.user_class):
        return [f"--class={name}"]
    file = folder / "schema.desc"
    _write(file, schema.to_descriptor_set(descriptor.file.pool))
    return [f"--schema={file}", f"--type={descriptor.full_name}"]


def _printable(text: str) -> str:
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)
