"""Which subscripts a field takes, and which of its elements they name."""

from collections.abc import Iterable
from typing import Any

from dynproto import FieldDescriptor
from dynproto.tools._paths.steps import (
    EVERY,
    Condition,
    Key,
    Selector,
    field_name,
    spell_selector,
    subscript,
)


def checked_selector(field: FieldDescriptor, key: Selector, written_name: str) -> Selector | None:
    """Return the subscript as the field needs it, or raise ValueError if it cannot be one."""
    name = field_name(field)
    if isinstance(key, Condition):
        return key
    if not field.is_repeated:
        # Who names a field by its number cannot know whether it is a list of one.
        if written_name.isdigit() and 0 in indexes(key, 1):
            return None
        raise ValueError(f"{name} is neither repeated nor a map, so it takes no {subscript(key)}")
    if key is EVERY or (isinstance(key, slice) and not field.is_map):
        return key
    key_type = field.map_key.type if field.map_key else field.TYPE_INT64
    if key_type == field.TYPE_STRING:
        # Shells eat quotes, so a bare key is taken as text.
        return key if isinstance(key, str | bytes) else spell_selector(key)
    if type(key) is not (bool if key_type == field.TYPE_BOOL else int):
        wanted = "true or false" if key_type == field.TYPE_BOOL else "an integer"
        raise ValueError(f"the subscript of {name} is {wanted}, not {subscript(key)}")
    return key


def has_names_for_keys(field: FieldDescriptor) -> bool:
    return field.map_key is not None and field.map_key.type == field.TYPE_STRING


def indexes(key: Selector, length: int) -> range:
    """Return the indexes that a subscript names in a list; for a filter, those that it tests."""
    if isinstance(key, slice):
        return range(0) if key.step == 0 else range(length)[key]
    if type(key) is int and -length <= key < length:
        return range(key % length, key % length + 1)
    return range(length if key is EVERY or isinstance(key, Condition) else 0)


def picked(held: Any, key: Selector, *, is_map: bool) -> Iterable[tuple[Key, Any]]:
    """Return the keys and values of the elements that a subscript names, or that a filter tests."""
    if key is EVERY or isinstance(key, Condition):
        return held.items() if is_map else enumerate(held)
    if not is_map:
        return [(index, held[index]) for index in indexes(key, len(held))]
    assert isinstance(key, int | str | bytes)
    try:
        # Indexing alone would add the key.
        return [(key, held[key])] if key in held else []
    except ValueError:  # outside the range of the key's type
        return []
