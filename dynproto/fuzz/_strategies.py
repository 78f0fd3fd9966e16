"""The Hypothesis strategies."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import cycle
from typing import Any, TypeVar

from hypothesis import assume
from hypothesis import strategies as st

from dynproto import DescriptorPool
from dynproto._support.limits import MAX_MESSAGE_SIZE
from dynproto.fuzz._constraints.messages import Constraints, RulesOption
from dynproto.fuzz._encodings import Liberty, Rewriter
from dynproto.fuzz._generation.bounds import DEFAULT_MAX_DEPTH, Bounds
from dynproto.fuzz._generation.builder import Builder
from dynproto.fuzz._generation.choices import RandomChoices
from dynproto.fuzz._generation.drawn_choices import SALTS, DrawnChoices, SaltedChoices, warm_up
from dynproto.fuzz._generation.message_classes import is_message, serialize
from dynproto.fuzz._generation.path_values import Target, existing_spots
from dynproto.fuzz._generation.places import Place
from dynproto.fuzz._generation.plan import Plan
from dynproto.fuzz._mutation.edits import Editor
from dynproto.fuzz._mutation.mutator import Mutator
from dynproto.fuzz._random_schemas.files import random_pool

_Message = TypeVar("_Message")

_MOST_VALUES = 80
_EDITS_OF_A_SEED = st.lists(SALTS, max_size=5)
_MOST_TRIES = 4
# A seed can have thousands of elements at one path, more than Hypothesis lets a test draw.
_MOST_DRAWS_PER_OVERRIDE = 40


def messages(
    message_type: type[_Message],
    *,
    max_depth: int = DEFAULT_MAX_DEPTH,
    overrides: Mapping[str, st.SearchStrategy[Any]] | None = None,
    seeds: Iterable[_Message | bytes] = (),
    rules: RulesOption = "obey",
) -> st.SearchStrategy[_Message]:
    """Return a strategy for valid, initialized messages, which shrink to the smallest.

    `overrides` maps a path to the strategy that sets it in every message; None leaves it unset.
    With `seeds`, each example is one of them after a few edits, and shrinks back to the seed.
    `rules` says what to do about protovalidate's: "obey", "break" exactly one, or "ignore".
    """
    source = _Messages(message_type, max_depth, overrides or {}, seeds, rules)
    warm_up()
    strategy: st.SearchStrategy[_Message] = _messages(source)
    return strategy


def schemas() -> st.SearchStrategy[DescriptorPool]:
    """Return a strategy for new pools of valid files. The last file has at least one message."""
    warm_up()
    return _schemas()


def encodings(message: Any) -> st.SearchStrategy[bytes]:
    """Return a strategy for other legal bytes of a message, which shrink to its usual bytes."""
    if not is_message(message):
        raise TypeError(f"expected a message, got {type(message).__name__}")
    descriptor, data = Plan(type(message)).root.descriptor, serialize(message)

    # One seed stands for all the decisions, of which a large message needs too many to draw.
    def rewrite(liberties: Iterable[Liberty], seed: int) -> bytes:
        return Rewriter(frozenset(liberties), RandomChoices(seed)).rewrite(descriptor, data)

    taken = st.tuples(*(st.sampled_from([None, each, each]) for each in Liberty))
    return st.builds(rewrite, taken.map(lambda all: filter(None, all)), st.integers(0, 2**32))


class _Messages:
    def __init__(
        self,
        message_type: Any,
        max_depth: int,
        overrides: Mapping[str, st.SearchStrategy[Any]],
        seeds: Iterable[Any],
        rules: RulesOption,
    ) -> None:
        self._plan = plan = Plan(message_type)
        self._bounds = Bounds(plan, max_depth)
        self._constraints = Constraints(plan, rules)
        if self._constraints.are_in_force:
            # A rule that cannot be met is named now. Hypothesis would only say that it gave up.
            Mutator(message_type, max_depth=max_depth, rules=rules).generate()
        self._seeds = plan.types.seed_bytes(seeds)
        for path, strategy in overrides.items():
            if not isinstance(strategy, st.SearchStrategy):
                raise TypeError(f"overrides[{path!r}] must be a strategy, such as st.just(value)")
        targets = [(Target(plan, path, max_depth), each) for path, each in overrides.items()]
        # A longer path refines what a shorter one has set.
        self._overrides = sorted(targets, key=lambda pair: pair[0].length)
        plan.favour(member for target, _ in targets for member in target.members)

    def __repr__(self) -> str:
        return self._plan.root.descriptor.full_name

    def build(self, choices: DrawnChoices) -> Any:
        if self._seeds:
            root = self._bounds.root(choices.pick(self._seeds))
            for salt in choices.draw(_EDITS_OF_A_SEED):
                self._edit(root, SaltedChoices(salt, choices))
        else:
            root = self._bounds.root()
            Builder(self._plan, choices, _MOST_VALUES).fill(root)
        if self._constraints.are_in_force:
            # Mending tries many values, which are too many to draw.
            mender = RandomChoices(int.from_bytes(choices.draw(SALTS)))
            assume(self._constraints.apply(root, mender))
        self._override(root, choices)
        data = self._bounds.enforce(serialize(root.message), MAX_MESSAGE_SIZE, choices)
        return self._plan.types.user_class.FromString(data)

    def _edit(self, root: Place, choices: SaltedChoices) -> None:
        """There are few ways to make a message smaller, so alone they would come up too often."""
        editor, before = Editor(self._plan, choices), serialize(root.message)
        for _ in range(_MOST_TRIES):
            editor.edit(root)
            after = serialize(root.message)
            if after != before and len(after) >= len(before):
                return
            before = after

    def _override(self, root: Place, choices: DrawnChoices) -> None:
        overrides = self._overrides
        if sum(target.enters_oneof for target, _ in overrides) > 1:
            # Within a oneof the last one written wins, so each must have its turn.
            shuffled = choices.draw(st.permutations(range(len(overrides))))
            overrides = sorted((overrides[i] for i in shuffled), key=lambda pair: pair[0].length)
        for target, strategy in overrides:
            target.write(root, _drawn(strategy, choices).__next__, existing_spots)


def _drawn(strategy: st.SearchStrategy[Any], choices: DrawnChoices) -> Iterator[Any]:
    return cycle(choices.draw(strategy) for _ in range(_MOST_DRAWS_PER_OVERRIDE))


@st.composite
def _messages(draw: st.DrawFn, source: _Messages) -> Any:
    return source.build(DrawnChoices(draw))


@st.composite
def _schemas(draw: st.DrawFn) -> DescriptorPool:
    return random_pool(DrawnChoices(draw))
