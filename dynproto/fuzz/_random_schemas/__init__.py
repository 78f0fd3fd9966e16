"""Making valid schemas."""
