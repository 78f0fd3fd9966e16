"""Messages to and from their standard JSON form."""

from dynproto.json_format._errors import Error, ParseError, SerializeToJsonError
from dynproto.json_format._parsing.functions import Parse, ParseDict
from dynproto.json_format._printing.functions import MessageToDict, MessageToJson
from dynproto.json_format._printing.rules import UnknownAnyTypeError

__all__ = [
    "Error",
    "MessageToDict",
    "MessageToJson",
    "Parse",
    "ParseDict",
    "ParseError",
    "SerializeToJsonError",
    "UnknownAnyTypeError",
]
