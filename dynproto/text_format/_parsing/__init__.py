"""From text to a message."""
