/* What stands in for the GIL on free-threaded CPython. With a GIL, all of it is nothing. */

#if defined(Py_GIL_DISABLED) && PY_VERSION_HEX >= 0x030E0000
#define FREE_THREADED 1
#if defined(_MSC_VER)
#define PER_THREAD __declspec(thread)
typedef volatile int AtomicInt;
#else
#define PER_THREAD _Thread_local
typedef _Atomic int AtomicInt;
#endif
typedef PyMutex Mutex;
#define allow_try_incref PyUnstable_EnableTryIncRef
#define defer_counting PyUnstable_Object_EnableDeferredRefcount
#define try_incref PyUnstable_TryIncRef
/* A count has two parts, whose sum is sure only in the thread that keeps the first. */
#define has_one_reference(value) (_Py_IsOwnedByCurrentThread(value) && Py_REFCNT(value) == 1)

static inline int has_references(PyObject* value) {
    Py_ssize_t shared = _Py_atomic_load_ssize_relaxed(&value->ob_ref_shared);
    return shared ? shared != _Py_REF_MERGED : Py_REFCNT(value) != 0;
}
#else
#define FREE_THREADED 0
#define PER_THREAD
typedef int AtomicInt;
typedef char Mutex;
#define PyMutex_Lock(mutex) ((void)0)
#define PyMutex_Unlock(mutex) ((void)0)
#define allow_try_incref(value) ((void)0)
#define defer_counting(value) ((void)0)
#define try_incref(value) (Py_REFCNT(value) != 0 && Py_NewRef(value) != NULL)
#define has_one_reference(value) (Py_REFCNT(value) == 1)
#define has_references(value) (Py_REFCNT(value) != 0)
#endif

static PER_THREAD int held_lock, locks_set_aside, last_lock, levels_being_freed;
static PER_THREAD unsigned detours;
static PER_THREAD PyObject* waiting_to_be_freed;
