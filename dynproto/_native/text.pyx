"""The text format: the cursor's sink for it, and its source for the writer."""

cimport cython

from dynproto._support import limits
from dynproto._support.errors import DecodeError, EncodeError
from dynproto._support.limits import DEPTH_CEILING, OUT_OF_STACK
from dynproto._support.quoting import BYTE_ESCAPES
from dynproto.reflection._core.layout import layout_of
from dynproto.text_format._names import declared_position, plain_spelling, spelling

prepare_floats()

include "text_format/_printing/style.py"
include "text_format/_parsing/tokenizer.py"

from dynproto.text_format._printing.anys import expansion, hides_damaged
from dynproto.text_format._printing.unknown import UnknownPrinter

include "6_cursor/text_buffer.pxi"
include "6_cursor/labels.pxi"
include "6_cursor/text/ordering.pxi"
include "6_cursor/text/spelling.pxi"
include "6_cursor/text/printing.pxi"
include "6_cursor/text/remarks.pxi"

include "text_format/_parsing/tables.py"
include "7_writer/literals.pxi"
include "7_writer/text/tokens.pxi"
include "text_format/_parsing/reader.py"
