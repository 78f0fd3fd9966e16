"""The comments of an inferred schema: the evidence for each field, and its other readings."""

import json
from datetime import UTC, datetime
from itertools import islice

from dynproto import wire
from dynproto.raw._inference import numbers
from dynproto.raw._inference.evidence import Shape, Values, Verdict
from dynproto.raw._inference.judging import TIMESTAMP

_BEYOND_DOUBT = 10
_EXAMPLES = 3
_LONGEST_EXAMPLE = 24


def on_field(holder: Shape, values: Values, verdict: Verdict) -> str:
    presence = f"In {values.instances:,} of {holder.instances:,}"
    if values.most > 1:
        presence += f", up to {values.most:,} in one"
    examples = _examples(values, verdict)
    remark = f"{presence}: {examples}." if examples else f"{presence}."
    others = [f"packed {each.kind}" if each.is_packed else each.kind for each in verdict.others]
    if verdict.kind == "map":
        others = ["a list of pairs, if their order matters"]
    elif verdict.kind in ("message", "group") and values.size:
        is_doubtful = values.child is None or values.child.weight < _BEYOND_DOUBT
        others = others if is_doubtful else []
        if values.child and values.child.inexact:
            remark += " Writing puts its fields in order."
    elif verdict.kind == "string" and values.size:
        others.remove("bytes")
    elif verdict.kind == "int64" and not verdict.is_packed:
        others = [each for each in others if each != "uint64"]
    return f"{remark} Or {', '.join(others)}." if others else remark


def _examples(values: Values, verdict: Verdict) -> str:
    if values.wire_type == wire.LENGTH_DELIMITED and not values.size:
        return "always empty"
    if verdict.kind == TIMESTAMP and values.child:
        latest = values.child.fields[1][wire.VARINT].largest
        return f"up to {datetime.fromtimestamp(latest, UTC):%Y-%m-%d %H:%M:%S}"
    if verdict.kind == "map" and values.child:
        (keys,) = values.child.fields[1].values()
        return f"keys such as {_examples(keys, keys.verdict or verdict)}"
    if values.wire_type == wire.START_GROUP or (
        verdict.kind not in ("string", "bytes") and values.samples and not verdict.is_packed
    ):
        return ""
    if verdict.kind == "string":
        texts = (each.decode(errors="ignore") for each in islice(values.samples, _EXAMPLES))
        return ", ".join(
            json.dumps(text[:_LONGEST_EXAMPLE]) + "..." * (len(text) > _LONGEST_EXAMPLE)
            for text in texts
        )
    if values.samples:
        first = next(iter(values.samples))
        size = f"{values.largest:,} bytes"
        size = size if values.shortest == values.largest else f"{values.shortest:,} to {size}"
        if not verdict.is_packed:
            return f"{size}, such as {first[:8].hex()}{'...' * (len(first) > 8)}"
        listed = numbers.unpack(first, verdict.kind)
        return f"{size}, such as [{', '.join(map(str, listed[:4]))}{', ...' * (len(listed) > 4)}]"
    read = sorted((numbers.read_as(each, verdict.kind) for each in values.numbers), key=_order)
    if len(read) <= _EXAMPLES:
        return ", ".join(map(json.dumps, read))
    return f"such as {read[0]}, {read[len(read) // 2]}, {read[-1]}"


def _order(number: float) -> tuple[bool, float]:
    return (number != number, number if number == number else 0)
