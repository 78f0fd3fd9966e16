"""Asks the protovalidate library which of its schema's rules a message breaks."""

import warnings
from collections.abc import Iterator
from functools import lru_cache
from importlib import import_module
from typing import Any, NamedTuple

from dynproto import Descriptor, DynamicMessage, Error, FileDescriptor, SchemaWarning
from dynproto.tools._messages import require_message, serialize
from dynproto.tools._paths.steps import Step, spell
from dynproto.tools._types import reachable_types

_MISSING = "missing"


class RuleError(Error, ValueError):
    """A rule of protovalidate is faulty, cannot be evaluated, or cannot be met."""


class EvaluationError(RuleError):
    """A rule has no value for this message, as when it divides by zero."""


class Violation(NamedTuple):
    """`path` is "" for the message itself, and may end in the name of a oneof.

    `rule` is protovalidate's id, such as "string.min_len", or "missing" for a field that is
    declared `required`. `for_key` blames a map's key.
    """

    path: str
    rule: str
    message: str
    for_key: bool = False

    def __str__(self) -> str:
        return f"{self.path}{self.path and ': '}{self.message}{self.rule and f' [{self.rule}]'}"


def validate(message: DynamicMessage) -> list[Violation]:
    """Return the required fields that a message lacks, then the protovalidate rules it breaks.

    Rules, if the schema has any, need the `validate` extra. RuleError means that one is faulty or
    has no value for this message. As in protovalidate, the payload of an Any is not looked into.
    """
    require_message(message)
    missing = message.FindInitializationErrors()
    found = [Violation(path, _MISSING, "the required field is not set") for path in missing]
    return found + violations(message) if _may_have_rules(message.DESCRIPTOR) else found


@lru_cache(maxsize=256)
def _may_have_rules(descriptor: Descriptor) -> bool:
    """Warn of rules that would otherwise seem to have been checked."""
    types = list(reachable_types(descriptor))
    if any("buf/validate/validate.proto" in each.file.missing_imports for each in types):
        raise RuleError("the rules cannot be read, since buf/validate/validate.proto is missing")
    packages = {
        field.file.package
        for each in types
        for element in (each, *each.oneofs, *each.all_fields)
        if element.has_options
        for field, _ in element.GetOptions().ListFields()
    }
    if "validate" in packages:
        reason = "has rules of protoc-gen-validate, which are not checked; only protovalidate's are"
        warnings.warn(SchemaWarning(f"{descriptor.full_name} {reason}"), stacklevel=3)
    return "buf.validate" in packages


def violations(message: DynamicMessage) -> list[Violation]:
    """Return the rules that a message breaks. Raise RuleError if protovalidate cannot tell."""
    library = _imported("protovalidate")
    descriptor = message.DESCRIPTOR
    try:
        validator, their_class = _judge_of(descriptor)
    except ValueError as error:  # As for an edition that is too new for it.
        raise RuleError(f"protovalidate cannot read {descriptor.file.name}: {error}") from error
    try:
        theirs = their_class.from_binary(serialize(message))
    except (ValueError, RecursionError) as error:
        raise EvaluationError(f"protovalidate cannot read the message: {error}") from error
    try:
        found = [each.proto for each in validator.collect_violations(theirs)]
    except library.CompilationError as error:
        raise RuleError(f"a rule in {descriptor.full_name} is faulty: {error}") from error
    except library.EvaluationError as error:
        raise EvaluationError(f"a rule in {descriptor.full_name} failed: {error}") from error
    return [
        Violation(spell(_steps(each.field)), each.rule_id, each.message, each.for_key)
        for each in found
    ]


def _imported(name: str) -> Any:
    try:
        return import_module(name)
    except ModuleNotFoundError:
        hint = "checking rules needs the validate extra: pip install protovalidate"
        raise ModuleNotFoundError(hint, name="protovalidate") from None


@lru_cache(maxsize=256)
def _judge_of(descriptor: Descriptor) -> tuple[Any, Any]:
    validator, registry = _validator_of(descriptor.file)
    return validator, registry.message(descriptor.full_name).type


@lru_cache(maxsize=32)
def _validator_of(file: FileDescriptor) -> tuple[Any, Any]:
    """The library reads messages of protobuf-py, which it brings, so the schema is copied there."""
    well_known = _imported("protobuf.wkt")
    files = [well_known.FileDescriptorProto.from_binary(each.serialized_pb) for each in _used(file)]
    registry = well_known.FileDescriptorSet(file=files).to_registry()
    return _imported("protovalidate").Validator(registry), registry


def _used(file: FileDescriptor) -> list[FileDescriptor]:
    """Return a file and all that it imports, each after its own imports."""
    done: dict[FileDescriptor, None] = {}
    pending = [file]
    while pending:
        if missing := [each for each in pending[-1].dependencies if each not in done]:
            pending += missing
        else:
            done[pending.pop()] = None
    return list(done)


def _steps(path: Any) -> Iterator[Step]:
    for element in path.elements if path is not None else ():
        name = element.field_name
        # An extension is in brackets there, and in parentheses here.
        name = f"({name[1:-1]})" if name.startswith("[") else name
        yield Step(name, None if element.subscript is None else element.subscript.value)
