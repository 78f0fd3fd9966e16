"""Random programs that edit messages, in a form that any engine or library can run.

A program is a list of seeds. Each picks one statement, given the names bound so far: the two
roots, and every child and container that an earlier statement held on to. The transcript is the
program's source with the result of each line, so a failure can be pasted into a test.
"""

import copy
import math
from random import Random

import dynproto
from dynproto import FieldDescriptor as Field
from tests.differential.libraries import ENCODE_ERRORS, content, is_map, reaches_message_set

_SCALARS = {
    Field.CPPTYPE_INT32: (0, 1, -1, 300, 2**31 - 1, -(2**31)),
    Field.CPPTYPE_INT64: (0, 1, -1, 2**63 - 1, -(2**63)),
    Field.CPPTYPE_UINT32: (0, 1, 128, 2**32 - 1),
    Field.CPPTYPE_UINT64: (0, 1, 2**64 - 1),
    Field.CPPTYPE_DOUBLE: (0.0, -0.0, 0.1, 3, math.inf, 1e300),
    Field.CPPTYPE_FLOAT: (0.0, -0.0, 0.1, 3, -math.inf, 1e-50),
    Field.CPPTYPE_BOOL: (False, True),
    Field.CPPTYPE_STRING: ("", "a", "b", "é😀", "x" * 200),
}
_BYTES = (b"", b"\xff\0", b"y" * 2000)
_WRONG = ([1], 2**70, 1j)
_FAILURES = (TypeError, ValueError, OverflowError, LookupError, *ENCODE_ERRORS, dynproto.Error)


def run(message_class, first, second, seeds, *, portable, nosy=False):
    """Return the transcript. A `portable` program does only what Google's library also defines.

    A `nosy` run reads everything before each statement, which must change nothing.
    """
    program = _Program(message_class, first, second, portable)
    transcript = []
    for seed in seeds:
        if nosy:
            program.read_all()
        statement = program.write(Random(seed))
        transcript.append((statement, program.execute(statement)))
    if not portable:
        messages = [value for name, value in program.held() if program.fields[name] is None]
        transcript.append(("output", [each.SerializePartialToString() for each in messages]))
    return [*transcript, *program.read_all()]


def run_ours(message_type, first, second, seeds, portable):
    transcript = run(message_type.ours(), first, second, seeds, portable=portable)
    nosy = run(message_type.ours(), first, second, seeds, portable=portable, nosy=True)
    assert nosy == transcript, "reading first changed a result"
    return transcript


class _Program:
    def __init__(self, message_class, first, second, portable):
        self.portable = portable
        self.may_merge = not portable or not reaches_message_set(message_class.DESCRIPTOR)
        self.pool = message_class.DESCRIPTOR.file.pool
        self.names = {
            "a": message_class.FromString(first),
            "b": message_class.FromString(second),
            "extension": self.pool.FindExtensionByName,
            "copy": copy.deepcopy,
            "inf": math.inf,
        }
        # For each bound name: the field that it is the container of, or None for a message.
        self.fields = {"a": None, "b": None}
        self.random = self.to_hold = None

    def held(self):
        return [(name, self.names[name]) for name in self.fields]

    def read_all(self):
        return [(name, content(value, self.fields[name])) for name, value in self.held()]

    def execute(self, statement):
        if self.portable and ".CopyFrom(" in statement:
            # Whether upb lets go of an empty container depends on whether it was ever written to.
            for name, value in self.held():
                if self.fields[name] is not None and not len(value):
                    del self.fields[name]
        try:
            exec(statement, self.names)
        except _FAILURES as error:
            return "refused" if self.portable else f"{type(error).__name__}: {error}"
        if self.to_hold:
            self.fields.update(self.to_hold)
        return content(self.names.pop("result", None))

    def write(self, random):
        self.random, self.to_hold = random, None
        names = list(self.fields)
        name = random.choice(names[-3:] if random.random() < 0.5 else names)
        field = self.fields[name]
        if field is None:
            fields = self._fields_of(self.names[name].DESCRIPTOR)
            if fields and random.random() < 0.65:
                return self._on_field(name, random.choice(fields))
            return self._on_message(name)
        return self._on_map(name, field) if is_map(field) else self._on_list(name, field)

    def _fields_of(self, descriptor):
        fields = [*descriptor.fields, *self.pool.FindAllExtensions(descriptor)]
        fields.sort(key=lambda field: field.number)
        # A program that stays with a few fields is likelier to come back to one.
        favourites = [field for field in fields if field.message_type][::2][:4]
        return fields if self.random.random() < 0.5 or not favourites else favourites

    def _choose(self, *portable, ours=()):
        """Each option is a statement, or a pair of an expression to hold and its field."""
        option = self.random.choice(portable if self.portable else (*portable, *ours))
        if isinstance(option, str):
            return option
        name = f"held{len(self.names)}"
        self.to_hold = {name: option[1]}
        return f"{name} = {option[0]}"

    def _source(self, descriptor):
        """Return a message of this type. dynproto copies one that overlaps its target by itself."""
        names = [
            name
            for name, value in self.held()
            if self.fields[name] is None and value.DESCRIPTOR is descriptor
        ]
        if not names:
            return None
        name = self.random.choice(names)
        return f"copy({name})" if self.portable else name

    def _scalar(self, field, *, may_be_wrong=False):
        if may_be_wrong and self.random.random() < 0.1:
            return repr(self.random.choice(_WRONG))
        if field.enum_type is not None:
            numbers = [value.number for value in field.enum_type.values]
            return repr(self.random.choice([*numbers, 77] if may_be_wrong else numbers))
        pool = _BYTES if field.type == Field.TYPE_BYTES else _SCALARS[field.cpp_type]
        return repr(self.random.choice(pool))

    def _on_message(self, name):
        descriptor = self.names[name].DESCRIPTOR
        source = self._source(descriptor)
        oneofs = [oneof.name for oneof in descriptor.oneofs]
        merges = (
            f"{name}.MergeFrom({source})",
            f"{name}.MergeFromString({source}.SerializePartialToString())",
        )
        return self._choose(
            *(merges if self.may_merge else ()),
            f"{name}.Clear()",
            f"{name}.SetInParent()",
            f"{name}.DiscardUnknownFields()",
            f"{name}.CopyFrom({source})",
            f"{name}.ParseFromString({source}.SerializePartialToString())",
            f"result = {name}.IsInitialized() and {name}.ByteSize()",
            f"result = {name}.IsInitialized()",
            f"result = len({name}.SerializeToString())",
            f"result = {name} == {source}",
            f"result = [{name}.WhichOneof(oneof) for oneof in {oneofs}]",
            (f"copy({name})", None),
            ours=(
                f"result = {name}.ByteSize()",
                f"{name}.Swap({source})",
                f"{name}.Swap({source})",
                f"{name}.MergeFromString({source}.SerializePartialToString()[:-1])",
                f"{name}.ParseFromString({source}.SerializePartialToString()[1:])",
                f"result = {name}.SerializePartialToString()",
            ),
        )

    def _on_field(self, name, field):
        if field.is_extension:
            key = f"extension({field.full_name!r})"
            read, suffix = f"{name}.Extensions[{key}]", "Extension"
        else:
            key = repr(field.name)
            read, suffix = f"getattr({name}, {key})", "Field"
        clear, has = f"{name}.Clear{suffix}({key})", f"result = {name}.Has{suffix}({key})"
        if field.is_repeated:
            twin = self._source(self.names[name].DESCRIPTOR)
            assign = f"{name}.SetField({key}, {twin}.GetField({key}))"
            return self._choose(clear, *[(read, field)] * 3, ours=[assign])
        if field.message_type is not None:
            if self.portable and field.containing_oneof:
                # If this member is unset and held, upb clears the one that is set.
                clear = f"if {name}.HasField({key}): {clear}"
            assign = f"{name}.SetField({key}, {self._source(field.message_type) or {}})"
            return self._choose(clear, has, *[(read, None)] * 3, ours=[assign])
        value = self._scalar(field, may_be_wrong=not self.portable or name in "ab")
        write = f"{read} = {value}" if field.is_extension else f"setattr({name}, {key}, {value})"
        return self._choose(clear, has, f"result = {read}", write, write, write)

    def _on_list(self, name, field):
        index = self.random.randint(-2, 2)
        if self.portable and not -len(self.names[name]) <= index < len(self.names[name]):
            # In upb, an edit that fails still makes the owner present.
            index = 0
            if not self.names[name] and field.message_type:
                return self._choose(f"{name}.clear()", *[(f"{name}.add()", None)] * 3)
            if not self.names[name]:
                return self._choose(
                    f"{name}.clear()", *[f"{name}.append({self._scalar(field)})"] * 3
                )
        common = (f"del {name}[{index}]", f"result = len({name})", f"{name}.reverse()")
        common += (f"del {name}[{index}:]", f"{name}.clear()")
        if field.message_type is None:
            value, other = self._scalar(field), self._scalar(field)
            return self._choose(
                *common,
                f"{name}.append({value})",
                f"{name}.append({value})",
                f"{name}.extend([{value}, {other}])",
                f"{name}.insert({index}, {value})",
                f"{name}[{index}] = {value}",
                f"{name}[{index}:] = [{value}, {other}]",
                f"result = {name}.pop()",
                f"{name}.remove({value})",
                ours=(
                    f"{name}.extend({name})",
                    f"{name}.extend([{value}, {self._scalar(field, may_be_wrong=True)}, 1j])",
                ),
            )
        source = self._source(field.message_type)
        copies = (f"{name}.append({source})", f"{name}.insert({index}, {source})") if source else ()
        return self._choose(
            *common,
            *copies,
            (f"{name}.add()", None),
            (f"{name}.add()", None),
            (f"{name}[{index}]", None),
            (f"{name}[{index}]", None),
            (f"{name}.pop()", None),
            f"{name}.sort(key=lambda item: len(item.SerializePartialToString()))",
            ours=(f"{name}.extend({name})", f"{name}[{index}] = {source or {}}"),
        )

    def _on_map(self, name, field):
        key_field, value_field = field.message_type.fields
        key = self._scalar(key_field)
        if self.random.random() < 0.5:
            key = f"min({name}, default={key}, key=repr)"
        delete = f"if {name}: del {name}[{key}]" if self.portable else f"del {name}[{key}]"
        common = (delete, f"result = {key} in {name}", f"result = len({name})")
        common += (f"{name}.clear()",)
        if value_field.message_type is None:
            write = f"{name}[{key}] = {self._scalar(value_field)}"
            reads = (f"result = {name}[{key}]", f"result = {name}.get({key})")
            return self._choose(*common, *reads, write, write, ours=[f"{name}.MergeFrom({name})"])
        assign = f"{name}[{key}] = {self._source(value_field.message_type) or {}}"
        return self._choose(*common, *[(f"{name}[{key}]", None)] * 4, ours=[assign])
