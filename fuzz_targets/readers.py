"""The native readers of JSON, dicts and text must answer as the pure ones, in another process."""

import random
from collections.abc import Iterator
from functools import cache, partial

from tests.differential.other_engine import OtherEngine
from tests.readers import cases

TYPES = ("t.Old", "t.New", "t.Edition", "three.Sink", "two.Sink", "j.Known")
_other_engine = cache(OtherEngine)


def _options(reader: str, flags: int) -> dict[str, object]:
    if reader in ("json", "dict"):
        names = ["ignore_unknown_fields"]
    else:
        names = ["allow_unknown_field", "allow_unknown_extension", "allow_field_number"]
    options: dict[str, object] = {name: bool(flags >> bit & 1) for bit, name in enumerate(names)}
    return options | {"max_recursion_depth": 3 if flags & 8 else 100}


def _check(readers: tuple[str, str], data: bytes) -> None:
    """The first byte chooses the type, and the second the reader and its options."""
    kind, flags = data[:2].ljust(2, b"\0")
    reader = readers[flags >> 7]
    written = data[2:].decode(errors="surrogateescape")
    case = cases.Case(reader, TYPES[kind % len(TYPES)], written, _options(reader, flags), b"")
    assert cases.outcome(case) == _other_engine().call(cases.outcome, case), case


def json(data: bytes) -> None:
    _check(("json", "dict"), data)


def text(data: bytes) -> None:
    _check(("text", "merged text"), data)


def _seeds(reader: str) -> Iterator[bytes]:
    rng = random.Random(0)
    for _ in range(200):
        case = cases.random_case(rng, reader)
        if case.type in TYPES and len(case.text) < 2000:
            head = bytes([TYPES.index(case.type), rng.randrange(256)])
            yield head + case.text.encode(errors="surrogatepass")


TARGETS = {
    "json-engines": (json, partial(_seeds, "json")),
    "text-engines": (text, partial(_seeds, "text")),
}
