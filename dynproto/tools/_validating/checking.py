"""Asks the protovalidate library which of its schema's rules a message breaks."""

from collections.abc import Iterator
from functools import lru_cache
from importlib import import_module
from typing import Any, NamedTuple

from dynproto import Descriptor, DynamicMessage, Error, FieldDescriptor, FileDescriptor
from dynproto.tools._messages import elements, open_any, require_message, serialize
from dynproto.tools._paths.steps import Step, field_name, join, payload_name, spell
from dynproto.tools._types import is_any, reachable_types, value_field
from dynproto.tools._validating.older_rules import (
    OLDER_RULES_FILE,
    RULES_FILE,
    is_skipped,
    is_waived,
    of_values,
    option,
    restated,
    rules_pool,
)

_MISSING = "missing"
_IGNORE_ALWAYS = 3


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


def validate(message: DynamicMessage, *, skip_any: bool = False) -> list[Violation]:
    """Return the required fields that a message lacks, then the rules that it breaks.

    Rules, protovalidate's or protoc-gen-validate's, need the `validate` extra. RuleError means that
    one is faulty or has no value for this message. The payload of an Any is checked too, if the
    pool has its type, unless `skip_any` asks for the verdict of protovalidate, which does not.
    """
    require_message(message)
    found, pending = [], [(message, "", 0)]
    for holder, path, anys_above in pending:
        missing = holder.FindInitializationErrors()
        own = [Violation(each, _MISSING, "the required field is not set") for each in missing]
        own += violations(holder) if _packages_of_rules(holder.DESCRIPTOR) else []
        found += [it._replace(path=join(path, it.path) if it.path else path) for it in own]
        if not skip_any:
            pending += _payloads(holder, path, anys_above)
    return found


def _payloads(
    root: DynamicMessage, path: str, anys_above: int
) -> Iterator[tuple[DynamicMessage, str, int]]:
    pending = [(root, path)]
    for holder, path in pending:
        pool = holder.DESCRIPTOR.file.pool
        if is_any(holder.DESCRIPTOR) and pool.type_for_url(holder.GetField("type_url")):
            if (payload := open_any(holder, anys_above)) is None:
                raise EvaluationError(f"the Any at {path or 'the top'} is damaged or too deep")
            yield payload, join(path, payload_name(payload.DESCRIPTOR)), anys_above + 1
        for field, held in holder.ListFields():
            if _may_lead_to_any(field):
                values = elements(field, held) if field.is_repeated else [(None, held)]
                name = field_name(field)
                pending += ((it, join(path, spell([Step(name, key)]))) for key, it in values)


@lru_cache(maxsize=4096)
def _may_lead_to_any(field: FieldDescriptor) -> bool:
    rules = option(field, "buf.validate.field") or {}
    is_ignored = _IGNORE_ALWAYS in (rules.get("ignore"), of_values(rules).get("ignore"))
    inner = value_field(field).message_type
    if inner is None or is_ignored or is_skipped(field):
        return False
    return any(map(is_any, reachable_types(inner)))


@lru_cache(maxsize=256)
def _packages_of_rules(descriptor: Descriptor) -> set[str]:
    types = list(reachable_types(descriptor))
    missing = {name for each in types for name in each.file.missing_imports}
    for name in missing & {RULES_FILE, OLDER_RULES_FILE}:
        raise RuleError(f"the rules cannot be read, since {name} is missing")
    return {"buf.validate", "validate"} & {
        field.file.package
        for each in types
        for element in (each, *each.oneofs, *each.all_fields)
        if element.has_options
        for field, _ in element.GetOptions().ListFields()
    }


def violations(message: DynamicMessage) -> list[Violation]:
    """Return the rules that a message breaks. Raise RuleError if protovalidate cannot tell."""
    library = _imported("protovalidate")
    descriptor = message.DESCRIPTOR
    try:
        validator, their_class = _judge_of(descriptor)
    except (ValueError, Error) as error:  # As for an edition that is too new for it.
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
    if "validate" in _packages_of_rules(descriptor):
        found = [it for it in found if not is_waived(message, list(_steps(it.field)), it.rule_id)]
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
    validator, registry = _validator_of(
        descriptor.file, "validate" in _packages_of_rules(descriptor)
    )
    return validator, registry.message(descriptor.full_name).type


@lru_cache(maxsize=32)
def _validator_of(file: FileDescriptor, has_older_rules: bool) -> tuple[Any, Any]:
    """The library reads messages of protobuf-py, which it brings, so the schema is copied there."""
    well_known = _imported("protobuf.wkt")
    used = {each.name: each.serialized_pb for each in _used(file)}
    if has_older_rules:
        needed = _used(rules_pool().FindFileByName(RULES_FILE))
        used = {each.name: each.serialized_pb for each in needed}
        used |= {each.name: restated(each) for each in _used(file)}
    files = list(map(well_known.FileDescriptorProto.from_binary, used.values()))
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
