"""The rule that keeps a file's name, taken as a path, inside a folder."""

import re

_UNSAFE = re.compile(r"[\\:\x00-\x1f\x7f]")


def stays_inside(name: str) -> bool:
    """Say whether a file's name, taken as a path, leads below a folder on every system."""
    return not _UNSAFE.search(name) and all(part.strip(". ") for part in name.split("/"))
