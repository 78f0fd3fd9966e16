"""Equality of two messages of one layout. Floats are equal when their bits are."""

from struct import pack
from typing import Any

from dynproto.reflection._core.layout import Field
from dynproto.reflection._core.unknown_fields import same_unknown


def equal(first: Any, second: Any) -> bool:
    pending = [(first, second)]
    while pending:
        left, right = pending.pop()
        for number in left._values_.keys() | right._values_.keys():
            field = left._layout_.by_number[number]
            if not _same_field(field, left._present_(field), right._present_(field), pending):
                return False
        if not same_unknown(left._unknown_(), right._unknown_()):
            return False
    return True


def _same_field(field: Field, left: Any, right: Any, pending: list[tuple[Any, Any]]) -> bool:
    if left is None or right is None:
        return left is right
    if not field.is_container:
        return _same_values(field, [left], [right], pending)
    left, right = left._items, right._items
    if field.empty_array is not None:
        return bool(left.tobytes() == right.tobytes())
    if field.is_list:
        return len(left) == len(right) and _same_values(field, left, right, pending)
    return left.keys() == right.keys() and _same_values(
        field.value, list(left.values()), [right[key] for key in left], pending
    )


def _same_values(
    field: Field, left: list[Any], right: list[Any], pending: list[tuple[Any, Any]]
) -> bool:
    if field.is_message:
        pending += zip(left, right, strict=True)
        return True
    if isinstance(left[0], float):
        return pack(f"{len(left)}d", *left) == pack(f"{len(right)}d", *right)
    return left == right
