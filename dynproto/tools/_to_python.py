"""A message as plain dicts and lists."""

from typing import Any

from dynproto import DynamicMessage, FieldDescriptor
from dynproto.json_format._printing.from_bytes import dicts_from_bytes
from dynproto.json_format._printing.options import JsonOptions
from dynproto.reflection._core.cursor import read_level
from dynproto.tools._messages import open_any, require_message
from dynproto.tools._paths import field_name, payload_name

_ANY_DEPTH = 1 << 30
_WITH_NAMES = JsonOptions(limit=_ANY_DEPTH, as_python=True)
_WITH_NUMBERS = JsonOptions(limit=_ANY_DEPTH, as_python=True, enum_numbers=True)


def to_python(message: DynamicMessage, *, enum_names: bool = False) -> dict[str, Any]:
    """Return the fields that are set as plain dicts and lists, sharing nothing with the message.

    Keys are the steps of a path: `name`, `(pkg.extension)`, and `(pkg.Type)` in place of the
    `value` of an Any that can be opened. Unknown fields are left out.
    """
    require_message(message)
    converted = dicts_from_bytes(message, _WITH_NAMES if enum_names else _WITH_NUMBERS)
    return convert_values(message, enum_names) if converted is None else converted[0]


def convert_values(message: DynamicMessage, enum_names: bool) -> dict[str, Any]:
    root: dict[str, Any] = {}
    pending = [(message, root, 0)]

    def convert(field: FieldDescriptor, value: Any, anys: int) -> Any:
        if field.message_type is not None:
            pending.append((value, {}, anys))
            return pending[-1][1]
        if enum_names and field.enum_type is not None:
            member = field.enum_type.values_by_number.get(value)
            return value if member is None else member.name
        return value

    while pending:
        source, target, anys = pending.pop()
        for layout_field, held in read_level(source)[0]:
            field = layout_field.descriptor
            if field.is_map:
                of_values = layout_field.value.descriptor
                plain: Any = {key: convert(of_values, value, anys) for key, value in held.items()}
            elif not field.is_repeated:
                plain = convert(field, held, anys)
            elif field.message_type is None and field.enum_type is None:
                plain = held
            else:
                plain = [convert(field, value, anys) for value in held]
            target[field_name(field)] = plain
        if (payload := open_any(source, anys)) is not None:
            target.pop("value", None)
            content = target[payload_name(payload.DESCRIPTOR)] = {}
            pending.append((payload, content, anys + 1))
    return root
