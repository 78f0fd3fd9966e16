"""Messages to and from YAML, by the mapping of their JSON form."""

from dynproto._support.facade import TYPE_CHECKING, offer

if TYPE_CHECKING:
    from dynproto.yaml_format._errors import ParseError as ParseError
    from dynproto.yaml_format._functions import MessageToYaml as MessageToYaml
    from dynproto.yaml_format._functions import Parse as Parse
    from dynproto.yaml_format._functions import from_json as from_json

offer(__name__, {"_errors": "ParseError", "_functions": "MessageToYaml Parse from_json"})
