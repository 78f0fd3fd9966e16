"""Whether two versions of a schema read the same data alike."""

import re
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from dynproto import (
    Descriptor,
    DescriptorPool,
    EnumDescriptor,
    Error,
    FieldDescriptor,
    ServiceDescriptor,
    json_format,
)
from dynproto._support.limits import DEFAULT_DEPTH
from dynproto.tools._compat import pairing
from dynproto.tools._compat.field_breaks import compare_encodings, compare_fields, nested_types
from dynproto.tools._compat.findings import Finding
from dynproto.tools._compat.json_breaks import compare_json_enums, compare_json_fields
from dynproto.tools._compat.reservations import compare_reservations
from dynproto.tools._compat.witnesses import encode_field, required_fields
from dynproto.tools._messages import parse_or_none
from dynproto.tools._paths import field_name, join
from dynproto.tools._types import fields_by_number


class _BreakTuple(NamedTuple):
    path: str
    reason: str
    payload: bytes | None


class Break(_BreakTuple):
    """A way in which two versions of a schema read data differently.

    `path` uses the old names. `payload` is a whole message of the type where `path` starts.

    Beside the tuple's three: the `rule`; the `file` and `line` in the new schema, 0 if it has no
    source; and for a break in JSON, the payload as the old schema writes it, in `json`.
    """

    rule: str = ""
    file: str = ""
    line: int = 0
    json: str | None = None


class _Pair(NamedTuple):
    """Two types that meet on the wire, reached from `parent` through the old field `through`."""

    old: Descriptor
    new: Descriptor
    path: str
    parent: "_Pair | None" = None
    through: FieldDescriptor | None = None


def check_compatibility(
    old: Descriptor | DescriptorPool,
    new: Descriptor | DescriptorPool,
    json: bool = False,
    *,
    require_reserved: bool = False,
    renames: Mapping[str, str] | None = None,
    ignore: Iterable[str] = (),
) -> list[Break]:
    """Return the ways in which content that `old` can hold is misread between the versions.

    Takes two message descriptors, whatever their names, or two pools, whose types and gRPC
    methods are paired by name, after the `renames` of packages or types. What only `new` can hold
    is not judged: for that, swap them. `json` adds what breaks in JSON, and `require_reserved` any
    removal that reserves nothing. `ignore` has patterns of `PLACE`, `RULE` or `RULE:PLACE`.
    """
    checker = _Checker(json=json, require_reserved=require_reserved)
    if isinstance(old, Descriptor) and isinstance(new, Descriptor):
        breaks = list(checker.types([_Pair(old, new, "")]))
    elif isinstance(old, DescriptorPool) and isinstance(new, DescriptorPool):
        breaks = list(checker.pools(old, new, renames or {}))
    else:
        given = f"{type(old).__name__} and {type(new).__name__}"
        raise TypeError(f"expected two message descriptors or two pools, got {given}")
    patterns = list(map(_pattern, [ignore] if isinstance(ignore, str) else ignore))
    return [each for each in breaks if not any(_is_named(each, pattern) for pattern in patterns)]


def _pattern(text: str) -> re.Pattern[str]:
    """`*` is any text, and a place includes all that is below it."""
    pieces = (
        ".*".join(map(re.escape, piece.split("*")))
        for piece in text.strip().rstrip("/").split("[*]")
    )
    return re.compile(r"\[\*\]".join(pieces) + r"(?:[./\[].*)?")


def _is_named(found: Break, pattern: re.Pattern[str]) -> bool:
    names = (
        found.rule,
        found.path,
        found.file,
        f"{found.rule}:{found.path}",
        f"{found.rule}:{found.file}",
    )
    return any(map(pattern.fullmatch, names))


class _Checker:
    def __init__(self, *, json: bool, require_reserved: bool) -> None:
        self._json = json
        self._policy = {"json": json, "require_reserved": require_reserved}
        self._types: set[tuple[Descriptor, Descriptor]] = set()
        self._enums: set[tuple[EnumDescriptor, EnumDescriptor]] = set()

    def pools(
        self, old: DescriptorPool, new: DescriptorPool, renames: Mapping[str, str]
    ) -> Iterator[Break]:
        roots = [
            _Pair(*pair, pair[0].full_name) for pair in pairing.paired_messages(old, new, renames)
        ]
        method_breaks = list(_compare_services(_services(old), _services(new), roots))
        yield from self.types(roots)
        for before, after in pairing.paired_enums(old, new, renames):
            for finding in self._enum_findings(before, after, None):
                yield _located(finding.rule, before.full_name, finding.reason, finding.element)
        yield from method_breaks
        moved = list(pairing.moved_packages(old, new, self._types))
        for package, example in moved:
            to = example.file.package
            reason = (
                f"nothing was paired with its types, which seem to be in {to or 'no package'} now; "
                f"to compare them, rename {package}={to}"
            )
            yield _located("unpaired", package, reason, example)
        if not (moved or pairing.is_anything_paired(old, self._types)):
            reason = (
                "nothing was paired, since no message has the same name in both; "
                "give renames, or compare two types"
            )
            yield _located("unpaired", "", reason, None)

    def types(self, roots: list[_Pair]) -> Iterator[Break]:
        """Breadth first, so that each pair of types is reported once, at its shortest path."""
        queue = deque(roots)
        while queue:
            pair = queue.popleft()
            if pair[:2] in self._types or pair.old.is_placeholder or pair.new.is_placeholder:
                continue
            self._types.add((pair.old, pair.new))
            old_fields, new_fields = fields_by_number(pair.old), fields_by_number(pair.new)
            for finding in self._findings(pair, old_fields, new_fields):
                successor = finding.field and new_fields.get(finding.field.number)
                yield _as_break(pair, finding, finding.element or successor or pair.new)
            for field, old_type, new_type in nested_types(old_fields, new_fields):
                path = _path_to(pair, field) + "[*]" * (field.is_repeated and not field.is_map)
                queue.append(_Pair(old_type, new_type, path, pair, field))

    def _findings(
        self, pair: _Pair, old: dict[int, FieldDescriptor], new: dict[int, FieldDescriptor]
    ) -> Iterator[Finding]:
        on_wire = [*compare_encodings(pair.old, pair.new), *compare_fields(old, new)]
        yield from on_wire
        yield from compare_reservations(pair.old, pair.new, None, **self._policy)
        # These types have a JSON form of their own, in which no field has a name.
        if self._json and not (pair.old.well_known_name or pair.new.well_known_name):
            retyped = {each.field for each in on_wire if each.rule in ("type", "count")}
            for each in compare_json_fields(pair.old, pair.new):
                is_said = each.rule == "json-type" and each.field in retyped
                if not (is_said or (each.rule == "json-name" and pair.old.is_map_entry)):
                    yield each
        for number, field in old.items():
            if field.enum_type and number in new and (successor := new[number].enum_type):
                yield from self._enum_findings(field.enum_type, successor, field)

    def _enum_findings(
        self, old: EnumDescriptor, new: EnumDescriptor, user: FieldDescriptor | None
    ) -> Iterator[Finding]:
        if (old, new) not in self._enums and not (old.is_placeholder or new.is_placeholder):
            self._enums.add((old, new))
            yield from compare_reservations(old, new, user, **self._policy)
            yield from compare_json_enums(old, new, user) if self._json else ()


def _services(pool: DescriptorPool) -> dict[str, ServiceDescriptor]:
    return {each.full_name: each for file in pool.files for each in file.services_by_name.values()}


def _compare_services(
    old: dict[str, ServiceDescriptor], new: dict[str, ServiceDescriptor], roots: list[_Pair]
) -> Iterator[Break]:
    """A call carries its method's name. The messages of methods that remain join `roots`."""
    for name, service in old.items():
        for method in service.methods:
            successor = new[name].methods_by_name.get(method.name) if name in new else None
            if successor is None:
                reason = "the method is gone, so calls to it fail"
                gone = _located("method", method.full_name, reason, new.get(name))
                gone.file = gone.file or service.file.name
                yield gone
                continue
            for side in ("client", "server"):
                streams = getattr(successor, f"{side}_streaming")
                if streams != getattr(method, f"{side}_streaming"):
                    change = "now streams" if streams else "no longer streams"
                    yield _located("method", method.full_name, f"the {side} {change}", successor)
            roots += [
                _Pair(method.input_type, successor.input_type, method.input_type.full_name),
                _Pair(method.output_type, successor.output_type, method.output_type.full_name),
            ]


def _path_to(pair: _Pair, field: FieldDescriptor) -> str:
    if pair.through is not None and pair.through.is_map:
        return f"{pair.path}[*]" if field.number == 2 else pair.path
    return join(pair.path, field_name(field))


def _located(
    rule: str, path: str, reason: str, element: Any, payload: bytes | None = None
) -> Break:
    found = Break(path, reason, payload)
    found.rule = rule
    if element is not None:
        found.file, found.line = element.file.name, element.line
    return found


def _as_break(pair: _Pair, finding: Finding, element: Any) -> Break:
    field, reason = finding.field, finding.reason
    path = pair.path if field is None else _path_to(pair, field)
    if pair.through is not None and pair.through.is_map and field and field.number == 1:
        reason = f"its key: {reason}"
    if pair.new.is_map_entry and pair.parent and pair.through:
        element = fields_by_number(pair.parent.new)[pair.through.number]
    root, payload = _whole_payload(pair, finding)
    found = _located(finding.rule, path, reason, element, payload)
    message = parse_or_none(root, payload) if payload and finding.rule.startswith("json") else None
    if message is not None:
        with suppress(Error):  # Such as an empty Value, which JSON cannot write.
            found.json = json_format.MessageToJson(message, indent=None)
    return found


def _whole_payload(pair: _Pair, finding: Finding) -> tuple[Descriptor, bytes | None]:
    if finding.records is None:
        return pair.old, None
    shown = [finding.field.number] if finding.field else []
    payload = required_fields(pair.old, without=shown) + finding.records
    for _ in range(DEFAULT_DEPTH):
        if pair.parent is None or pair.through is None:
            return pair.old, payload
        filler = required_fields(pair.parent.old, without=[pair.through.number])
        payload = filler + encode_field(pair.through, payload)
        pair = pair.parent
    return pair.old, None  # Too deep for a parser to take.
