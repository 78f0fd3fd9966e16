"""The protobuf text format, with the functions and keywords of `google.protobuf.text_format`."""

from dynproto.text_format._errors import Error, ParseError
from dynproto.text_format._parsing.functions import Merge, MergeLines, Parse, ParseLines
from dynproto.text_format._printing.functions import (
    MessageToBytes,
    MessageToString,
    PrintField,
    PrintFieldValue,
    PrintMessage,
    write_listing,
)

__all__ = [
    "Error",
    "Merge",
    "MergeLines",
    "MessageToBytes",
    "MessageToString",
    "Parse",
    "ParseError",
    "ParseLines",
    "PrintField",
    "PrintFieldValue",
    "PrintMessage",
    "write_listing",
]
