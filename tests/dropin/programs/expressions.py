"""Prints what each line of expressions.txt gives, or the class of what it raises."""

import copy
import datetime
import decimal
import enum
import inspect
import pickle
import warnings
from importlib import import_module
from pathlib import Path
from unittest import mock

import backend
import numpy
from google import protobuf
from google.protobuf import (
    descriptor,
    descriptor_database,
    descriptor_pb2,
    descriptor_pool,
    json_format,
    message,
    message_factory,
    struct_pb2,
    text_encoding,
    text_format,
    timestamp_pb2,
    unknown_fields,
)
from google.protobuf.internal import well_known_types

two, three, edition, known = backend.generated()
MODULES = [copy, datetime, pickle, numpy, descriptor, descriptor_database, descriptor_pool]
MODULES += [json_format, message, message_factory, text_format, unknown_fields]
MODULES += [inspect, text_encoding, well_known_types]
ERRORS = (ValueError, KeyError, IndexError, TypeError, AttributeError, OverflowError, RuntimeError)


class Number(enum.IntEnum):
    ONE = 1


class Word(enum.StrEnum):
    RED = "RED"


VALUES = [True, 1, -1, 1.0, 1.5, 1e300, 2**31, 2**64, 10**400, "1", "RED", b"1", b"\xff"]
VALUES += [bytearray(b"1"), None, [1], decimal.Decimal(1), Number.ONE, Word.RED]
VALUES += [numpy.float32(1), numpy.int64(1)]
if protobuf.__version__ >= "6.32":
    VALUES.append(numpy.bool_(1))
KINDS = ("int32", "uint64", "float", "double", "bool", "string", "bytes", "color")


def nested(levels):
    inner = outer = two.Sink()
    for _ in range(levels):
        inner = inner.one_sink
    inner.one_int32 = 1
    return outer


def failing(function, *arguments):
    try:
        function(*arguments)
    except (message.Error, TypeError) as error:
        return type(error).__name__
    return "no error"


def patched(owner, name, value, function, *arguments):
    with mock.patch.object(owner, name, value):
        return function(*arguments)


def outcome(line, value=None):
    """A line that starts with `!` also gives the error's wording."""
    names = {module.__name__.rpartition(".")[2]: module for module in MODULES}
    names.update(two=two, three=three, known=known, value=value, nested=nested)
    names.update(s=two.Sink(), t=three.Sink(), k=known.Known(), pool=descriptor_pool.Default())
    names.update(File=descriptor_pb2.FileDescriptorProto, Timestamp=timestamp_pb2.Timestamp)
    names.update(import_module=import_module)
    names.update(failing=failing, patched=patched)
    names.update(Struct=struct_pb2.Struct, Value=struct_pb2.Value)
    *steps, last = line.removeprefix("!").split("; ")
    try:
        exec("\n".join(steps), names)
        return ascii(repr(eval(last, names)))
    except ERRORS as error:
        kind = next(each for each in ERRORS if isinstance(error, each))
        return f"{kind.__name__} {error if line[0] == '!' else ''}"
    except (message.Error, json_format.Error, text_format.Error, pickle.PickleError) as error:
        return f"{type(error)} {error if line[0] == '!' else ''}"


warnings.simplefilter("ignore")
for kind in KINDS:
    for value in VALUES:
        for line in (f"s.one_{kind} = value; s.one_{kind}", f"three.Sink(many_{kind}=[value])"):
            print(line, ascii(value)[:20], "->", outcome(line, value))
for line in Path(__file__).with_suffix(".txt").read_text(encoding="utf-8").splitlines():
    since, _, rest = line[1:].partition(" ") if line.startswith("@") else ("", "", line)
    if rest and not rest.startswith("#") and protobuf.__version__ >= since:
        print(line, "->", outcome(rest))
