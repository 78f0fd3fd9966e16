"""What a notebook shows of a message, a descriptor or a difference, as rows that open lazily."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from dynproto import (
    Descriptor,
    DynamicMessage,
    EnumDescriptor,
    FieldDescriptor,
    FileDescriptor,
    GetMessageClass,
    MethodDescriptor,
    OneofDescriptor,
    ServiceDescriptor,
)
from dynproto._support.limits import LIST_START, LONG_LIST
from dynproto.tools._paths import Step, resolve_path
from dynproto.tools._paths.following import Match
from dynproto.tools._paths.steps import spell
from dynproto.tools._types import is_any, value_field
from dynproto.tools._viewing.declarations import choice_of, comment_of, declaration
from dynproto.tools._viewing.parts import Part
from dynproto.tools._viewing.values import HIDDEN, counted, preview, scalar_text

LONGEST_TEXT = 160
_MARKS = {"added": "+", "removed": "-", "changed": "~"}


class Row(NamedTuple):
    """`length` is how many rows are under it, of which `inner` may give only the first."""

    name: str
    text: str = ""
    length: int = 0
    inner: Callable[[], Iterable["Row"]] = tuple


def of_message(message: DynamicMessage) -> Row:
    return _of_part(Part(message))


def of_container(container: Any, field: FieldDescriptor) -> Row:
    holder = Part(GetMessageClass(field.containing_type)())
    return _of_part(holder._inner(Match(container, holder._match, field)))


def _of_part(part: Part) -> Row:
    if _is_hidden(part):
        return Row(part.name, HIDDEN)
    if not part._match.is_container:
        return Row(
            part.name, part.summary, len(part.children), lambda: map(_of_part, part.children)
        )
    count = len(part.value)
    shown = _shown(count)
    field = part.field
    if field is not None and (field.is_map or field.message_type):
        return Row(part.name, part.summary, count, lambda: map(_of_part, map(part._element, shown)))
    return Row(part.name, _listed(part.value, field))


def _shown(count: int) -> range:
    return range(count if count <= LONG_LIST else LIST_START)


def _listed(values: Any, field: FieldDescriptor | None) -> str:
    texts = [scalar_text(values[place], field) for place in _shown(len(values))]
    listed = f"[{', '.join(texts)}]"
    if len(texts) == len(values) and len(listed) <= LONGEST_TEXT:
        return listed
    return f"{counted(len(values), 'item')} {listed[:-1]}, …]"


def _is_hidden(part: Part) -> bool:
    holder, field = part._match.parent, part._match._via
    if holder is None or field is None:
        return False
    descriptor = holder.value.DESCRIPTOR
    if isinstance(field, int):
        return any(each.number == field and each.is_redacted for each in descriptor.all_fields)
    if is_any(descriptor) and field.name == "value":
        # The payload did not open, and its bytes may hold what its type would hide.
        return descriptor.file.pool.type_for_url(holder.value.GetField("type_url")) is not None
    return field.is_redacted


def of_element(element: Any, above: tuple[Any, ...] = ()) -> Row:
    """A field opens to its type's members, unless it is inside that type already."""
    held = element
    if isinstance(element, FieldDescriptor):
        held = value_field(element).message_type or value_field(element).enum_type
    members = [] if held in above else _members(held)
    comment = comment_of(element)
    return Row(
        declaration(element),
        f"// {comment}" if comment else "",
        len(members),
        lambda: (of_element(each, (*above, held)) for each in members),
    )


def _members(element: Any) -> list[Any]:
    match element:
        case FileDescriptor():
            kinds = element.services_by_name, element.message_types_by_name
            others = element.enum_types_by_name, element.extensions_by_name
            return [each for named in (*kinds, *others) for each in named.values()]
        case Descriptor():
            return list(dict.fromkeys(choice_of(each) or each for each in element.all_fields))
        case OneofDescriptor():
            return list(element.fields)
        case EnumDescriptor():
            return list(element.values)
        case ServiceDescriptor():
            return list(element.methods)
        case MethodDescriptor():
            return [element.input_type, element.output_type]
    return []


def of_differences(differences: list[Any]) -> Row:
    count = len(differences)
    return Row(counted(count, "difference"), "", count, lambda: map(of_difference, differences))


def of_difference(difference: Any) -> Row:
    mark = _MARKS[difference.kind]
    steps: tuple[Step, ...] = ()
    if difference.path and difference._descriptor is not None:
        steps = resolve_path(difference._descriptor, difference.path)
    for count, step in enumerate(steps):
        field = step.field
        # The bytes of an Any are compared where its type changed, or they are damaged.
        is_packed = field and is_any(field.containing_type) and field.name == "value"
        if field and (field.is_redacted or is_packed):
            return Row(f"{mark} {spell([*steps[:count], step._replace(key=None)])}", HIDDEN)
    field = steps[-1].field if steps else None
    sides = [each for each in (difference.left, difference.right) if each is not None]
    messages = [each for each in sides if isinstance(each, DynamicMessage)]
    text = " → ".join(_side(each, field and value_field(field)) for each in sides)
    rows = list(map(of_message, messages))
    if len(rows) == 1:
        return rows[0]._replace(name=f"{mark} {difference.path}")
    return Row(f"{mark} {difference.path}", text, len(rows), lambda: rows)


def _side(value: Any, field: FieldDescriptor | None) -> str:
    if isinstance(value, list):
        return _listed(value, None)
    return preview(value) if isinstance(value, DynamicMessage) else scalar_text(value, field)
