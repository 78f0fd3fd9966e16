"""Schemas that running gRPC servers describe."""
