"""Finds the descriptors that a compiled program or library embeds."""

import re
from collections.abc import Iterator

from dynproto._support.errors import SchemaError
from dynproto.schema._sources.descriptor_shape import LONGEST_NAME, has_usual_name, measure, split
from dynproto.schema._sources.embedded import gzipped

MAX_FALSE_LEADS = 200_000

_PROGRAM_START = re.compile(
    rb"\x7fELF | MZ | [\xce\xcf]\xfa\xed\xfe | \xfe\xed\xfa[\xce\xcf] | !<arch>\n | \x00asm"
    # A universal Mach-O file. A Java class has the same magic, and then a larger number.
    rb"| \xca\xfe\xba[\xbe\xbf]\x00\x00\x00[\x01-\x1f]",
    re.VERBOSE,
)
_AFTER_NAME = (
    rb"(?: \x12[\x80-\xff]?[\x01-\x7f]\w | \x1a[\x80-\xff]?[\x01-\x7f][^\x00-\x1f]"
    rb'| ["*2:][\x80-\xff]{0,3}[\x01-\x7f]\n | B | b\x06proto | b\x08editions)'
)
_NAME_END = re.compile(rb"\.proto(?:devel)?" + _AFTER_NAME, re.VERBOSE)
_START = re.compile(
    rb"\n(?=(?:[\x07-\x7f]|[\x80-\xff][\x01-\x07])[^\x00-\x1f]{1,%d}%s)"
    % (LONGEST_NAME, _NAME_END.pattern),
    re.VERBOSE,
)
_WINDOW = 16_384
_WINDOW_OVERLAP = 32


def is_program(head: bytes) -> bool:
    """Say whether these are the first bytes of an executable, a library or an object file."""
    return _PROGRAM_START.match(head) is not None


class _FalseLeads:
    """Bounds the work spent on bytes that only begin like a descriptor."""

    def __init__(self) -> None:
        self._count = 0

    def add(self, count: int) -> None:
        self._count += count
        if self._count > MAX_FALSE_LEADS:
            raise SchemaError(
                f"gave up after {MAX_FALSE_LEADS:,} fragments that only look like descriptors"
            )


def scan(data: bytes) -> list[tuple[int, bytes]]:
    """Return each embedded descriptor, plain or gzipped, after its offset."""
    false_leads = _FalseLeads()
    return sorted([*_plain(data, false_leads), *_gzipped(data, false_leads)])


def _plain(data: bytes, false_leads: _FalseLeads) -> Iterator[tuple[int, bytes]]:
    resume = 0
    for start in _likely_starts(data):
        if start < resume:
            continue
        resume = start + 1
        if not has_usual_name(data, start):
            false_leads.add(1)
            continue
        extent = measure(data, start)
        if extent.is_descriptor:
            resume = extent.end
            yield start, data[start : extent.end]
        else:
            false_leads.add(1 + extent.records + (extent.end - start) // 8)


def _likely_starts(data: bytes) -> Iterator[int]:
    """Leap to each ".proto", which is quick, and look for a name's start only around those."""
    position = 0
    while hit := _NAME_END.search(data, position):
        end = hit.start() + _WINDOW
        for start in _START.finditer(data, max(0, hit.start() - LONGEST_NAME - 3), end):
            yield start.start()
        position = end - _WINDOW_OVERLAP


def _gzipped(data: bytes, false_leads: _FalseLeads) -> Iterator[tuple[int, bytes]]:
    inflater = gzipped.Inflater()
    start = -1
    while (start := data.find(gzipped.MAGIC, start + 1)) >= 0:
        inflated = inflater.inflate(data, start)
        files = split(inflated) if inflated else None
        if not files:
            false_leads.add(1)
        for file in files or ():
            yield start, file
