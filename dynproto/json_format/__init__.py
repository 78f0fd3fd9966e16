"""Messages to and from their standard JSON form."""

from dynproto._support.facade import TYPE_CHECKING, enter, offer

enter("dynproto.json_format._printing.options")

if TYPE_CHECKING:
    from dynproto.json_format._errors import Error as Error
    from dynproto.json_format._errors import ParseError as ParseError
    from dynproto.json_format._errors import SerializeToJsonError as SerializeToJsonError
    from dynproto.json_format._parsing.functions import Parse as Parse
    from dynproto.json_format._parsing.functions import ParseDict as ParseDict
    from dynproto.json_format._printing.functions import MessageToDict as MessageToDict
    from dynproto.json_format._printing.functions import MessageToJson as MessageToJson
    from dynproto.json_format._printing.rules import UnknownAnyTypeError as UnknownAnyTypeError

offer(
    __name__,
    {
        "_errors": "Error ParseError SerializeToJsonError",
        "_parsing.functions": "Parse ParseDict",
        "_printing.functions": "MessageToDict MessageToJson",
        "_printing.rules": "UnknownAnyTypeError",
    },
)
