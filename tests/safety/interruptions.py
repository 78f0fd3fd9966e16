"""At the n-th point where an operation runs Python, for each n, meddles with its messages.

Another thread could do the same there. A point is a call of a Python function, or an allocation
at which the collector can run.
"""

import copy
import gc
import io
import json
import pickle
import sys
from collections import Counter
from functools import partial
from itertools import count

import dynproto
from dynproto import json_format, text_format, tools
from tests.safety import subject
from tests.safety.apart import report

# Deeper frames are Python calling Python, inside a point that has been counted.
_DEEPEST_CALLER = 2
# A Python loop comes back to the same places. The points inside one native call all count.
_MOST_RETURNS = 3
_JSON = json_format.MessageToJson(subject.new_class()(**subject.values()))
_TEXT = text_format.MessageToString(subject.new_class()(**subject.values()))


class Number:
    def __index__(self):
        return 1


class Scene:
    """What an operation is given. Meddling reaches all of it."""

    def __init__(self, cls, state):
        self.cls = cls
        self.a, self.b = state(cls), state(cls)
        self.values = subject.values()
        self.json = json.loads(_JSON)


def _read_all(scene):
    for _, value in scene.a.ListFields():
        bool(value)
    return scene.a.c.s, list(scene.a.r), dict(scene.a.m), scene.a.r[1].t[1], scene.a.d[3:5]


def _edit_lists(scene):
    scene.a.r.add(i=Number())
    scene.a.r.insert(Number(), scene.b.c)
    scene.a.r.extend(each for each in scene.b.r)
    scene.a.r.sort(key=lambda child: child.i)
    del scene.a.r[Number()]
    scene.a.r.remove(scene.b.c)
    scene.a.n[Number()] = Number()
    scene.a.t.sort(key=lambda text: -len(text))
    scene.a.n.extend([Number(), Number()])


def _edit_fields(scene):
    scene.a.c.c.i = Number()
    scene.a.leaf.id = Number()
    scene.a.m["new"].r.add().i = 1
    scene.a.k[Number()] = "one"
    scene.a.m.MergeFrom(scene.b.m)
    del scene.a.m["a"]
    scene.a.c = scene.b
    scene.a.notes.update(scene.values["notes"])


OPERATIONS = {
    "reading": {
        "fields": _read_all,
        "serialize": lambda scene: scene.a.SerializeToString(),
        "serialize in order": lambda scene: scene.a.SerializeToString(deterministic=True),
        "size and check": lambda scene: (scene.a.ByteSize(), scene.a.FindInitializationErrors()),
        "to_python": lambda scene: tools.to_python(scene.a),
        "sizes": lambda scene: tools.sizes(scene.a.r[1]),
        "walk": lambda scene: list(tools.walk(scene.a)),
    },
    "writing": {
        "fields": _edit_fields,
        "lists": _edit_lists,
        "a growing list": lambda scene: [scene.a.r.add().c.m["k"].i for _ in range(18)],
        "constructor": lambda scene: scene.cls(**{**scene.values, "r": [scene.a, {"c": scene.b}]}),
        "merge bytes": lambda scene: scene.a.MergeFromString(subject.DATA),
        "parse bytes": lambda scene: scene.a.c.ParseFromString(subject.DATA),
        "discard unknown": lambda scene: scene.a.DiscardUnknownFields(),
    },
    "copying": {
        "CopyFrom": lambda scene: scene.a.CopyFrom(scene.b),
        "CopyFrom a child": lambda scene: scene.a.CopyFrom(scene.a.c),
        "MergeFrom": lambda scene: scene.a.MergeFrom(scene.b),
        "Swap": lambda scene: scene.a.c.Swap(scene.b.r[0]),
        "deepcopy": lambda scene: (copy.deepcopy(scene.a), copy.deepcopy(scene.a.r)),
        "pickle": lambda scene: pickle.dumps(scene.a.c.leaf),
    },
    "comparing": {
        "messages": lambda scene: scene.a == scene.b,
        "containers": lambda scene: (scene.a.r == scene.b.r, scene.a.m == scene.b.m),
        "search": lambda scene: scene.b.r[2] in scene.a.r,
    },
    "JSON": {
        "MessageToJson": lambda scene: json_format.MessageToJson(scene.a, sort_keys=True),
        "MessageToDict": lambda scene: json_format.MessageToDict(scene.a),
        "Parse": lambda scene: json_format.Parse(_JSON, scene.a),
        "ParseDict": lambda scene: json_format.ParseDict(scene.json, scene.a),
    },
    "text": {
        "PrintMessage": lambda scene: text_format.PrintMessage(scene.a, io.StringIO()),
        "str": lambda scene: str(scene.a),
        "Merge": lambda scene: text_format.Merge(_TEXT, scene.a),
    },
}


def _empty(value):
    for item in list(value.values() if isinstance(value, dict) else value):
        if isinstance(item, dict | list):
            _empty(item)
    value.clear()


def _clear(scene):
    for root in (scene.a, scene.b):
        for message in reversed(subject.messages_in(root)):
            for field, value in message.ListFields():
                if field.is_repeated:
                    value.clear()
            message.Clear()
    _empty(scene.values)
    _empty(scene.json)


def _drop(scene):
    for root in (scene.a, scene.b):
        root.ParseFromString(b"")
    scene.a, scene.b = scene.cls(), scene.cls()


def _grow(scene):
    for root in (scene.a, scene.b):
        root.n.extend(range(100))
        root.r.extend([scene.cls()] * 20)
        root.k.update(dict.fromkeys(range(20), "more"))


MEDDLING = {
    "read": lambda scene: [subject.messages_in(root) for root in (scene.a, scene.b)],
    "clear": _clear,
    "drop": _drop,
    "grow": _grow,
}


class Interrupter:
    def __init__(self, point, meddle):
        self._left, self._meddle = point, meddle
        self._is_counting = False
        self._hoard = []
        self._depth = 0
        self._visits, self._last = Counter(), None

    def run(self, operation, scene):
        """Return whether the operation got as far as the point."""
        self._frame, self._scene = sys._getframe(), scene
        gc.callbacks.append(self._on_collection)
        self._provoke_collector()
        self._is_counting = True
        sys.setprofile(self._on_call)
        gc.enable()
        try:
            operation(scene)
        except SystemError:
            raise
        except Exception:
            # After meddling, the operation may well find that an index or a key is gone.
            if self._left >= 0:
                raise
        finally:
            self._is_counting = False
            sys.setprofile(None)
            gc.disable()
            gc.callbacks.pop()
        return self._left < 0

    def _provoke_collector(self):
        """Use up the free lists, and have the very next allocation start a collection."""
        for each in range(12):
            self._hoard.append(([], {}, (each,), (each, each)))

    def _on_collection(self, phase, _):
        if phase == "stop" and self._is_counting:
            self._reach(sys._getframe().f_back)
            self._provoke_collector()

    def _on_call(self, frame, event, _):
        if not self._is_counting or (frame.f_globals is globals() and frame.f_code.co_name in _OWN):
            return
        if event == "call":
            if self._depth <= _DEEPEST_CALLER + 1:
                self._reach(frame.f_back)
            self._depth += 1
            if self._depth > _DEEPEST_CALLER + 1:
                gc.disable()
        elif event == "return":
            self._depth -= 1
            if self._depth == _DEEPEST_CALLER + 1:
                gc.enable()

    def _reach(self, caller):
        if caller is None or caller is self._frame:
            return
        place = caller.f_code, caller.f_lasti
        self._visits[place] += place != self._last
        self._last = place
        if self._visits[place] <= _MOST_RETURNS:
            self._left -= 1
            if self._left == -1:
                self._is_counting = False
                gc.disable()
                self._meddle(self._scene)


_OWN = frozenset(vars(Interrupter))


def _sweep(operation, state, meddle, is_first_use):
    gc.freeze()
    gc.disable()
    gc.set_threshold(1, 10**9, 10**9)
    cls = subject.new_class()
    if not is_first_use:
        operation(Scene(cls, state))
    for point in count():
        scene = Scene(subject.new_class() if is_first_use else cls, state)
        was_reached = Interrupter(point, meddle).run(operation, scene)
        for message in (scene.a, scene.b):
            data = message.SerializePartialToString()
            assert scene.cls.FromString(data) == message, f"its bytes are stale after point {point}"
        if not was_reached:
            return


def cases(group):
    warm = subject.new_class()
    for name, operation in OPERATIONS[group].items():
        operation(Scene(warm, subject.STATES["parsed"]))  # It imports what it needs.
        for meddling, meddle in MEDDLING.items():
            for state, make in subject.STATES.items():
                yield (
                    f"{name}, {state}, {meddling}",
                    partial(_sweep, operation, make, meddle, False),
                )
        for meddling in ("read", "clear"):
            sweep = partial(_sweep, operation, subject.STATES["parsed"], MEDDLING[meddling], True)
            yield f"{name}, on first use, {meddling}", sweep


if __name__ == "__main__":
    assert dynproto.ENGINE == "native"
    report(cases(sys.argv[1]))
