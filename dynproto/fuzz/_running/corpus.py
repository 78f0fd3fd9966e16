"""Folders of inputs: reading one, and writing a starting corpus."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from hashlib import blake2b
from itertools import cycle, islice
from pathlib import Path
from random import Random
from typing import Any

from dynproto import DecodeError, records
from dynproto._support.files import is_url, shown_url
from dynproto.fuzz._constraints.messages import RulesOption
from dynproto.fuzz._generation.bounds import DEFAULT_MAX_DEPTH
from dynproto.fuzz._generation.choices import RandomChoices
from dynproto.fuzz._generation.places import parse
from dynproto.fuzz._generation.plan import Plan
from dynproto.fuzz._mutation.mutator import Engine, sized_engine
from dynproto.fuzz._running.findings import save_input

_MOST_REPEATS_IN_A_ROW = 1000
_MOST_EDITS = 3


def expect_folders(*folders: str | os.PathLike[str] | None) -> None:
    """Refuse now what could be written to only in the wrong place, or not at all."""
    for name in (os.fspath(each) for each in folders if each is not None):
        if is_url(name):
            raise ValueError(f"{shown_url(name)} is a URL; give a folder on this machine")
        if os.path.exists(name) and not os.path.isdir(name):
            raise ValueError(f"{name} is a file, not a folder")


def stored_inputs(folder: str | os.PathLike[str] | None, plan: Plan) -> Iterator[bytes]:
    """A corpus may be shared with another fuzzer, so what is no message is passed over."""
    for path in sorted(Path(folder).glob("*")) if folder is not None else ():
        if path.is_file() and not path.name.startswith("."):
            with suppress(DecodeError):
                yield from plan.types.seed_bytes([path.read_bytes()])


def write_corpus(
    message_type: type[Any],
    destination: Any,
    count: int = 100,
    *,
    seeds: Iterable[Any] = (),
    seed: int = 0,
    framing: str | None = None,
    max_size: int | None = None,
    max_depth: int = DEFAULT_MAX_DEPTH,
    rules: RulesOption = "obey",
    progress: Callable[[int], object] | None = None,
) -> int:
    """Write `count` different messages, or as many as are found, and return how many.

    `destination` is a folder, in which each is a binary file named after its SHA-1, or with
    `framing` a file or stream for them all. With `seeds`, each is one of those after a few edits.
    `progress` is called with the count so far. The other options are those of `run`.
    """
    parents = Plan(message_type).types.seed_bytes(seeds)
    engine = sized_engine(
        message_type,
        RandomChoices(seed),
        parents,
        max_size=max_size,
        max_depth=max_depth,
        rules=rules,
    )
    made = _variants(engine, parents, Random(seed)) if parents else iter(engine.generate, None)
    distinct = islice(_distinct(made, progress), count)
    if framing is not None:
        messages = (parse(engine.plan.root, data) for data in distinct)
        return records.write(destination, messages, framing, deterministic=True)
    if not isinstance(destination, str | os.PathLike):
        raise TypeError("a stream needs a framing")
    expect_folders(name := os.fspath(destination))
    if (records.form_by_name(name) or records.framing_by_name(name)) and not os.path.isdir(name):
        raise ValueError(f"{name} would be a folder; for one file, give a framing (--framing)")
    Path(destination).mkdir(parents=True, exist_ok=True)
    written = 0
    for data in distinct:
        save_input(destination, data)
        written += 1
    return written


def _variants(engine: Engine, parents: list[bytes], random: Random) -> Iterator[bytes]:
    for data in cycle(parents):
        for _ in range(random.randint(1, _MOST_EDITS)):
            data = engine.mutate(data)
        yield data


def _distinct(made: Iterator[bytes], progress: Callable[[int], object] | None) -> Iterator[bytes]:
    seen: set[bytes] = set()
    repeats = 0
    while repeats < _MOST_REPEATS_IN_A_ROW:
        data = next(made)
        digest = blake2b(data, digest_size=16).digest()
        repeats = repeats + 1 if digest in seen else 0
        if not repeats:
            seen.add(digest)
            if progress is not None:
                progress(len(seen))
            yield data
