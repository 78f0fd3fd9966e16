"""The commands whose subject is a schema."""
