"""From a table to serialized messages."""
