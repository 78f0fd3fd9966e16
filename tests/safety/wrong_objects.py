"""Calls everything that compiled modules offer to Python, with whatever it should not be given.

Callables are found by introspection, so new ones are covered as they come.
"""

import gc
import io
import operator
import warnings
from contextlib import suppress
from functools import partial
from importlib import import_module
from importlib.machinery import EXTENSION_SUFFIXES
from inspect import isdatadescriptor
from itertools import product
from pathlib import Path
from random import Random

import dynproto
from dynproto import json_format, text_format, tools
from tests.safety import subject
from tests.safety.apart import report

_RANDOM_CALLS = 120
_MOST_ARGUMENTS = 7
_NOT_OURS = {"__class__", "__dict__", "__doc__", "__module__", "__pyx_vtable__", "__weakref__"}


def compiled_modules():
    root = Path(dynproto.__file__).parent
    for path in sorted(root.rglob(f"*{EXTENSION_SUFFIXES[0]}")):
        name = ".".join((*path.parent.relative_to(root.parent).parts, path.name.partition(".")[0]))
        # Without its extra, a neighbour's package cannot be imported by any program either.
        with suppress(ModuleNotFoundError):
            yield import_module(name)


def _use(message):
    message.SerializePartialToString()
    subject.messages_in(message)
    text_format.Parse(str(message), type(message)(), allow_field_number=True)


class Objects:
    """Sound objects of our own types, which are wrong almost anywhere, and foreign ones."""

    def __init__(self, classes):
        self.cls = cls = subject.new_class()
        self.message = message = cls.FromString(subject.DATA)
        plain = cls(**subject.values())
        json_format.Parse(json_format.MessageToJson(plain), cls())
        text_format.Parse(text_format.MessageToString(plain), cls())
        tools.to_python(plain)
        str(plain)  # Otherwise each fork would import what prints it.
        layout = cls._layout_
        ours = [message, message.leaf, message.r, message.n, message.m, message.k, cls, layout]
        ours += [
            *(layout.by_name[name] for name in ("c", "i", "m")),
            vars(cls)["c"],
            vars(cls)["i"],
        ]
        ours += [cls.DESCRIPTOR, cls.DESCRIPTOR.fields[0], cls.DESCRIPTOR.file.pool]
        foreign = [None, object(), int, 0, 1, -1, 2**20, 2**62, 2**70, 1.5, "", "c", "\ud800"]
        foreign += [b"", b"\x0a\x7f", bytearray(3), (), (None,), [], [None], {}, {"c": None}]
        self.wrong = [*foreign, *ours, io.StringIO(), lambda *arguments: None]
        alive = {type(each): each for each in gc.get_objects() if type(each) in classes}
        self.sound = [*ours, *alive.values()]

    def selves(self, owner):
        """Return a sound instance or two, and one that no constructor has seen."""
        found = [each for each in self.sound if isinstance(each, owner)][:3]
        with suppress(Exception):
            found.append(owner.__new__(owner))
        with suppress(Exception):
            derived = type("Derived", (owner,), {})
            found.append(derived.__new__(derived))
        return found


def _attempt(function, *arguments):
    try:
        return function(*arguments)
    except SystemError:
        raise
    except Exception:  # noqa: BLE001 - any ordinary refusal is right
        return None


def _argument_lists(objects, random):
    yield ()
    yield from product(objects.wrong)
    everything = objects.wrong + objects.sound
    for count in range(2, _MOST_ARGUMENTS):
        for _ in range(_RANDOM_CALLS * 4 // count**2):
            yield random.choices(everything, k=count)


def _call_function(objects, function):
    for arguments in _argument_lists(objects, Random(0)):
        _attempt(repr, _attempt(function, *arguments))
    _attempt(_use, objects.message)


def _call_method(objects, owner, method):
    _call_function(objects, method)
    for instance in objects.selves(owner):
        _call_function(objects, partial(method, instance))


def _use_attribute(objects, owner, attribute):
    for wrong in objects.wrong:
        _attempt(attribute.__get__, wrong)
    for instance in objects.selves(owner):
        _attempt(attribute.__get__, instance)
        for wrong in objects.wrong:
            _attempt(attribute.__set__, instance, wrong)
            _attempt(_use, objects.message)
        _attempt(attribute.__delete__, instance)
    _attempt(lambda: _use(objects.cls.FromString(subject.DATA)))


def _change_class(objects, classes):
    other = objects.cls.DESCRIPTOR.file.pool.message_class("Leaf")
    for instance, cls in product(objects.sound, (other, *classes, *map(type, objects.sound))):
        _attempt(setattr, instance, "__class__", cls)
        _attempt(object.__dict__["__class__"].__set__, instance, cls)
        _attempt(lambda: objects.cls(leaf=instance).SerializePartialToString())  # noqa: B023
        _attempt(operator.eq, instance, other())
        _attempt(repr, instance)


def cases():
    owned = {
        value: f"{module.__name__}.{name}"
        for module in compiled_modules()
        for name, value in vars(module).items()
        if callable(value) and getattr(value, "__module__", None) in (module.__name__, "dynproto")
    }
    classes = {value: name for value, name in owned.items() if isinstance(value, type)}
    objects = Objects(classes)
    classes |= {type(each): type(each).__name__ for each in objects.sound}
    classes.pop(type, None)
    for value, name in owned.items():
        yield name, partial(_call_function, objects, value)
    for owner, class_name in classes.items():
        for name in sorted(vars(owner).keys() - _NOT_OURS):
            if isdatadescriptor(vars(owner)[name]):
                case = partial(_use_attribute, objects, owner, vars(owner)[name])
            elif callable(method := getattr(owner, name, None)):
                case = partial(_call_method, objects, owner, method)
            else:
                continue
            yield f"{class_name}.{name}", case
    yield "assigning to __class__", partial(_change_class, objects, classes)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    report(cases())
