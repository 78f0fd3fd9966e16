"""Putting the files that were found into one pool."""
