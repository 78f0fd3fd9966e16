"""A stand-in for any gRPC service."""
