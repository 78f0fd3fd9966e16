# The lines that Python words: for an Any, unknown fields, and what is left out.

cdef bint expand_any(
    Printing* call, Table* table, const Value* message, int depth
) except -1 with gil:
    cdef Style style = <Style>call.style
    cdef Reading outside = call.reading
    cdef bint sorted_maps = call.sorts_maps
    cdef Value pair[2]
    cdef const uint8_t* unknown = read_pair(&call.reading, table, message, pair)
    url = own(new_scalar(table.rules, pair))
    found = expansion((<Layout>table.layout).descriptor, url, style)
    if found is None:
        return False
    held, name = found
    cdef Layout layout = layout_of(held)
    keeper = read_payload(layout, &call.reading, &pair[1], DEPTH_CEILING, style.keeps_unknown)
    if keeper is None:
        if not (call.for_display and hides_damaged(held)):
            return False
        print_line(call, style.redacted_line(margin(call), name))
    elif depth == call.shown_depth:
        call.was_cut = True
        print_line(call, style.folded_line(margin(call), name, 1))
    else:
        print_line(call, margin(call) + name)
        open_level(call, reserve(&call.out, 0))
        call.sorts_maps = not style.keeps_unknown
        print_message(call, table_of(layout), &pair[1], depth + 1)
        close_level(call)
    call.reading, call.sorts_maps = outside, sorted_maps
    if unknown != NULL and style.keeps_unknown:
        print_unknown(call, table, unknown, message.end, depth)
    return True


cdef int print_unknown(
    Printing* call, const Table* table, const uint8_t* start, const uint8_t* end, int depth
) except -1 with gil:
    cdef Style style = <Style>call.style
    if style.print_unknown_fields or style.keeps_unknown:
        printer = UnknownPrinter(read_bytes(start, end), style)
        for piece in printer.pieces(table.is_message_set, margin(call), depth):
            write_str(&call.out, <str?>piece)
            hand_over(call, PIECE if piece.endswith("\n") else 2 * PIECE)
        call.was_cut |= printer.was_cut
    return 0


cdef int stand_in(Printing* call, const TextLabel* label, Py_ssize_t count) except -1 with gil:
    """Write one line for a field that is redacted, or whose messages are not shown."""
    name = <object>label.names[call.names].text
    if label.is_redacted and call.for_display:
        return print_line(call, (<object>call.style).redacted_line(margin(call), name))
    call.was_cut = True
    return print_line(call, (<object>call.style).folded_line(margin(call), name, count))


cdef int stop(Printing* call) except -1 with gil:
    return print_line(call, (<object>call.style).stop(margin(call)))


cdef int cut(Printing* call, Py_ssize_t count, const char* what) except -1 with gil:
    call.was_cut = True
    return print_line(call, (<object>call.style).cut_line(margin(call), count, what.decode()))


cdef int print_line(Printing* call, text) except -1:
    hand_over(call, PIECE)
    return write_str(&call.out, <str?>text)


cdef str margin(const Printing* call):
    return " " * call.pad
