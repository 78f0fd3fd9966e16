from dynproto.json_format._parser cimport Parser
from dynproto.reflection._store cimport MessageStore


cpdef bint parse_directly(str text, Parser parser, MessageStore target) except -1
