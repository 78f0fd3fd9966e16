"""The ways to mark where each record ends. A module both splits a stream and joins one."""
