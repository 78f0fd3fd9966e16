"""The "did you mean" ending of a failed look-up."""

from collections.abc import Iterable

_LONGEST_COMPARED = 200


def did_you_mean(name: str, candidates: Iterable[str]) -> str:
    """Return "; did you mean 'a' or 'b'?" for the nearest candidates, or "" if none is near.

    A full name whose last parts equal `name` is the best match.
    """
    from difflib import get_close_matches  # noqa: PLC0415 - slow to import, and only errors need it

    if len(name) > _LONGEST_COMPARED:
        return ""
    wanted = name.lower()
    spellings = {candidate.lower(): candidate for candidate in candidates}
    matches = [spelling for spelling in spellings if spelling.endswith(f".{wanted}")][:3]
    matches = matches or get_close_matches(wanted, spellings, n=3)
    if not matches:
        return ""
    return f"; did you mean {' or '.join(repr(spellings[match]) for match in matches)}?"


def is_named(full_name: str, name: str) -> bool:
    """Tell whether `name` is this full name or its end. After a dot, it must be all of it."""
    return full_name == name[1:] if name.startswith(".") else f".{full_name}".endswith(f".{name}")
