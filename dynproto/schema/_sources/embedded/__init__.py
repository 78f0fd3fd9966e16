"""Descriptors that generated code and programs embed. Nothing here runs what it reads."""
