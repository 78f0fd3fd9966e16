# The functions are documented in scanning.py.
