"""JSON and dicts: the cursor's two sinks for them, and their source for the writer."""

cimport cython
from libc.math cimport floor

from json.encoder import encode_basestring, encode_basestring_ascii

from dynproto._support.errors import DecodeError, EncodeError
from dynproto._support.limits import DEFAULT_DEPTH, DEPTH_CEILING, OUT_OF_STACK
from dynproto._support.unknown import UNKNOWN_KEY
from dynproto.json_format._errors import SerializeToJsonError
from dynproto.json_format._parsing.scalars import kind_of, read_array, read_object
from dynproto.json_format._parsing.syntax import deepest_nesting, read_integer, read_json, read_real
from dynproto.json_format._printing import rules as printing_rules
from dynproto.reflection._core.faults import path_step
from dynproto.reflection._core.layout import layout_of

prepare_floats()

include "json_format/_printing/options.py"
include "6_cursor/text_buffer.pxi"
include "6_cursor/labels.pxi"
include "6_cursor/json/spelling.pxi"
include "6_cursor/json/sinks.pxi"
include "6_cursor/json/printing.pxi"
include "6_cursor/json/well_known.pxi"
include "6_cursor/json/calls.pxi"

include "json_format/_parsing/tables.py"
include "7_writer/literals.pxi"
include "7_writer/json/strings.pxi"
include "7_writer/json/times.pxi"
include "7_writer/json/scanning.pxi"
include "7_writer/json/map_keys.pxi"
include "7_writer/json/source.pxi"
include "json_format/_parsing/reader.py"
