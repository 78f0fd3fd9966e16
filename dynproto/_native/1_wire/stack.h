/* Where this thread's stack ends. Stacks grow down on every machine that the engine is built for. */

#if defined(_WIN32)
#include <windows.h>
#else
#include <pthread.h>
#endif

#if defined(_MSC_VER)
static __declspec(thread) uintptr_t stack_end, stack_size;
#else
static _Thread_local uintptr_t stack_end, stack_size;
#endif

static void measure_stack(uintptr_t position) {
    /* Where the system does not say, take the least that a thread gets by default. */
    stack_size = 128 * 1024;
    stack_end = position - stack_size;
#if defined(_WIN32)
    ULONG_PTR low, high;
    GetCurrentThreadStackLimits(&low, &high);
    stack_end = low, stack_size = high - low;
#elif defined(__APPLE__)
    stack_size = pthread_get_stacksize_np(pthread_self());
    stack_end = (uintptr_t)pthread_get_stackaddr_np(pthread_self()) - stack_size;
#elif defined(__linux__)
    pthread_attr_t attributes;
    void* end;
    size_t size;
    if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
        if (pthread_attr_getstack(&attributes, &end, &size) == 0)
            stack_end = (uintptr_t)end, stack_size = size;
        pthread_attr_destroy(&attributes);
    }
#endif
}
