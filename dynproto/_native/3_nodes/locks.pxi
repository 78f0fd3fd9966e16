# Without a GIL even reading changes a tree, so all of its nodes name one lock.
#
# scripts/translate.py turns `with lock_...():` into its body alone where there is a GIL, and
# otherwise gives the call's result to `return_to`. A thread holds one lock at a time, and sets it
# aside where it takes another or runs Python. So none deadlocks, and other threads come in just
# where they could under the GIL.

cdef enum:
    NO_LOCK = 0
    # The trees that a thread makes take their locks in turn from a block of its own.
    LOCKS_IN_BLOCK = 64
    BLOCKS = 64


cdef struct Lock:
    Mutex mutex
    int set_aside  # by how many calls, which count on their nodes still having this lock
    char apart[CACHE_LINE]


cdef Lock locks[(BLOCKS + 1) * LOCKS_IN_BLOCK]
cdef int last_block = 0  # under the mutex of NO_LOCK


cdef inline AtomicInt* lock_of(PyObject* node) noexcept:
    return &(<MessageStore>node)._lock_ if is_message(node) else &(<ContainerStore>node)._lock_


cdef int next_lock() noexcept:
    global last_block, last_lock
    if unlikely(last_lock == NO_LOCK):
        PyMutex_Lock(&locks[<int>NO_LOCK].mutex)
        last_block = last_block % BLOCKS + 1
        last_lock = last_block * LOCKS_IN_BLOCK
        PyMutex_Unlock(&locks[<int>NO_LOCK].mutex)
    last_lock += (last_lock + 1) % LOCKS_IN_BLOCK - last_lock % LOCKS_IN_BLOCK
    return last_lock


cdef inline void give_lock(PyObject* node) noexcept:
    """A node that is made under a lock is for that tree."""
    if FREE_THREADED:
        allow_try_incref(node)
        lock_of(node)[0] = held_lock or next_lock()


cdef int lock_nothing() noexcept:
    """For Python that may wait on another thread."""
    global held_lock, locks_set_aside
    cdef int outer = held_lock
    if outer != NO_LOCK:
        locks[outer].set_aside += 1
        held_lock, locks_set_aside = NO_LOCK, locks_set_aside + 1
        PyMutex_Unlock(&locks[outer].mutex)
    return outer


cdef inline void return_to(int outer) noexcept:
    """A negative `outer` says that the lock was held already."""
    global held_lock, locks_set_aside
    if outer < 0:
        return
    if held_lock != NO_LOCK:
        PyMutex_Unlock(&locks[held_lock].mutex)
    held_lock = outer
    if unlikely(outer != NO_LOCK):
        PyMutex_Lock(&locks[outer].mutex)
        locks[outer].set_aside -= 1
        locks_set_aside -= 1


cdef inline int lock_tree(Node node) noexcept:
    global held_lock
    cdef AtomicInt* place = lock_of(<PyObject*>node)
    if held_lock == place[0]:
        return -1
    cdef int outer = lock_nothing()
    while True:
        held_lock = place[0]
        PyMutex_Lock(&locks[held_lock].mutex)
        if likely(held_lock == place[0]):
            return outer
        PyMutex_Unlock(&locks[held_lock].mutex)


cdef int lock_both(Node node, Node other) except -2:
    """Lock two trees as one. The smaller takes the lock of the larger, for good."""
    cdef int outer
    while True:
        outer = lock_tree(node)
        if lock_of(<PyObject*>other)[0] == held_lock:
            return outer
        return_to(outer)
        with lock_nothing():
            unite(<PyObject*>node, <PyObject*>other, True)


cdef int lock_to_adopt(Node owner, object added) except -2:
    """Lock a tree, and give its lock to a node that is to join it, or to each in a list."""
    cdef int outer
    cdef list nodes = added if type(added) is list else [added]
    while True:
        outer = lock_tree(owner)
        strangers = [
            node for node in nodes
            if is_node(<PyObject*>node) and lock_of(<PyObject*>node)[0] != held_lock
        ]
        if not strangers:
            return outer
        return_to(outer)
        with lock_nothing():
            for node in strangers:
                unite(<PyObject*>owner, <PyObject*>node, False)


cdef int unite(PyObject* node, PyObject* other, bint may_be_shared) except -1:
    """Try to give two trees one lock. The caller holds none."""
    cdef int ours = lock_of(node)[0], theirs = lock_of(other)[0]
    cdef size_t most = 1 if may_be_shared else SIZE_MAX
    cdef bint is_in_use
    if ours == theirs:
        return 0
    PyMutex_Lock(&locks[min(ours, theirs)].mutex)
    PyMutex_Lock(&locks[max(ours, theirs)].mutex)
    try:
        # A finalizer could wait for ever on the call that it interrupts.
        is_in_use = may_be_shared and not locks_set_aside and (
            locks[ours].set_aside or locks[theirs].set_aside
        )
        if not is_in_use and lock_of(node)[0] == ours and lock_of(other)[0] == theirs:
            while not move_tree(other, ours, most) and not move_tree(node, theirs, most):
                most *= 4
    finally:
        PyMutex_Unlock(&locks[ours].mutex)
        PyMutex_Unlock(&locks[theirs].mutex)
    if is_in_use:
        import_module("time").sleep(0)
    return 0


cdef bint move_tree(PyObject* node, int lock, size_t most) except -1:
    """Give a lock to the whole of a node's tree, unless that has more than `most` nodes."""
    cdef Stack found = Stack(NULL, 0, 0)
    cdef size_t done = 0
    # A message that waits to be freed has something else in `_owner_`.
    while (<Node>node)._owner_ != NULL and (not is_message(node) or is_alive(node)):
        node = (<Node>node)._owner_
    try:
        note_node(&found, node)
        while done < found.size // sizeof(PyObject*):
            if not note_children(&found, (<PyObject**>found.items)[done], most):
                return False
            done += 1
        while done:
            done -= 1
            lock_of((<PyObject**>found.items)[done])[0] = lock
        return True
    finally:
        PyMem_Free(found.items)


cdef inline int note_node(Stack* found, PyObject* node) except -1:
    (<PyObject**>push(found, sizeof(PyObject*)))[0] = node
    return 0


cdef bint note_children(Stack* found, PyObject* node, size_t most) except -1:
    cdef Py_ssize_t index = 0
    cdef PyObject* child
    if is_message(node):
        for index in range((<MessageStore>node)._body_.capacity):
            child = (<MessageStore>node)._body_.slots[index]
            if child != NULL and is_node(child):
                note_node(found, child)
    elif (<ContainerStore>node)._holds_messages and <size_t>count_of(node) > most:
        return False
    else:
        while (child := next_message_in(node, &index)) != NULL:
            note_node(found, child)
    return found.size // sizeof(PyObject*) <= most
