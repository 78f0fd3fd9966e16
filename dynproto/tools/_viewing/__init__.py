"""Messages, descriptors and differences as trees, for a person to open."""
