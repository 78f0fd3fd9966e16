"""A fault in the input, worded for the command: its place, likely cause and remedy."""

import click

import dynproto
from dynproto import DecodeError, Descriptor, records
from dynproto._support.limits import too_deep_parts
from dynproto.cli._reading import Reading
from dynproto.records import Format, RecordError


class DamageError(click.ClickException):
    """`readable` is a well-formed message made of what comes before the fault."""

    def __init__(self, message: str, readable: bytes = b"", number: int = 0) -> None:
        super().__init__(message)
        self.readable = readable
        self.number = number


def framing_advice(framing: str) -> str:
    return f"read it with --framing {framing}" + " or --delimited" * (framing == "varint")


def explain(
    error: RecordError,
    name: str,
    reading: Reading,
    stored: Format | None,
    descriptor: Descriptor | None,
) -> DamageError:
    """`stored` is None if the fault came before the file's form was known."""
    reason, hint = error.reason, error.hint
    if error.is_ambiguous:
        stated = " (or --framing single)" if reading.framing is None else ", or give --guess"
        return DamageError(f"{name}: {reason}; {framing_advice(str(error.likely_framing))}{stated}")
    if hint and hint == too_deep_parts(reading.max_depth)[1]:
        hint = "raise --max-depth to allow more"
    readable, cause = b"", ""
    if stored is None or stored.form != "binary":
        place = ":".join(map(str, filter(None, (name, error.line, error.line and error.column))))
        message = ": ".join(
            filter(None, (place, error.path, "; ".join(filter(None, (reason, hint)))))
        )
    else:
        place = f"{name}: message {error.number}" if error.number else name
        message = f"{place}: {DecodeError(reason, error.offset, error.path, hint=hint)}"
        if not error.likely_framing:
            readable, cause = _examine(error, reading, stored, descriptor)
    if error.likely_framing:
        cause = f"it has another framing; {framing_advice(error.likely_framing)}"
    return DamageError(message + f"\nLikely cause: {cause}." * bool(cause), readable, error.number)


def _examine(
    error: RecordError, reading: Reading, stored: Format, descriptor: Descriptor | None
) -> tuple[bytes, str]:
    salvaged = dynproto.raw.salvage(error.data, descriptor, max_recursion_depth=reading.max_depth)
    found = records.recognize(error.data) if salvaged.error else None
    if found is None or (error.number and not found.has_confluent_header):
        is_about_a_file = salvaged.form or salvaged.framing
        return salvaged.readable, "" if is_about_a_file else salvaged.cause
    options = [f"--from {found.form}"] * bool(found.form)
    if found.framing and found.framing != stored.framing:
        options += [f"--framing {found.framing}" + " or --delimited" * (found.framing == "varint")]
    options += ["--registry URL"] * (found.has_confluent_header and reading.registry is None)
    cause = found.cause + f"; read it with {' '.join(options)}" * bool(options)
    is_frame = found.framing == "grpc" or found.has_confluent_header
    first = dynproto.raw.salvage(
        found.first * is_frame, descriptor, max_recursion_depth=reading.max_depth
    )
    return first.readable, cause
