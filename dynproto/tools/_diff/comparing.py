"""The differences between two messages."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from importlib import import_module
from itertools import zip_longest
from operator import attrgetter
from typing import Any, Literal, NamedTuple, TypeAlias

from dynproto import Descriptor, DynamicMessage, FieldDescriptor
from dynproto._support.recursion import Nested, flatten
from dynproto.tools._diff.alignment import gaps, match_equal, match_similar
from dynproto.tools._diff.fingerprints import Fingerprinter, Rough, Rules, features, same_scalar
from dynproto.tools._diff.versions import as_one_version
from dynproto.tools._messages import open_any, require_message, unknown_fields
from dynproto.tools._paths import (
    EVERY,
    Step,
    field_name,
    join,
    payload_name,
    resolve_path,
    subscript,
)
from dynproto.tools._paths.matching import Matcher
from dynproto.tools._paths.steps import ANY_PAYLOAD, EVERY_FIELD
from dynproto.tools._types import value_field

_NOTEBOOK = "dynproto.tools._viewing.notebook"


class _Difference(NamedTuple):
    path: str
    kind: Literal["added", "removed", "changed"]
    left: Any
    right: Any


class _InNotebook:
    def _repr_html_(self) -> str:
        return str(import_module(_NOTEBOOK).to_html(self))

    def _repr_pretty_(self, printer: Any, is_cycle: bool) -> None:
        import_module(_NOTEBOOK).pretty(self, printer)


class Difference(_InNotebook, _Difference):
    """One value that differs, as `(path, kind, left, right)`. The side that lacks it is None.

    `kind` is "added", "removed" or "changed". An index in `path` is the left message's, except
    the last index of something added.
    """

    # The type that the path starts in, by which a notebook knows what to hide.
    _descriptor: Descriptor | None = None

    def __getstate__(self) -> None:
        """A pickle does without the schema."""


class _Differences(_InNotebook, list[Difference]):
    def __reduce__(self) -> Any:
        return list, (list(self),)


# An element's index in each list that has it.
_Sides: TypeAlias = tuple[int | None, int | None]


def diff(
    left: DynamicMessage,
    right: DynamicMessage,
    ignore: Iterable[str] = (),
    keys: Mapping[str, str] | None = None,
    tolerance: float = 0.0,
) -> list[Difference]:
    """Return what differs between two messages of one type, in field order.

    Lists are aligned, so an insertion is one difference. `ignore` holds paths to leave out.
    `keys` maps the path of a list of messages to the field that identifies an element; such a
    list's order does not count. Floats at most `tolerance` apart are equal.

    Two versions of the type are read as one, the left if that misreads nothing. If each misreads
    the other, the whole message is one difference, with an empty path.
    """
    require_message(left)
    require_message(right)
    if not tolerance >= 0:
        raise ValueError(f"tolerance must be zero or more, got {tolerance}")
    descriptor = left.DESCRIPTOR
    if right.DESCRIPTOR.full_name != descriptor.full_name:
        raise TypeError(f"cannot compare {descriptor.full_name} with {right.DESCRIPTOR.full_name}")
    if right.DESCRIPTOR is not descriptor:
        if (pair := as_one_version(right, left)) is None:
            return _Differences([Difference("", "changed", left, right)])
        right, left = pair
        descriptor = left.DESCRIPTOR
    ignored = [ignore] if isinstance(ignore, str) else ignore
    rules = Rules(
        Matcher([(resolve_path(descriptor, path), True) for path in ignored], left),
        Matcher([(_keyed_list(descriptor, *pair), pair[1]) for pair in (keys or {}).items()], left),
    )
    differ = _Differ(tolerance)
    found = _Differences(flatten(differ.messages(left, right, "", rules.at(None, left, right))))
    for difference in found:
        difference._descriptor = descriptor
    return found


def _keyed_list(descriptor: Descriptor, path: str, key: str) -> tuple[Step, ...]:
    steps = resolve_path(descriptor, path)
    last = steps[-1] if steps else Step("")
    # After `..` or an Any of unstated type, the key can only be checked against the data.
    if not any(step.descends or step.name in (ANY_PAYLOAD, EVERY_FIELD) for step in steps):
        field = last.field
        is_list = field and field.is_repeated and not field.is_map and last.key in (None, EVERY)
        if field is None or field.message_type is None or not is_list:
            raise ValueError(f"path {path!r}: only a list of messages can be matched by a key")
        resolve_path(field.message_type, key)
    return (*steps[:-1], last._replace(key=None))


def _between(path: str, left: Any, right: Any) -> Difference:
    if left is None:
        return Difference(path, "added", None, right)
    return Difference(path, "removed" if right is None else "changed", left, right)


class _Differ:
    def __init__(self, tolerance: float) -> None:
        self._tolerance = tolerance
        self._fingerprinter = Fingerprinter(tolerance)

    def messages(
        self, left: DynamicMessage, right: DynamicMessage, path: str, rules: Rules
    ) -> "Nested[Difference]":
        if rules.is_ignored():
            return
        old, new = open_any(left, rules.anys_above), open_any(right, rules.anys_above)
        if old is None or new is None or old.DESCRIPTOR is not new.DESCRIPTOR:
            old = new = None
        lefts, rights = dict(left.ListFields()), dict(right.ListFields())
        for field in sorted(lefts.keys() | rights.keys(), key=attrgetter("number")):
            name = field_name(field)
            inner = rules.field(name, field)
            if inner.is_ignored() or (old is not None and name == "value"):
                continue
            if field.has_presence:
                values = lefts.get(field), rights.get(field)
            else:
                values = left.GetField(field), right.GetField(field)
            compare = self._lists if field.is_repeated else self._values
            yield from (self._maps if field.is_map else compare)(
                field, *values, join(path, name), inner
            )
        if old is not None and new is not None:
            inner_path = join(path, payload_name(old.DESCRIPTOR))
            yield self.messages(old, new, inner_path, rules.payload(old, new))
        yield from self._unknown(left, right, path, rules)

    def _values(
        self, field: FieldDescriptor, left: Any, right: Any, path: str, rules: Rules
    ) -> "Nested[Difference]":
        rules = rules.at(field, left, right)
        if rules.is_ignored():
            return
        if left is None or right is None:
            yield _between(path, left, right)
        elif field.message_type is not None:
            yield self.messages(left, right, path, rules)
        elif not same_scalar(left, right, self._tolerance):
            yield _between(path, left, right)

    def _unknown(
        self, left: DynamicMessage, right: DynamicMessage, path: str, rules: Rules
    ) -> Iterator[Difference]:
        lefts, rights = unknown_fields(left), unknown_fields(right)
        for number in sorted(lefts.keys() | rights.keys()):
            declared = left.DESCRIPTOR.fields_by_number.get(number)
            if rules.field(declared.name if declared else str(number), declared).is_ignored():
                continue
            sides = lefts.get(number), rights.get(number)
            if sides[0] != sides[1]:
                values = ([value for _, value in side] if side else None for side in sides)
                yield _between(join(path, str(number)), *values)

    def _maps(
        self, field: FieldDescriptor, left: Any, right: Any, path: str, rules: Rules
    ) -> "Nested[Difference]":
        of_values = value_field(field)
        lefts, rights = dict(left.items()), dict(right.items())
        for key in sorted(lefts.keys() | rights.keys(), key=lambda key: (type(key) is bytes, key)):
            values = lefts.get(key), rights.get(key)
            yield from self._values(of_values, *values, path + subscript(key), rules.element(key))

    def _lists(
        self, field: FieldDescriptor, left: Any, right: Any, path: str, rules: Rules
    ) -> "Nested[Difference]":
        old, new = list(left), list(right)
        key = next(iter(rules.keys.matches()), None) if field.message_type else None
        if key is None and (not old or not new or len(old) == len(new) == 1):
            # Nothing to align, and fingerprints at every level of a chain would be quadratic.
            unequal: Iterable[_Sides] = zip_longest(range(len(old)), range(len(new)))
        else:
            unequal = self._unequal_elements(field, old, new, rules, key)
        for i, j in unequal:
            index, length = (j, len(new)) if i is None else (i, len(old))
            assert index is not None
            values = None if i is None else old[i], None if j is None else new[j]
            yield from self._values(
                field, *values, f"{path}[{index}]", rules.element(index, length)
            )

    def _unequal_elements(
        self, field: FieldDescriptor, old: list[Any], new: list[Any], rules: Rules, key: str | None
    ) -> list[_Sides]:
        lefts, rights = self._fingerprinter.of_lists(field, (old, new), rules)
        if key is None:
            return _align(lefts, rights, are_messages=field.message_type is not None)
        groups: dict[Hashable, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
        for side, values in enumerate((old, new)):
            for index, value in enumerate(values):
                groups[self._fingerprinter.key_of(value, key)][side].append(index)
        unequal: list[_Sides] = []
        for rows, columns in groups.values():
            # Elements that share a key, or have none, are aligned among themselves.
            group = [lefts[i] for i in rows], [rights[j] for j in columns]
            if group[0] != group[1]:
                unequal += [
                    (None if i is None else rows[i], None if j is None else columns[j])
                    for i, j in _align(*group, are_messages=True)
                ]
        return unequal


def _align(lefts: Sequence[Any], rights: Sequence[Any], *, are_messages: bool) -> list[_Sides]:
    """Return the indexes of the elements that may differ, paired where they correspond."""
    rows, columns = range(len(lefts)), range(len(rights))
    is_rough = bool(lefts) and isinstance(lefts[0], Rough)
    pairs = match_equal(lefts, rights, attrgetter("shape") if is_rough else None)
    for removed, added in list(gaps(pairs, rows, columns)):
        if are_messages:
            pairs += match_similar(
                removed, added, lambda i: features(lefts[i]), lambda j: features(rights[j])
            )
        else:
            pairs += zip(removed, added, strict=False)
    unequal: list[_Sides] = []
    row = column = 0
    for i, j in [*sorted(pairs), (len(lefts), len(rights))]:
        if row < i or column < j:
            unequal += [(each, None) for each in range(row, i)]
            unequal += [(None, each) for each in range(column, j)]
        if i < len(lefts) and lefts[i] != rights[j]:
            unequal.append((i, j))
        row, column = i + 1, j + 1
    return unequal
