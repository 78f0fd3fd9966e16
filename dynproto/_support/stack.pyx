"""The native twin of stack.py. Stacks grow down on every machine that the engine is built for."""

cdef extern from *:
    """
    #if defined(_WIN32)
    #include <windows.h>
    #else
    #include <pthread.h>
    #endif

    #if defined(_MSC_VER)
    #define DYNPROTO_PER_THREAD __declspec(thread)
    #else
    #define DYNPROTO_PER_THREAD __thread
    #endif

    static DYNPROTO_PER_THREAD uintptr_t dynproto_stack_end, dynproto_stack_size;

    static void dynproto_measure_stack(uintptr_t position) {
        /* Where the system does not say, take the least that a thread gets by default. */
        dynproto_stack_size = 128 * 1024;
        dynproto_stack_end = position - dynproto_stack_size;
    #if defined(_WIN32)
        ULONG_PTR low, high;
        GetCurrentThreadStackLimits(&low, &high);
        dynproto_stack_end = low;
        dynproto_stack_size = high - low;
    #elif defined(__APPLE__)
        pthread_t self = pthread_self();
        dynproto_stack_size = pthread_get_stacksize_np(self);
        dynproto_stack_end = (uintptr_t)pthread_get_stackaddr_np(self) - dynproto_stack_size;
    #elif defined(__linux__)
        pthread_attr_t attributes;
        void* end;
        size_t size;
        if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
            if (pthread_attr_getstack(&attributes, &end, &size) == 0) {
                dynproto_stack_end = (uintptr_t)end;
                dynproto_stack_size = size;
            }
            pthread_attr_destroy(&attributes);
        }
    #endif
    }
    """
    uintptr_t KEPT_BY_CPYTHON "(PY_VERSION_HEX >= 0x030E0000 ? 32 * 1024 : 0)"
    uintptr_t stack_end "dynproto_stack_end"
    uintptr_t stack_size "dynproto_stack_size"
    void measure_stack "dynproto_measure_stack"(uintptr_t position) noexcept nogil


# Raising an error runs Python, and may import a module. From 3.14, Python refuses to run in the
# last part of a stack.
cdef enum:
    LARGEST_RESERVE = 128 * 1024


cdef Reserve stack_reserve() noexcept nogil:
    if stack_size == 0:
        measure_stack(stack_position())
    return Reserve(stack_end, min((stack_size + KEPT_BY_CPYTHON) // 2, <uintptr_t>LARGEST_RESERVE))


cpdef bint is_stack_low() noexcept nogil:
    return is_within(stack_reserve())
