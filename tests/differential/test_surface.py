"""What a program can find out about messages and containers is the same on both engines."""

import copy
import inspect
from collections import abc

import pytest

import dynproto

SOURCE = """
    syntax = "proto3";
    message Jar {
      repeated int32 counts = 1; repeated Jar jars = 2; Jar lid = 3;
      map<string, int32> stock = 4; map<string, Jar> shelves = 5;
    }
"""
PARTS = ["lid", "counts", "jars", "stock", "shelves", "DESCRIPTOR"]
ABSTRACT = [each for each in vars(abc).values() if inspect.isclass(each) and each is not type]
PROTOCOLS = [len, iter, reversed, hash, bool, copy.copy, lambda part: part[0:1]]


def jar():
    cls = dynproto.load({"jar.proto": SOURCE}).message_class("Jar")
    return cls(counts=[1, 2], jars=[{}, {}], stock={"a": 1}, shelves={"a": {}})


def pattern_of(part):
    match part:
        case [_, _]:
            return "sequence"
        case {"a": _}:
            return "mapping"
    return None


def outcome(function, *arguments):
    try:
        function(*arguments)
    except (AttributeError, KeyError, TypeError) as error:
        return type(error).__name__
    return "works"


def surface_of(name):
    part = getattr(jar(), name)
    names = [each for each in dir(part) if not each.startswith("_")]
    methods = [each for each in names if inspect.isroutine(getattr(part, each, None))]
    if isinstance(part, abc.Mapping):
        methods.remove("pop")  # As for `dict.pop`, a compiled signature cannot spell its default.
    return {
        "pattern": pattern_of(part),
        "names": names,
        "parameters": {
            each: [
                (parameter.name, parameter.kind, parameter.default)
                for parameter in inspect.signature(getattr(part, each)).parameters.values()
            ]
            for each in methods
        },
        "abstract": [
            each.__name__
            for each in ABSTRACT
            if each.__name__ in abc.__all__ and each.__name__ != "ByteString"
            if isinstance(part, each)
        ],
        "protocols": [outcome(each, part) for each in PROTOCOLS],
        "new attribute": outcome(setattr, part, "other", 1),
    }


@pytest.mark.parametrize("name", PARTS)
def test_the_engines_show_the_same(on_both_engines, name):
    assert on_both_engines(surface_of, name)["new attribute"] == "AttributeError"


def test_lists_and_maps_match_patterns():
    patterns = [pattern_of(getattr(jar(), name)) for name in PARTS]
    assert patterns == [None, "sequence", "sequence", "mapping", "mapping", None]
