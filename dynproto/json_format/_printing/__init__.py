"""From a message to JSON text or dicts."""
