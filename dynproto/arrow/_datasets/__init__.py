"""Many files as one table: reading them, splitting them and writing the result."""
