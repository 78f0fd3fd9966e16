"""The structure-aware mutator."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, Generic, TypeVar

from dynproto._support.limits import MAX_MESSAGE_SIZE
from dynproto.fuzz._constraints.messages import Constraints, RulesOption
from dynproto.fuzz._generation.bounds import DEFAULT_MAX_DEPTH, Bounds
from dynproto.fuzz._generation.builder import Builder
from dynproto.fuzz._generation.choices import Choices, RandomChoices, Values
from dynproto.fuzz._generation.path_values import Target
from dynproto.fuzz._generation.places import Place, Spot, keys_of
from dynproto.fuzz._generation.plan import Member, Plan
from dynproto.fuzz._mutation.crossover import cross
from dynproto.fuzz._mutation.edits import Editor
from dynproto.fuzz._mutation.planting import plant
from dynproto.fuzz._mutation.repair import Repair, RepairOption

_Message = TypeVar("_Message")

DEFAULT_SIZE = 4096
_ATTEMPTS = 24
# Until then, an edit that goes over the size is dropped; after it, something else makes way.
_ATTEMPTS_BEFORE_CUTTING = 4
_DICTIONARY_SHARE = 0.25
_MOST_GENERATED_VALUES = 150


class Mutator(Generic[_Message]):
    """Makes new messages from old ones. Every result is valid, initialized and within the limits.

    `values` maps paths to values worth trying there. `repair` is called on each result, and edits
    it or returns another; a mapping from message class to callback repairs every message of that
    class. `rules` says what to do about protovalidate's: "obey", "break" exactly one, or "ignore".
    The same seed and the same calls give the same results. Use one mutator per thread.
    """

    __module__ = "dynproto.fuzz"

    def __init__(
        self,
        message_type: type[_Message],
        *,
        seed: int | None = 0,
        max_size: int = MAX_MESSAGE_SIZE,
        max_depth: int = DEFAULT_MAX_DEPTH,
        values: Mapping[str, Iterable[Any]] | None = None,
        repair: RepairOption | None = None,
        rules: RulesOption = "obey",
    ) -> None:
        self._choices = RandomChoices(seed)
        self._engine = engine = Engine(
            message_type, self._choices, max_size, max_depth, values, repair, rules
        )
        self._options = {
            "message_type": engine.plan.types.user_class,
            "max_size": max_size,
            "max_depth": max_depth,
            "values": {target.path: listed for target, listed in engine.dictionaries},
            "repair": repair,
            "rules": rules,
        }
        self._bytes_of = engine.plan.types.bytes_of
        self._parse: Callable[[bytes], _Message] = engine.plan.types.user_class.FromString

    def mutate(self, message: _Message) -> _Message:
        """Return a new message that differs from this one by one edit, where the limits allow."""
        return self._parse(self._engine.mutate(self._bytes_of(message)))

    def crossover(self, a: _Message, b: _Message) -> _Message:
        """Return a new message that mixes the values of two."""
        return self._parse(self._engine.crossover(self._bytes_of(a), self._bytes_of(b)))

    def generate(self) -> _Message:
        """Return a random message, made from nothing."""
        return self._parse(self._engine.generate())

    def __getstate__(self) -> dict[str, Any]:
        """The arguments, and how far the random numbers have come."""
        return {**self._options, "generator": self._choices.generator.getstate()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        options = dict(state)
        generator = options.pop("generator")
        Mutator.__init__(self, **options)
        self._choices.generator.setstate(generator)


def sized_engine(
    message_type: Any,
    choices: Choices,
    seeds: Iterable[bytes],
    *,
    max_size: int | None,
    max_depth: int,
    rules: RulesOption,
    values: Mapping[str, Iterable[Any]] | None = None,
    repair: RepairOption | None = None,
) -> "Engine":
    """With no `max_size`, there is room for twice the largest seed, and for what the rules ask."""
    if max_size is None:
        room = Constraints(Plan(message_type), rules).room
        max_size = max([DEFAULT_SIZE, room, *(2 * len(data) for data in seeds)])
    return Engine(message_type, choices, max_size, max_depth, values, repair, rules)


class Engine:
    """The mutator's work, from bytes to bytes. `size_limit` may be lowered between calls."""

    def __init__(
        self,
        message_type: Any,
        choices: Choices,
        max_size: int,
        max_depth: int,
        values: Mapping[str, Iterable[Any]] | None,
        repair: RepairOption | None,
        rules: RulesOption = "obey",
    ) -> None:
        self.plan = Plan(message_type)
        self.bounds = Bounds(self.plan, max_depth, max_size)
        self.size_limit = max_size
        self.constraints = Constraints(self.plan, rules)
        # What stands in for a message that could not be made to fit the rules.
        self._latest: bytes | None = None
        self._choices = choices
        self.editor = Editor(self.plan, choices)
        self._repair = None if repair is None else Repair(self.bounds, repair)
        self.dictionaries = [self._dictionary(*item) for item in (values or {}).items()]

    def mutate(self, data: bytes) -> bytes:
        return self._attempt(self._edit, data, avoid=(data,))

    def plant(self, data: bytes, constants: Values) -> bytes:
        builder = self.editor.builder
        return self._attempt(lambda root: plant(root, constants, builder), data, avoid=(data,))

    def crossover(self, data: bytes, other: bytes) -> bytes:
        donor = self.bounds.root(other)
        return self._attempt(
            lambda root: cross(root, donor, self.plan, self._choices),
            data,
            avoid=(data, other) if data != other else (),
        )

    def generate(self) -> bytes:
        return self._attempt(self._fill, b"", avoid=())

    def apply(self, edit: Callable[[Place], None], data: bytes) -> bytes:
        return self._attempt(edit, data, avoid=())

    def obeys(self, data: bytes) -> bool:
        """Whether a message is as `rules` would have it."""
        return not self.constraints.are_in_force or self.constraints.hold(self.bounds.root(data))

    def settle(self, data: bytes) -> bytes:
        """Return the message within the limits and repaired, but not edited."""
        return self.apply(lambda root: None, data)

    def _attempt(
        self, edit: Callable[[Place], None], data: bytes, avoid: tuple[bytes, ...]
    ) -> bytes:
        bounds, limit, constraints = self.bounds, self.size_limit, self.constraints
        size_before_repair = limit
        result = None
        for attempt in range(_ATTEMPTS):
            root = bounds.root(data)
            edit(root)
            if not constraints.apply(root, self._choices):
                continue
            whole = self.plan.types.bytes_of(root.message)
            if len(whole) > limit >= len(data) and avoid and attempt < _ATTEMPTS_BEFORE_CUTTING:
                continue
            cut = bounds.enforce(whole, size_before_repair, self._choices)
            if cut != whole and not constraints.hold(root := bounds.root(cut)):
                continue
            result = cut
            if self._repair is not None:
                repaired = self._repair(result)
                if len(repaired) > limit:
                    size_before_repair = max(0, len(result) - (len(repaired) - limit))
                result = bounds.enforce(repaired, limit, self._choices)
                if result != repaired:
                    continue
            if result not in avoid:
                break
        self._latest = self._latest if result is None else result
        if self._latest is None:
            raise constraints.failure(root, limit)
        return self._latest

    def _edit(self, root: Place) -> None:
        if self.dictionaries and self._choices.chance(_DICTIONARY_SHARE):
            self._plant(root)
        else:
            self.editor.edit(root)

    def _fill(self, root: Place) -> None:
        budget = min(_MOST_GENERATED_VALUES, 1 + self.size_limit // 8)
        Builder(self.plan, self._choices, budget).fill(root)
        if self.dictionaries:
            self._choices.repeat(lambda: self._plant(root), 0.8, 0.6)

    def _plant(self, root: Place) -> None:
        target, values = self._choices.pick(self.dictionaries)
        target.write(root, lambda: self._choices.pick(values), self._one_spot)

    def _one_spot(self, place: Place, member: Member) -> list[Spot]:
        keys = keys_of(member, place.message.GetField(member.field))
        if keys and self._choices.chance(0.8):
            return [Spot(place, member, self._choices.pick(keys))]
        return [self.editor.builder.new_spot(place, member, anywhere=True)]

    def _dictionary(self, path: str, values: Iterable[Any]) -> tuple[Target, list[Any]]:
        """Try each value now, so that a wrong one does not end a long run."""
        if isinstance(values, str | bytes) or not isinstance(values, Iterable):
            raise TypeError(f"values[{path!r}] must be a list, not {type(values).__name__}")
        # A set's order changes from one process to the next, which would defeat the seed.
        listed = sorted(values, key=repr) if isinstance(values, set | frozenset) else list(values)
        if not listed:
            raise ValueError(f"values[{path!r}] is empty")
        target = Target(self.plan, path, self.bounds.max_depth, elements=True)
        new_spot, pending = self.bounds.minimal.new_spot, iter(listed)
        for _ in listed:
            target.write(self.bounds.root(), pending.__next__, lambda *field: [new_spot(*field)])
        return target, listed
