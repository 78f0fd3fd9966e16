"""Reads a Mutator's pickle of format 1, which holds all of its working objects."""

from typing import Any


class _Part:
    """Takes the attributes of one of those objects. Its methods were pickled too, by name."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        return None


Booleans = Bounds = Builder = Bytes = Editor = Engine = EnumNumbers = Integers = Member = _Part
Plan = RandomChoices = Repair = Shape = SimplestChoices = Target = Text = Types = _Part


def current_state(former: dict[str, Any]) -> dict[str, Any]:
    engine = former["_engine"]
    repair = engine._repair
    return {
        "message_type": engine.plan.types.user_class,
        "generator": engine._choices.generator.getstate(),
        "max_size": engine.bounds.max_size,
        "max_depth": engine.bounds.max_depth,
        "values": {target.path: values for target, values in engine._dictionaries},
        "repair": repair and (repair._for_root or dict(repair._by_name.values())),
    }
