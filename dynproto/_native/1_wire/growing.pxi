# A growing array of structs, in memory that its user frees.

cdef struct Stack:
    char* items
    size_t size  # in bytes, as is capacity
    size_t capacity


cdef inline void* push(Stack* stack, size_t size) except NULL:
    """Return room for an item. Earlier items may have moved."""
    cdef void* items
    cdef size_t capacity
    if unlikely(stack.size + size > stack.capacity):
        capacity = 2 * stack.capacity + max(size, <size_t>256)
        items = PyMem_Realloc(stack.items, capacity)
        if items == NULL:
            raise MemoryError
        stack.items, stack.capacity = <char*>items, capacity
    stack.size += size
    return stack.items + stack.size - size
