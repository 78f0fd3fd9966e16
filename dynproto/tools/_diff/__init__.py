"""The differences between two messages."""
