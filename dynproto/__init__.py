"""A Protocol Buffers runtime in which the schema is data."""
