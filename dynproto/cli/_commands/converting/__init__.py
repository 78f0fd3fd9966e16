"""The commands that turn messages from one form into another."""
