/* What the engine takes from the compiler, each with a twin in plain C.
   Define DYNPROTO_PORTABLE to build the twins where they are not needed. */

#if defined(__GNUC__) && !defined(DYNPROTO_PORTABLE)
/* Without the asm, GCC drops a function that only prefetches as having no effect. */
#define prefetch(address) do { __builtin_prefetch(address); __asm__ volatile(""); } while (0)
#define bit_length(word) (64 - __builtin_clzll(word))
#define acquire_pointer(place) __atomic_load_n(place, __ATOMIC_ACQUIRE)
#define acquire_number acquire_pointer
#define publish_pointer(place, value) __atomic_store_n(place, value, __ATOMIC_RELEASE)
#define publish_number publish_pointer
#else
#if defined(_MSC_VER)
#include <windows.h>
#define fence() MemoryBarrier()
#else
#include <stdatomic.h>
#define fence() atomic_thread_fence(memory_order_acq_rel)
#endif
#define prefetch(address) ((void)(address))

static inline int bit_length(uint64_t word) {
    int length = 1, step;
    for (step = 32; step; step >>= 1)
        if (word >> step) word >>= step, length += step;
    return length;
}

static inline void* fenced_pointer(void* value) { fence(); return value; }
static inline int32_t fenced_number(int32_t value) { fence(); return value; }
#define acquire_pointer(place) fenced_pointer(*(void* volatile*)(place))
#define acquire_number(place) fenced_number(*(volatile int32_t*)(place))
#define publish_pointer(place, value) (*(void* volatile*)(place) = fenced_pointer(value))
#define publish_number(place, value) (*(volatile int32_t*)(place) = fenced_number(value))
#endif

/* The processor's own CRC-32C of eight bytes, where it has one. */
#if defined(__GNUC__) && defined(__x86_64__) && !defined(DYNPROTO_PORTABLE)
#include <cpuid.h>
static inline int has_crc_instruction(void) {
    unsigned a, b, c, d;
    return __get_cpuid(1, &a, &b, &c, &d) && c & bit_SSE4_2;
}

static inline uint32_t crc_instruction(uint64_t crc, uint64_t word) {
    __asm__("crc32q %1, %0" : "+r"(crc) : "r"(word));
    return (uint32_t)crc;
}
#else
#define has_crc_instruction() 0
#define crc_instruction(crc, word) 0
#endif

/* A local's address would not do: a sanitizer moves locals off the stack. */
#if defined(_MSC_VER)
#include <intrin.h>
#define stack_position() ((uintptr_t)_AddressOfReturnAddress())
#else
#define stack_position() ((uintptr_t)__builtin_frame_address(0))
#endif

/* Most ints have one digit, and reading it here saves a call. */
#define low_bits_of(integer) (likely(__Pyx_PyLong_IsCompact(integer)) \
    ? (uint64_t)(int64_t)__Pyx_PyLong_CompactValue(integer) \
    : PyLong_AsUnsignedLongLongMask(integer))

/* Cython keeps the table of an object's C methods just after its head. */
#define methods_of(instance) (*(void**)((PyObject*)(instance) + 1))

static inline PyObject* allocate_untracked(PyObject* cls, size_t size, void* methods) {
    PyObject* instance = PyObject_GC_New(PyObject, (PyTypeObject*)cls);
    if (instance != NULL) {
        memset(instance + 1, 0, size - sizeof(PyObject));
        methods_of(instance) = methods;
    }
    return instance;
}

/* Call the `__new__` of `base`. */
#define instantiate(base, cls, arguments) \
    ((PyTypeObject*)(base))->tp_new((PyTypeObject*)(cls), (arguments), NULL)
