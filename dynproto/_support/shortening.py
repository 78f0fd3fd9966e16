"""How a value is shown to a person: how much of a long one, and which characters."""

LONG_LIST, LIST_START = 16, 8
LONG_STRING, STRING_START = 256, 32


def printable(text: str) -> str:
    """Spell out line breaks, and whatever a terminal would obey or a page would reorder."""
    return "".join(each if each.isprintable() else repr(each)[1:-1] for each in text)
