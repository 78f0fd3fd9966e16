"""Many messages in a file or stream: framings, compression and pasted forms."""

from dynproto.records._errors import RecordError, RecordWarning
from dynproto.records._framings.lines import heading
from dynproto.records._functions import batches, read, write
from dynproto.records._pieces import FRAMINGS, Batch, Format, Record
from dynproto.records._reader import Reader
from dynproto.records._recognizing import Recognized, form_by_name, recognize
from dynproto.records._writer import Writer

__all__ = [
    "FRAMINGS",
    "Batch",
    "Format",
    "Reader",
    "Recognized",
    "Record",
    "RecordError",
    "RecordWarning",
    "Writer",
    "batches",
    "form_by_name",
    "heading",
    "read",
    "recognize",
    "write",
]
