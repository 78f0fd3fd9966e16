"""What a run found, and the files that keep it."""

import json
import os
from base64 import b64decode, b64encode
from collections.abc import Sequence
from hashlib import sha1
from pathlib import Path
from shlex import join
from typing import Any, NamedTuple

from dynproto import DescriptorPool, schema, text_format
from dynproto._support.files import replacing
from dynproto._support.limits import DEPTH_CEILING
from dynproto._support.quoting import printable
from dynproto.fuzz._generation.message_classes import serialize
from dynproto.fuzz._generation.places import parse
from dynproto.fuzz._generation.plan import Plan
from dynproto.fuzz._running.answers import Answer, Kind
from dynproto.fuzz._running.functions import import_name
from dynproto.fuzz._running.processes import Limits

# A stored format: the key that marks a finding's JSON, and its version.
_MARK, _VERSION = "dynproto_finding", 1
_MARK_WITHIN = 1 << 22


class Finding(NamedTuple):
    """One cause of failure, with the smallest `message` found for it and how often it was met.

    `file` and `replay`, the command that runs it again, are None unless it was saved. A server's
    `calls` are pairs of a method and its request, or its list of them. A function has them, with
    "" for the method, only if it takes several inputs in a row to make it fail.
    """

    kind: Kind
    cause: str
    message: Any
    details: str
    hits: int = 1
    file: Path | None = None
    replay: str | None = None
    calls: Sequence[tuple[str, Any]] = ()


def _digest(data: bytes) -> str:
    return sha1(data, usedforsecurity=False).hexdigest()


def _write(path: Path, data: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as stream:
        stream.write(data)


def save_input(folder: str | os.PathLike[str], data: bytes) -> None:
    _write(Path(folder, f"{_digest(data)}.binpb"), data)


def file_name(answer: Answer) -> str:
    return f"{answer.kind}-{_digest(answer.cause.encode(errors='replace'))[:10]}"


def to_text(data: bytes) -> str:
    return b64encode(data).decode()


def from_text(text: str) -> bytes:
    return b64decode(text, validate=True)


def saved_findings(folder: str | os.PathLike[str]) -> list[Path]:
    """Return a file for each finding that runs have saved in a folder, for `replay`.

    A folder that does not exist has none, since a run makes it only when it finds something.
    """
    records = list(filter(_is_record, Path(folder).glob("*.json")))
    described = {each.stem for each in records}
    # A message with no record beside it is a finding too, with the usual limits.
    bare = (each for each in Path(folder).glob("*.binpb") if each.stem not in described)
    return sorted([*records, *bare])


def _is_record(path: Path) -> bool:
    if not path.is_file():
        return False
    with open(path, "rb") as file:
        return f'"{_MARK}"'.encode() in file.read(_MARK_WITHIN)


def read_record(path: Path) -> dict[str, Any]:
    """Return what a finding's JSON holds, given any of its files. A bare message is its input."""
    if not _is_record(described := path.with_suffix(".json")):
        if path.suffix == ".json":
            path.stat()
            raise ValueError(f"{path} is not a saved finding")
        binary = path.with_suffix(".binpb") if path.suffix == ".txtpb" else path
        return {"inputs": [to_text(binary.read_bytes())]}
    try:
        record: dict[str, Any] = json.loads(described.read_bytes())
        if record[_MARK] != _VERSION:
            raise ValueError("it was saved by a later release of dynproto")
        if not record.get("calls") and not record.get("inputs"):
            raise ValueError("it has neither inputs nor calls")
    except (ValueError, LookupError, TypeError) as error:
        raise ValueError(f"{described} cannot be read: {error}") from None
    return record


class Saver:
    """Writes each finding in binary, as text, and as JSON that has all that a replay needs.

    `target` is the arguments that name the target to the command, if it can be named.
    """

    def __init__(
        self, folder: str | os.PathLike[str], limits: Limits, target: Sequence[str] | None
    ) -> None:
        self._folder, self._limits, self._target = Path(folder), limits, target
        self._schemas: dict[DescriptorPool, str] = {}

    def save_inputs(
        self, finding: Finding, name: str, plan: Plan, case: Sequence[bytes]
    ) -> Finding:
        descriptor = plan.root.descriptor
        # A class of Google's is named, since the target may take no other.
        if class_name := import_name(plan.types.user_class):
            options = [f"--class={class_name}"]
        else:
            options = [self.schema_option(descriptor.file.pool), f"--type={descriptor.full_name}"]
        record = {"type": descriptor.full_name, "inputs": list(map(to_text, case))}
        messages = [parse(plan.root, data) for data in case]
        calls = [(f"Input {number}", each) for number, each in enumerate(messages, 1)]
        return self.save(
            finding, name, record, messages[0], calls[:0] if len(case) == 1 else calls, options
        )

    def save(
        self,
        finding: Finding,
        name: str,
        record: dict[str, Any],
        message: Any,
        calls: Sequence[tuple[str, Any]],
        options: Sequence[str],
    ) -> Finding:
        """`calls` are the titles and messages to show, where `message` alone is not the whole."""
        limits, stem = self._limits, self._folder / name
        file = stem.with_suffix(".json" if calls else ".binpb")
        replay = None
        if self._target is not None:
            replay = join(
                ["dynproto", "fuzz", f"--replay={file}", *options, *limits.options(), *self._target]
            )
        notes = [finding.cause, *([f"Replay: {replay}"] if replay else [])]
        notes += finding.details.split("\n")
        for title, each in calls:
            notes += [f"{title}:", *(f"  {line}" for line in _text(each).splitlines())]
        heading = "".join(f"# {printable(note)}".rstrip() + "\n" for note in notes)
        facts = {"cause": finding.cause, "timeout": limits.seconds, "memory_limit": limits.memory}
        whole = json.dumps({_MARK: _VERSION, **facts, **record}, indent=2)
        _write(stem.with_suffix(".binpb"), serialize(message))
        _write(stem.with_suffix(".txtpb"), (heading + _text(message)).encode())
        _write(stem.with_suffix(".json"), f"{whole}\n".encode())
        return finding._replace(file=file, replay=replay)

    def schema_option(self, pool: DescriptorPool) -> str:
        """The file is named for its content, since runs on other schemas may share the folder."""
        if pool not in self._schemas:
            data = schema.to_descriptor_set(pool)
            _write(file := self._folder / f"schema-{_digest(data)[:10]}.desc", data)
            self._schemas[pool] = f"--schema={file}"
        return self._schemas[pool]


def _text(message: Any) -> str:
    return text_format.MessageToString(message, max_recursion_depth=DEPTH_CEILING)
