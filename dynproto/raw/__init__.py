"""Bytes with no schema, or damaged ones."""
