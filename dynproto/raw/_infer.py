"""A schema from samples alone."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

import dynproto
from dynproto import Descriptor, DynamicMessage, GetMessageClass, wire
from dynproto._support.limits import DEFAULT_DEPTH
from dynproto.raw._arguments import as_bytes, as_descriptor
from dynproto.raw._inference.declaring import Declarer
from dynproto.raw._inference.judging import Judge
from dynproto.raw._inference.merging import Merger, reachable
from dynproto.raw._inference.surveying import Survey

_FULL_NAME = re.compile(r"(?:[A-Za-z_]\w*\.)*[A-Za-z_]\w*", re.ASCII)


def infer(
    samples: Iterable[bytes | DynamicMessage] | bytes,
    name: str = "Unknown",
    *,
    known: type[DynamicMessage] | Descriptor | None = None,
    plain: bool = False,
    keep_order: bool = True,
) -> Any:
    """Return a message class, in a new pool, that reads the samples and writes them back.

    With a `known` type, or samples that are messages, the class is that type with the fields that
    it lacks. `plain` keeps to numbers, strings, bytes and messages, whose JSON keys are their
    numbers. An inner message whose fields are out of order stays bytes, since writing it back
    would change it; `keep_order=False` reads it as a message.

    `schema.to_source` prints the class's file, with the evidence in comments. A sample that is no
    message raises DecodeError.
    """
    if not (isinstance(name, str) and _FULL_NAME.fullmatch(name)):
        raise ValueError(f"{name!r} is not a name for a message type")
    is_one = isinstance(samples, bytes | bytearray | memoryview | DynamicMessage)
    given: list[Any] = [samples] if is_one else list(samples)
    if not given:
        raise ValueError("there are no samples to infer from")
    base = None if known is None else as_descriptor(known)
    if base is None and isinstance(given[0], DynamicMessage):
        base = given[0].DESCRIPTOR
    payloads = [
        each.SerializePartialToString() if isinstance(each, DynamicMessage) else as_bytes(each)
        for each in given
    ]
    if base is not None:
        for payload in payloads:
            GetMessageClass(base).FromString(payload)
    survey = analyse(
        payloads,
        base,
        DEFAULT_DEPTH,
        Judge(is_plain=plain, is_lossless=True, keeps_order=keep_order),
    )
    declarer = Declarer(survey, numbers_json=plain)
    if base is None:
        declarer.declare_new(name)
    else:
        declarer.extend_known()
    files = (wire.encode_record(1, each.SerializeToString()) for each in declarer.files.values())
    pool = dynproto.load(b"".join(files), allow_unresolved=base is not None)
    return pool.message_class(base.full_name if base else name)


def analyse(
    samples: Sequence[bytes], known: Descriptor | None, max_depth: int, judge: Judge
) -> Survey:
    """Return the survey, with a verdict on each field and one shape for each type."""
    survey = Survey(samples, known, max_depth, opens_any=not judge.is_plain)
    judge.judge(survey.shapes[::-1])
    payloads = (values.child for values in survey.payloads.values() if values.child)
    roots = list(
        dict.fromkeys([survey.root, *(each for each in survey.shapes if each.known), *payloads])
    )
    Merger(roots).merge()
    judge.judge(reachable(roots)[::-1])
    return survey
