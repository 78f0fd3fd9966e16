"""The one call from here to `fuzz`, which is a later layer since it calls servers."""

from collections.abc import Callable
from importlib import import_module
from typing import Any


def generator(message_class: type[Any], seed: int) -> Callable[[], Any]:
    """Return a maker of random messages within protovalidate's rules, for one thread at a time."""
    mutator = import_module("dynproto.fuzz").Mutator(message_class, seed=seed)
    generate: Callable[[], Any] = mutator.generate
    return generate
