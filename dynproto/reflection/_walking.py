"""The operations that visit every message in a tree. Neither recurses."""

from __future__ import annotations

from typing import Any

from dynproto.reflection._core.faults import path_step
from dynproto.reflection._core.layout import Field
from dynproto.reflection._core.store import ContainerStore, MessageStore

# A path is linked backwards, as (parent's path, field, index or key), and spelt only when needed.
_Path = tuple[Any, Field, Any] | None


def _children(message: MessageStore, path: _Path) -> list[tuple[MessageStore, _Path]]:
    children: list[tuple[MessageStore, _Path]] = []
    for field in message._stored_():
        if not (field.value.is_message if field.is_map else field.is_message):
            continue
        value = message._present_(field)
        if value is None:
            continue
        if field.is_container:
            container: ContainerStore = value
            items = container._all_()
            places = list(items.items() if field.is_map else enumerate(items))
            children += [(child, (path, field, place)) for place, child in places]
        else:
            children.append((value, (path, field, None)))
    return children


def _spell_place(place: Any) -> Any:
    from json import dumps  # noqa: PLC0415 - slow to import, and only errors need it

    text = place.decode(errors="backslashreplace") if isinstance(place, bytes) else place
    return dumps(text, ensure_ascii=False)


def _spell(path: _Path) -> str:
    steps = []
    while path is not None:
        path, field, place = path
        steps.append(path_step(field) + ("" if place is None else f"[{_spell_place(place)}]"))
    return ".".join(reversed(steps))


def missing_fields(root: MessageStore) -> list[str]:
    """Return the path of each required field that is not set, parents first."""
    missing = []
    pending: list[tuple[MessageStore, _Path]] = [(root, None)]
    while pending:
        message, path = pending.pop()
        if message._is_known_complete_():
            continue
        for field in message._layout_.required:
            if message._present_(field) is None:
                missing.append(_spell((path, field, None)))
        pending += reversed(_children(message, path))
    return missing


def discard_unknown(root: MessageStore) -> None:
    pending: list[tuple[MessageStore, _Path]] = [(root, None)]
    while pending:
        message, _ = pending.pop()
        message._drop_unknown_()
        pending += _children(message, None)
