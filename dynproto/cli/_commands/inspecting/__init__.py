"""The commands that answer a question about messages."""
