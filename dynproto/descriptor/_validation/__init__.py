"""The rules by which protoc refuses a file that can be linked."""

from dynproto.descriptor._declaring import Declarations
from dynproto.descriptor._validation._enums import check_enum
from dynproto.descriptor._validation._extensions import check_extensions
from dynproto.descriptor._validation._files import check_file
from dynproto.descriptor._validation._messages import check_message
from dynproto.descriptor._validation._options import check_options


def validate(declared: Declarations) -> None:
    """Raise Fault for the first rule that the file breaks."""
    check_options(declared)
    check_file(declared)
    for enum in declared.enums:
        check_enum(enum)
    for message in declared.messages:
        check_message(message)
    check_extensions(declared.extensions)
