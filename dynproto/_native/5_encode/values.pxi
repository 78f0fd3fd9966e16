# Encoding a constructor's nested dicts and lists directly, so that their messages start as spans.
#
# Only exact built-in types with usual values are taken. False means "not taken", and leaves the
# value and its errors to `assigning`.

cdef enum:
    DEEPEST_VALUES = 100


cdef struct Given:
    Rule* rule
    PyObject* value  # owned


cdef bytes encode_values(Layout layout, Field field, object value, Span* span):
    """Return a field's records and set `span` over them, or return None."""
    cdef Encoder encoder
    cdef Rule* rule = rule_of(field)
    start_encoder(&encoder, layout, False, DEEPEST_VALUES)
    try:
        if not emit_given(&encoder, rule, <PyObject*>value, DEEPEST_VALUES):
            return None
        data = output_of(&encoder)
    except EncodeError:
        return None
    finally:
        while encoder.scratch.size:
            take_given(&encoder, &rule)
        release_encoder(&encoder)
    span[0] = span_over(data, encoder.epoch, DEEPEST_VALUES - encoder.least_room, encoder.facts)
    return data if encoder.is_of_one_epoch else None


cdef inline object take_given(Encoder* encoder, Rule** rule):
    encoder.scratch.size -= sizeof(Given)
    cdef Given* given = <Given*>(encoder.scratch.items + encoder.scratch.size)
    rule[0], value = given.rule, <object>given.value
    Py_XDECREF(given.value)
    return value


cdef bint emit_given(Encoder* encoder, Rule* rule, PyObject* value, int room) except -1:
    cdef uint64_t mark = written(encoder)
    cdef Py_ssize_t index
    if not rule.is_container:
        return emit_given_item(encoder, rule, value, room)
    if rule.action == AS_ENTRY:
        return PyDict_CheckExact(value) and emit_given_map(encoder, rule, <dict>value, room)
    if not PyList_CheckExact(value):
        return False
    items = steady(<object>value)
    value = <PyObject*>items
    index = Py_SIZE(value)
    while index:
        if not emit_given_item(encoder, rule, PyList_GET_ITEM(value, index - 1), room):
            return False
        index = min(index - 1, Py_SIZE(value))
    if rule.is_packed and written(encoder) > mark:
        emit_header(encoder, rule.tag, written(encoder) - mark)
    return True


cdef inline bint emit_given_item(Encoder* encoder, Rule* rule, PyObject* value, int room) except -1:
    if rule.form == MESSAGE:
        held = <object>value
        return emit_given_message(encoder, rule, held, room)
    # A usual scalar is checked and written without running Python.
    scalar = usual_scalar(<Field>rule.field, <object>value)
    if scalar is None:
        return False
    if not rule.least or not is_zero(rule.kind, <PyObject*>scalar):
        if not emit_short_text(encoder, rule, <PyObject*>scalar):
            emit_scalar(encoder, rule, <PyObject*>scalar)
    return True


cdef bint emit_given_map(Encoder* encoder, Rule* rule, dict entries, int room) except -1:
    cdef Rule* parts = rule.child.rules
    cdef uint64_t mark
    if len(entries) > 1:
        encoder.facts &= ~SORTED
    for key, value in reversed(list(entries.items())):
        mark = written(encoder)
        enter_level(encoder, room - 1)
        if not emit_given_item(encoder, &parts[1], <PyObject*>value, room - 1):
            return False
        if not emit_given_item(encoder, &parts[0], <PyObject*>key, room - 1):
            return False
        emit_header(encoder, rule.tag, written(encoder) - mark)
    return True


cdef bint emit_given_message(Encoder* encoder, Rule* rule, object value, int room) except -1:
    cdef Layout layout = (<Field>rule.field).child
    cdef size_t base = encoder.scratch.size
    if not PyDict_CheckExact(<PyObject*>value):
        if not layout.has_class or type(value) is not layout.cls:
            return False
        if (<MessageStore>value)._layout_ is not layout:
            return False
        try:
            with lock_tree(<Node>value):
                emit_child(encoder, rule, <MessageStore>value, room)
        finally:
            encoder.scratch.size = base  # What an error leaves there is not a Given.
        return True
    if unlikely(not layout.has_class):
        new_message(layout)  # Making the class tells whether the type converts Python values.
    if layout.convert_python is not None:
        return False
    cdef uint64_t mark = end_child(encoder, rule)
    cdef Rule* inner_rule = NULL
    enter_level(encoder, room - 1)
    value = steady(value)
    if not note_given(encoder, child_table(rule, encoder.epoch), <PyObject*>value):
        return False
    while encoder.scratch.size > base:
        inner = take_given(encoder, &inner_rule)
        if not emit_given(encoder, inner_rule, <PyObject*>inner, room - 1):
            return False
    start_child(encoder, rule, mark)
    return True


cdef inline bint note_given(Encoder* encoder, Table* table, PyObject* values) except -1:
    """List a dict's fields in order of number."""
    cdef PyObject* by_name = <PyObject*>(<Layout>table.layout).by_name
    cdef PyObject* key = NULL
    cdef PyObject* value = NULL
    cdef Py_ssize_t position = 0, count = 0, index
    cdef uint64_t seen = 0
    cdef Given* place
    cdef Rule* rule
    while PyDict_Next(values, &position, &key, &value):
        key = PyDict_GetItem(by_name, key) if PyUnicode_CheckExact(key) else NULL
        if key == NULL or type(<object>key) is not Field or (<Field>key).slot >= table.count:
            return False
        rule = &table.rules[(<Field>key).slot]
        if seen & rule.rivals:
            return False
        seen |= rule.bit
        place = <Given*>push(&encoder.scratch, sizeof(Given))
        for index in range(count):
            if (place - 1).rule < rule:
                break
            place[0] = (place - 1)[0]
            place -= 1
        place[0] = Given(rule, value)
        Py_INCREF(value)
        count += 1
    if seen & table.expected != table.expected:
        encoder.facts &= table.facts_otherwise
    return True
