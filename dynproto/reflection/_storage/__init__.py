"""How a message is laid out, stored, parsed and encoded, on each engine."""
