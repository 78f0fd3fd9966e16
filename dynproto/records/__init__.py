"""Many messages in a file or stream: framings, compression and pasted forms."""

from dynproto.records._errors import RecordError, RecordWarning
from dynproto.records._framings.lines import heading
from dynproto.records._functions import batches, read, write
from dynproto.records._pieces import FRAMINGS, Batch, Format, Record
from dynproto.records._readable import JsonDialect, OddNanError, check_carried, json_dialect
from dynproto.records._reader import Reader
from dynproto.records._recognizing import Recognized, form_by_name, framing_by_name, recognize
from dynproto.records._splicing import Splicer
from dynproto.records._versions import misread_field
from dynproto.records._writer import Writer

__all__ = [
    "FRAMINGS",
    "Batch",
    "Format",
    "JsonDialect",
    "OddNanError",
    "Reader",
    "Recognized",
    "Record",
    "RecordError",
    "RecordWarning",
    "Splicer",
    "Writer",
    "batches",
    "check_carried",
    "form_by_name",
    "framing_by_name",
    "heading",
    "json_dialect",
    "misread_field",
    "read",
    "recognize",
    "write",
]
