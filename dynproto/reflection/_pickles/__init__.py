"""Pickles of messages, classes, descriptors and pools. They are a stored format."""
