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
    cdef Writer writer
    cdef Rule* rule = rule_of(field)
    start_writer(&writer, layout, False, DEEPEST_VALUES)
    try:
        if not write_given(&writer, rule, <PyObject*>value, DEEPEST_VALUES):
            return None
        data = output_of(&writer)
    except EncodeError:
        return None
    finally:
        while writer.scratch.size:
            take_given(&writer, &rule)
        release_writer(&writer)
    span[0] = span_over(data, writer.epoch, DEEPEST_VALUES - writer.least_room, writer.facts)
    return data if writer.is_of_one_epoch else None


cdef inline object take_given(Writer* writer, Rule** rule):
    writer.scratch.size -= sizeof(Given)
    cdef Given* given = <Given*>(writer.scratch.items + writer.scratch.size)
    rule[0], value = given.rule, <object>given.value
    Py_XDECREF(given.value)
    return value


cdef bint write_given(Writer* writer, Rule* rule, PyObject* value, int room) except -1:
    cdef uint64_t mark = written(writer)
    cdef Py_ssize_t index
    if not rule.is_container:
        return write_given_item(writer, rule, value, room)
    if rule.action == AS_ENTRY:
        return PyDict_CheckExact(value) and write_given_map(writer, rule, <dict>value, room)
    if not PyList_CheckExact(value):
        return False
    index = Py_SIZE(value)
    while index:
        if not write_given_item(writer, rule, PyList_GET_ITEM(value, index - 1), room):
            return False
        index = min(index - 1, Py_SIZE(value))
    if rule.is_packed and written(writer) > mark:
        write_header(writer, rule.tag, written(writer) - mark)
    return True


cdef inline bint write_given_item(Writer* writer, Rule* rule, PyObject* value, int room) except -1:
    if rule.kind == TYPE_MESSAGE or rule.kind == TYPE_GROUP:
        held = <object>value
        return write_given_message(writer, rule, held, room)
    # A usual scalar is checked and written without running Python.
    scalar = usual_scalar(<Field>rule.field, <object>value)
    if scalar is None:
        return False
    if not rule.least or not is_zero(rule.kind, <PyObject*>scalar):
        if not write_short_text(writer, rule, <PyObject*>scalar):
            write_scalar(writer, rule, <PyObject*>scalar)
    return True


cdef bint write_given_map(Writer* writer, Rule* rule, dict entries, int room) except -1:
    cdef Rule* parts = child_table(rule, writer.epoch).rules
    cdef uint64_t mark
    if len(entries) > 1:
        writer.facts &= ~SORTED
    for key, value in reversed(list(entries.items())):
        mark = written(writer)
        enter_level(writer, room - 1)
        if not write_given_item(writer, &parts[1], <PyObject*>value, room - 1):
            return False
        if not write_given_item(writer, &parts[0], <PyObject*>key, room - 1):
            return False
        write_header(writer, rule.tag, written(writer) - mark)
    return True


cdef bint write_given_message(Writer* writer, Rule* rule, object value, int room) except -1:
    cdef Layout layout = (<Field>rule.field).child
    cdef size_t base = writer.scratch.size
    if not PyDict_CheckExact(<PyObject*>value):
        if type(value) is not layout.cls or (<MessageStore>value)._layout_ is not layout:
            return False
        try:
            write_child(writer, rule, <MessageStore>value, room)
        finally:
            writer.scratch.size = base  # What an error leaves there is not a Given.
        return True
    if unlikely(layout.cls is None):
        new_message(layout)  # Making the class tells whether the type converts Python values.
    if layout.convert_python is not None:
        return False
    cdef uint64_t mark = end_child(writer, rule)
    cdef Rule* inner_rule = NULL
    enter_level(writer, room - 1)
    if not note_given(writer, child_table(rule, writer.epoch), <PyObject*>value):
        return False
    while writer.scratch.size > base:
        inner = take_given(writer, &inner_rule)
        if not write_given(writer, inner_rule, <PyObject*>inner, room - 1):
            return False
    start_child(writer, rule, mark)
    return True


cdef inline bint note_given(Writer* writer, Table* table, PyObject* values) except -1:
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
        place = <Given*>push(&writer.scratch, sizeof(Given))
        for index in range(count):
            if (place - 1).rule < rule:
                break
            place[0] = (place - 1)[0]
            place -= 1
        place[0] = Given(rule, value)
        Py_INCREF(value)
        count += 1
    if seen & table.expected != table.expected:
        writer.facts &= table.facts_otherwise
    return True
