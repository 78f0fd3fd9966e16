"""From JSON text or dicts to a message."""
