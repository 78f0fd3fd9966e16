"""Splices for YAML."""
