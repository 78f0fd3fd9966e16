# The twin of text_format/_parsing/tokens.py.
#
# Every read is in bounds for one reason: the text ends in a NUL, and a loop passes a NUL only after
# comparing its position with `end`.

cdef const char* ESCAPE_LETTERS = b"\"\\'nrtabfv?"
cdef const char* ESCAPED_CHARACTERS = b"\"\\'\n\r\t\a\b\f\v?"

cdef enum:
    ESCAPE_COUNT = 11


@cython.final
cdef class Tokens:
    def __cinit__(self, str text not None):
        self.text = text
        if PyUnicode_IS_ASCII(<PyObject*>text):
            self.encoded = text
            self.first = <const uint8_t*>PyUnicode_DATA(<PyObject*>text)
            self.end = self.first + PyUnicode_GET_LENGTH(<PyObject*>text)
            arrive(self, self.first)
            return
        try:
            self.encoded = PyUnicode_AsUTF8String(text)
        except UnicodeEncodeError:
            self.encoded = text.encode("utf-8", "surrogatepass")
            self.has_surrogates = True
        self.first = <bytes>self.encoded
        self.end = self.first + len(self.encoded)
        arrive(self, self.first + (3 if text[0] == "\ufeff" else 0))

    cpdef str token(self):
        cdef const uint8_t* start = self.first + self.start
        return decoded(start, token_end(start, self.end))

    def following(self):
        cdef Py_ssize_t start = self.start
        self.advance()
        try:
            return self.token()
        finally:
            self.seek(start)

    cpdef advance(self):
        arrive(self, token_end(self.first + self.start, self.end))

    cpdef seek(self, Py_ssize_t start):
        arrive(self, position_of(self, start))

    def locate(self, Py_ssize_t start):
        return locate(self.text, len(decoded(self.first, position_of(self, start))))

    cpdef bint accept(self, int mark) except -1:
        if self.mark != mark or mark < 0:
            return False
        arrive(self, self.first + self.start + 1)
        return True

    cdef object accept_name(self, NameIndex names):
        cdef const uint8_t* start = self.first + self.start
        cdef const uint8_t* end = name_end(start)
        value = find_name(names, start, end - start)
        if value is not None:
            arrive(self, end)
        return value

    cdef object accept_extension(self, NameIndex names):
        cdef const uint8_t* start = self.first + self.start
        if start[0] != c"[":
            return None
        cdef const uint8_t* end = name_end(start + 1)
        while end[0] == c".":
            end = name_end(end + 1)
        value = find_name(names, start, end + 1 - start) if end[0] == c"]" else None
        if value is not None:
            arrive(self, end + 1)
        return value

    cdef str take_name(self):
        cdef const uint8_t* start = self.first + self.start
        cdef const uint8_t* end = name_end(start)
        if end == start or is_digit(start[0]):
            return None
        name = decoded(start, end)
        arrive(self, end)
        return name

    cdef bint skip_usual(self) except -1:
        cdef const uint8_t* start = self.first + self.start
        cdef const uint8_t* end
        cdef Numeral numeral
        if is_quote(start[0]):
            end = pass_plain(start + 1, self.end, start[0])
            if end[0] != start[0] or self.has_surrogates or is_quote(pass_blanks(self, end + 1)[0]):
                return False
            end += 1
        elif read_whole_token(start + (start[0] == c"-"), &numeral):
            end = numeral.end
        else:
            end = name_end(start)
            if end == start or is_digit(start[0]):
                return False
        arrive(self, end)
        return True

    cdef bint write_usual(self, TextField entry, Writer out) except -1:
        cdef const uint8_t* start = self.first + self.start
        cdef const uint8_t* end
        cdef bint is_negative = start[0] == c"-"
        cdef Numeral numeral
        rule_of(entry.field)
        if entry.field.is_string or entry.field.is_bytes:
            return not self.has_surrogates and write_usual_string(self, entry, out)
        if read_whole_token(start + is_negative, &numeral):
            end = numeral.end
            if not write_numeral(out, entry.field.rule, &numeral, is_negative):
                return False
        else:
            end = name_end(start)
            if entry.field.is_bool and (
                spells(start, end, "true", 4) or spells(start, end, "false", 5)
            ):
                write_bits(out, entry.field.rule, start[0] == c"t")
            elif not entry.field.is_enum:
                return False
            elif not write_enum_name(out, entry.field.rule, entry.names, start, end - start):
                return False
        arrive(self, end)
        return True


cdef const uint8_t* position_of(Tokens tokens, Py_ssize_t start) except NULL:
    if not 0 <= start <= tokens.end - tokens.first:
        raise IndexError("the position is outside the text")
    return tokens.first + start


cdef inline str decoded(const uint8_t* start, const uint8_t* end):
    return own(PyUnicode_DecodeUTF8(<const char*>start, end - start, "surrogatepass"))


cdef inline bint spells(
    const uint8_t* start, const uint8_t* end, const char* word, Py_ssize_t size
) noexcept:
    return end - start == size and not memcmp(start, word, size)


cdef inline void arrive(Tokens tokens, const uint8_t* at) noexcept:
    """Stop at the first token from here on."""
    at = pass_blanks(tokens, at)
    tokens.start = at - tokens.first
    tokens.mark = -1 if at == tokens.end else at[0]


cdef inline const uint8_t* pass_blanks(Tokens tokens, const uint8_t* at) noexcept:
    while at[0] <= c"#":
        if at[0] == c"\n":
            at = pass_spaces(at + 1, tokens.end)
        elif at[0] == c" " or c"\t" <= at[0] <= c"\r":
            at += 1
        elif at[0] == c"#":
            at = comment_end(tokens, at)
        else:
            break
    return at


cdef const uint8_t* comment_end(Tokens tokens, const uint8_t* at) noexcept:
    if not tokens.newline:
        tokens.newline = c"\n" if memchr(tokens.first, c"\n", tokens.end - tokens.first) else c"\r"
    at = <const uint8_t*>memchr(at, tokens.newline, tokens.end - at)
    return tokens.end if at == NULL else at


cdef inline bint is_in_name(uint8_t byte) noexcept:
    return <uint8_t>((byte | 0x20) - c"a") < 26 or byte == c"_" or is_digit(byte)


cdef inline const uint8_t* name_end(const uint8_t* at) noexcept:
    while is_in_name(at[0]):
        at += 1
    return at


cdef inline bint is_quote(uint8_t byte) noexcept:
    return byte == c'"' or byte == c"'"


cdef inline bint read_whole_token(const uint8_t* start, Numeral* numeral) noexcept:
    """Read a numeral, unless its token goes on, as with `1f` or `0x1`."""
    if not read_numeral(start, numeral):
        return False
    return not is_in_name(numeral.end[0]) and numeral.end[0] != c"."


cdef const uint8_t* token_end(const uint8_t* start, const uint8_t* end) noexcept:
    cdef const uint8_t* at = start + 1
    if start == end:
        return start
    if is_digit(start[0]) or (start[0] == c"." and is_digit(start[1])):
        while (
            is_in_name(at[0])
            or at[0] == c"."
            or ((at[0] == c"+" or at[0] == c"-") and (at - 1)[0] | 0x20 == c"e")
        ):
            at += 1
        return at
    if is_in_name(start[0]):
        return name_end(at)
    if is_quote(start[0]):
        at = closing_quote(at, end, start[0])
        return start + 1 if at == NULL else at + 1
    while at[0] & 0xC0 == 0x80:
        at += 1
    return at


cdef const uint8_t* closing_quote(const uint8_t* at, const uint8_t* end, uint8_t quote) noexcept:
    """Return NULL if there is none on this line."""
    while at[0] != quote:
        at += at[0] == c"\\"
        if at == end or at[0] == c"\n":
            return NULL
        at += 1
    return at


cdef inline bint write_usual_string(Tokens tokens, TextField entry, Writer out) except -1:
    """Write a string that is one literal, with no escapes but octal ones and letters."""
    cdef const uint8_t* start = tokens.first + tokens.start + 1
    cdef uint8_t quote = tokens.first[tokens.start]
    if not is_quote(quote):
        return False
    cdef const uint8_t* plain_end = pass_plain(start, tokens.end, quote)
    cdef const uint8_t* close = closing_quote(plain_end, tokens.end, quote)
    if close == NULL:
        return False
    cdef const uint8_t* following = pass_blanks(tokens, close + 1)
    if is_quote(following[0]):
        return False
    if close == plain_end:
        write_string(out, entry.field.rule, start, close - start)
    elif not write_escaped(out, entry, start, close):
        return False
    arrive(tokens, following)
    return True


cdef bint write_escaped(
    Writer out, TextField entry, const uint8_t* at, const uint8_t* close
) except -1:
    out.open(entry.field)
    cdef uint8_t* first = room_for(out, close - at)
    cdef uint8_t* to = first
    cdef uint8_t escaped = 0
    cdef const char* letter
    while at < close:
        if at[0] != c"\\":
            to[0] = at[0]
            at += 1
        elif c"0" <= at[1] <= c"3" and at[2] & 0xF8 == c"0" and at[3] & 0xF8 == c"0":
            to[0] = (at[1] & 3) << 6 | (at[2] & 7) << 3 | at[3] & 7
            escaped |= to[0]
            at += 4
        else:
            letter = <const char*>memchr(ESCAPE_LETTERS, at[1], ESCAPE_COUNT)
            if letter == NULL:
                break
            to[0] = ESCAPED_CHARACTERS[letter - ESCAPE_LETTERS]
            at += 2
        to += 1
    if at != close or (escaped & 0x80 and entry.checks_utf8 and not is_utf8(first, to)):
        out.discard()
        return False
    out.at = to
    out.close_to(out.depth - 1)
    return True
