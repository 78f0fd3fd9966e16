"""What counts as long on a terminal, and how much of it is shown."""

LONG_LIST, LIST_START = 16, 8
LONG_STRING, STRING_START = 256, 32
