"""Making valid values and messages of any type."""
