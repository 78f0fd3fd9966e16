from dynproto.json_format._parsing.parser cimport Parser
from dynproto.reflection._storage.store cimport MessageStore


cpdef bint parse_directly(str text, Parser parser, MessageStore target) except -1
