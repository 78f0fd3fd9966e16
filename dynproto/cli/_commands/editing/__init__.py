"""The commands that change a file."""
