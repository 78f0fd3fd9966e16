"""Whether this thread's C stack has room for another level of recursion. It has a native twin."""


def is_stack_low() -> bool:
    """Python functions call each other without using the C stack."""
    return False
