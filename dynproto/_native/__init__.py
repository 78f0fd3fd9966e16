"""The native engine. `dynproto._engine` lists the Python modules that each part stands for.

The folders are in the order that a message passes through them. docs/architecture.md lists what
their unchecked code relies on.
"""
