"""Works on deep messages in a thread with a small stack. Each ends in its result or an Error."""

import copy
import pickle
import sys
import threading
from functools import partial

import dynproto
from dynproto import json_format, raw, text_format, tools
from dynproto.wire import encode_record
from tests.safety import subject
from tests.safety.apart import report

DEEP = {"max_recursion_depth": 1000}
N = subject.new_class()


class Deep:
    """One chain of children, in every form."""

    def __init__(self, depth):
        self.depth = depth
        self.data = self.disordered = b"\x18\x01"
        self.values = {"i": 1}
        for _ in range(depth):
            self.data = encode_record(1, self.data)
            self.disordered = b"\x18\x02" + encode_record(1, self.disordered)
            self.values = {"c": self.values}
        self.groups = b"\xfb\x01" * depth + b"\xfc\x01" * depth
        self.json = '{"c": ' * depth + '{"i": 1}' + "}" * depth
        self.text = "c { " * depth + "i: 1" + " }" * depth
        self.parsed, self.other = (
            N.FromString(each, **DEEP) for each in (self.data, self.disordered)
        )
        self.unknown = N.FromString(self.groups, **DEEP)

    def built(self):
        root = message = N()
        for _ in range(self.depth):
            message = message.c
        message.i = 1
        return root

    def is_same(self, message):
        return message.SerializeToString(**DEEP) == self.data


def _merged(first, second):
    first.MergeFrom(second)
    return first


def _levels(value):
    levels = 0
    while "c" in value:
        value, levels = value.pop("c"), levels + 1
    return levels


def _nested_list(depth):
    value = []
    for _ in range(depth // 3 - 3):
        value = [value]
    return value


# Each returns whether its result is right.
OPERATIONS = {
    "parse": lambda d: d.is_same(N.FromString(d.data, **DEEP)),
    "parse groups": lambda d: N.FromString(d.groups, **DEEP).ByteSize() == len(d.groups),
    "put in order": lambda d: len(d.other.SerializeToString(**DEEP)) == len(d.disordered),
    "build and free": lambda d: d.is_same(d.built()),
    "size": lambda d: d.built().ByteSize() == len(d.data),
    "construct": lambda d: d.is_same(N(**d.values)),
    "compare": lambda d: d.built() == d.parsed != d.other,
    "compare groups": lambda d: d.unknown != N.FromString(d.groups + b"\xf8\x01\x01", **DEEP),
    "copy": lambda d: d.is_same(copy.deepcopy(d.built())),
    "merge": lambda d: d.is_same(_merged(d.built(), d.parsed)),
    "check": lambda d: d.built().IsInitialized(),
    "pickle": lambda d: d.is_same(pickle.loads(pickle.dumps(d.built()))),
    "str": lambda d: str(d.built()).startswith("c {"),
    "groups to text": lambda d: (
        text_format.MessageToString(d.unknown, print_unknown_fields=True, **DEEP).count("31 {")
        == d.depth
    ),
    "repr": lambda d: repr(d.built()).startswith("N("),
    "to JSON": lambda d: json_format.MessageToJson(d.parsed, indent=None, **DEEP) == d.json,
    "to dicts": lambda d: _levels(json_format.MessageToDict(d.built(), **DEEP)) == d.depth,
    "from JSON": lambda d: d.is_same(json_format.Parse(d.json, N(), **DEEP)),
    "from dicts": lambda d: d.is_same(json_format.ParseDict(d.values, N(), **DEEP)),
    "skip JSON": lambda d: json_format.Parse(f'{{"x": {d.json[6:-1]}}}', N(), True, **DEEP) == N(),
    "to text": lambda d: text_format.MessageToString(d.parsed, as_one_line=True, **DEEP) == d.text,
    "from text": lambda d: d.is_same(text_format.Parse(d.text, N(), **DEEP)),
    "to_python": lambda d: _levels(tools.to_python(d.parsed)) == d.depth,
    "walk": lambda d: sum(1 for _ in tools.walk(d.parsed)) >= 1,
    "sizes": lambda d: 0 < sum(tools.sizes(d.parsed).values()) <= len(d.data),
    "diff": lambda d: len(tools.diff(d.built(), d.other)) == d.depth,
    "raw": lambda d: len(raw.decode(d.data)) == 1,
    "Struct": lambda d: N(notes={"a": _nested_list(d.depth)}).ByteSize() > d.depth // 3,
}


def _in_thread(operation, deep, stack_size):
    outcome = []

    def work():
        try:
            outcome.append(operation(deep))
        except dynproto.Error:
            if not stack_size:
                raise
            outcome.append(True)

    if stack_size:
        threading.stack_size(stack_size)
        thread = threading.Thread(target=work)
        thread.start()
        thread.join()
    else:
        work()
    assert outcome == [True]


def cases(stack_size):
    """With no size, the main thread must give every result."""
    for operation in OPERATIONS.values():
        assert operation(Deep(12))  # It imports what it needs, which takes more stack than we do.
    for depth in (99, 999):
        deep = Deep(depth)
        for name, operation in OPERATIONS.items():
            yield f"{name}, {depth} levels", partial(_in_thread, operation, deep, stack_size)


if __name__ == "__main__":
    report(cases(int(sys.argv[1]) * 1024))
