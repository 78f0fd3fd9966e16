"""Which release of protobuf is installed, since upb behaves a little differently in each."""


def series_of(version: str) -> tuple[int, ...]:
    """Return (7, 37) for "7.37.1"."""
    return tuple(int(part) if part.isdigit() else 0 for part in [*version.split("."), ""][:2])
