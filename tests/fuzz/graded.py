"""Targets that chance alone does not get through. Each raises PlantedError at its deepest."""

import json
import zlib
from functools import partial

import dynproto

SOURCE = """
syntax = "proto3";
message Step { string name = 1; int64 count = 2; }
message Job {
  string kind = 1; int32 size = 2; string owner = 3; bytes body = 4; uint32 sum = 5;
  repeated Step steps = 6; map<string, string> labels = 7; Step last = 8;
}
"""
Job = dynproto.load({"job.proto": SOURCE}).message_class("Job")
# As data, these cannot be read from any code.
WANTED = json.loads('["batch", "sort", 31337, "mallory"]')


class PlantedError(Exception):
    pass


def nested(job):
    if job.kind != WANTED[0] or job.owner != WANTED[3]:
        return
    for step in job.steps:
        if step.name == WANTED[1] and step.count == WANTED[2]:
            raise PlantedError


def computed_word(job):
    if job.owner == "-".join(reversed(WANTED[:2])).upper():
        raise PlantedError


def checksum(job):
    if job.sum == zlib.crc32(job.body) and job.body[:4] == WANTED[1].encode():
        raise PlantedError


def prefix_and_length(job):
    if job.kind.startswith(WANTED[3]) and len(job.kind) == 53:
        raise PlantedError


def letter_by_letter(job):
    matched = 0
    for ours, theirs in zip(WANTED[3], job.owner, strict=False):
        if ours != theirs:
            return
        matched += 1
    if matched == len(WANTED[3]):
        raise PlantedError


def tables(job):
    is_known = job.labels.get(WANTED[0]) in set(WANTED[3:])
    if is_known and job.last.count + 1000 == WANTED[2] and len(job.steps) > 11:
        raise PlantedError


class _Checker:
    async def __call__(self, job, word):
        try:
            match job.kind.lower(), job.size:
                case "rm", 777 if word in job.owner:
                    raise PlantedError
        finally:
            pass


any_callable = partial(_Checker(), word=WANTED[3])
TARGETS = {
    "Four nested conditions": nested,
    "A computed word": computed_word,
    "A checksum": checksum,
    "A prefix and a length": prefix_and_length,
    "A word, letter by letter": letter_by_letter,
    "A map, a set, a sum and a count": tables,
}


def at_first_finding():
    """Return a `progress` that ends a run. It sees a finding once before it is shrunk."""
    sightings = []

    def stop(report):
        sightings.extend(report.findings[:1])
        if len(sightings) > 1:
            raise KeyboardInterrupt

    return stop
