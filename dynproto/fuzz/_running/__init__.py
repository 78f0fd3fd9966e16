"""Running a target apart from the fuzzer, and learning from its answers."""
