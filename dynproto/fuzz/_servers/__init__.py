"""Fuzzing a gRPC server, with sequences of calls."""
