from libc.stdint cimport uintptr_t


cdef extern from *:
    """
    #if defined(_MSC_VER)
    #include <intrin.h>
    #define dynproto_stack_position() ((uintptr_t)_AddressOfReturnAddress())
    #else
    #define dynproto_stack_position() ((uintptr_t)__builtin_frame_address(0))
    #endif
    """
    uintptr_t stack_position "dynproto_stack_position"() noexcept nogil


# The end of this thread's stack, which recursion leaves free for reporting an error.
cdef struct Reserve:
    uintptr_t start
    uintptr_t size


cdef Reserve stack_reserve() noexcept nogil


# For a hot loop, which asks for the reserve once. On a coroutine's own stack it is never true.
cdef inline bint is_within(Reserve reserve) noexcept nogil:
    return stack_position() - reserve.start < reserve.size


cpdef bint is_stack_low() noexcept nogil
