"""A way from text to a message that only the native engine has. See `direct.pyx`."""

from dynproto.json_format._parsing.parser import Parser
from dynproto.reflection._storage.store import MessageStore


def parse_directly(text: str, parser: Parser, target: MessageStore) -> bool:
    """Read the text into an empty target, or return False and change nothing."""
    return False
