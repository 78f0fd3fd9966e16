"""The standard rules of protovalidate: obeying them all, or breaking exactly one."""
