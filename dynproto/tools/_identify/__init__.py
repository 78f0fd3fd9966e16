"""Which of a pool's types a payload is."""
