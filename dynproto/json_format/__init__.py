"""Messages to and from their standard JSON form."""

from dynproto.json_format._errors import ParseError, SerializeToJsonError
from dynproto.json_format._functions import MessageToDict, MessageToJson, Parse, ParseDict

__all__ = [
    "MessageToDict",
    "MessageToJson",
    "Parse",
    "ParseDict",
    "ParseError",
    "SerializeToJsonError",
]
