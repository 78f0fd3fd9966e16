# A growing array of structs, in memory that its user frees.

cdef struct Stack:
    char* items
    size_t size  # in bytes, as is capacity
    size_t capacity


cdef inline void* push(Stack* stack, size_t size) except NULL:
    """Return room for an item. Earlier items may have moved."""
    cdef void* items
    if unlikely(stack.size + size > stack.capacity):
        items = PyMem_Realloc(stack.items, 2 * stack.capacity + 16 * size)
        if items == NULL:
            raise MemoryError
        stack.items, stack.capacity = <char*>items, 2 * stack.capacity + 16 * size
    stack.size += size
    return stack.items + stack.size - size
