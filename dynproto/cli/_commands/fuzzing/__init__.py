"""The commands of the fuzzing kit."""
