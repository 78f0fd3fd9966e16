"""The rules by which protoc refuses a file that can be linked."""

from dynproto.descriptor._declaring import Declarations


def validate(declared: Declarations) -> None:
    """Raise Fault for the first rule that the file breaks."""
