"""Generic tools that work on a message of any type."""
