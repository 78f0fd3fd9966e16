"""Telling clients the schema, by server reflection."""

from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any

import dynproto
from dynproto import DescriptorPool, FileDescriptor
from dynproto.rpc._naming import services_of

_NOT_FOUND, _UNIMPLEMENTED = 5, 12
# The two versions of the protocol have the same field numbers.
_PROTOCOL = """
syntax = "proto3";
message Question {
  string host = 1;
  oneof about {
    string file = 3;
    string symbol = 4;
    Extension extension = 5;
    string extendee = 6;
    string services = 7;
  }
  message Extension { string extendee = 1; int32 number = 2; }
}
message Answer {
  string host = 1;
  Question question = 2;
  Files files = 4;
  Extensions extensions = 5;
  Services services = 6;
  Refusal refusal = 7;
  message Files { repeated bytes serialized = 1; }
  message Extensions { string extendee = 1; repeated int32 numbers = 2; }
  message Services { repeated Service listed = 1; }
  message Service { string name = 1; }
  message Refusal { int32 code = 1; string message = 2; }
}
"""


@cache
def _protocol() -> DescriptorPool:
    return dynproto.load({"reflection.proto": _PROTOCOL})


def reflect(pool: DescriptorPool, questions: Iterable[bytes], context: object) -> Iterator[bytes]:
    Question, Answer = map(_protocol().message_class, ("Question", "Answer"))
    sent: set[FileDescriptor] = set()
    for question in map(Question.FromString, questions):
        try:
            content = _answer(pool, question, sent)
        except KeyError:
            content = {"refusal": {"code": _NOT_FOUND, "message": "it is not in the schema"}}
        yield Answer(host=question.host, question=question, **content).SerializeToString()


def _answer(pool: DescriptorPool, question: Any, sent: set[FileDescriptor]) -> dict[str, Any]:
    match question.WhichOneof("about"):
        case "file":
            file = pool.FindFileByName(question.file)
        case "symbol":
            file = pool.FindFileContainingSymbol(question.symbol)
        case "extension":
            extendee = pool.FindMessageTypeByName(question.extension.extendee)
            file = pool.FindExtensionByNumber(extendee, question.extension.number).file
        case "extendee":
            extensions = pool.FindAllExtensions(pool.FindMessageTypeByName(question.extendee))
            numbers = [each.number for each in extensions]
            return {"extensions": {"extendee": question.extendee, "numbers": numbers}}
        case "services":
            return {"services": {"listed": [{"name": s.full_name} for s in services_of(pool)]}}
        case _:
            return {"refusal": {"code": _UNIMPLEMENTED, "message": "the question is unknown"}}
    return {"files": {"serialized": [each.serialized_pb for each in _with_imports(file, sent)]}}


def _with_imports(file: FileDescriptor, sent: set[FileDescriptor]) -> list[FileDescriptor]:
    """Return a file, then what it needs that this stream has not had."""
    files = [file]
    sent.add(file)
    for importer in files:
        missing = importer.missing_imports
        new = [e for e in importer.dependencies if e not in sent and e.name not in missing]
        sent.update(new)
        files += new
    return files
