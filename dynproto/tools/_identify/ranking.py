"""Which of a pool's types a payload is."""

from collections.abc import Sequence
from itertools import accumulate, islice, pairwise
from math import log2
from typing import NamedTuple

from dynproto import Descriptor, DescriptorPool, default_pool
from dynproto.tools._identify.evidence import Evidence, Weigher
from dynproto.tools._identify.profile import Profile
from dynproto.tools._messages import parse_or_none
from dynproto.tools._types import contained_types, message_types

# A type that no other contains is this much likelier to be a file of its own.
_ROOT_ODDS = 4
# Odds of less than ten to one decide nothing.
_TIE_BITS = log2(10)
_RIVALS_NAMED = 3
_MOST_PARSES = 8
# Among types that tie, it takes odds of a thousand to one to read a payload as any of them.
_TIE_BREAKING_BITS = 10
# A long payload of few fields, such as a tensor, gives little evidence. If one type alone takes it
# all, that is worth a guess at odds of one to eight.
_LONG_PAYLOAD = 256
_LONE_FIT_BITS = -3
# How well a type that the pool lacks would fit. Small payloads fit many types by chance, and most
# payloads have none of a pool's types, unless the pool was picked for them.
_STRANGER_BITS = 6.0
_STRANGER_BITS_IF_EXPECTED = -2.0
_SURE = 0.995


class Candidate(NamedTuple):
    """A type that a payload may have. `score` estimates the chance of that, from 0 to 1."""

    descriptor: Descriptor
    score: float
    reason: str


class Guess(NamedTuple):
    """A type that may fit. `odds` is in bits, against the payload's type not being in the pool."""

    descriptor: Descriptor
    odds: float
    evidence: Evidence


class Choice(NamedTuple):
    """The type to read payloads as, if one fits, and why. `nearest` names its close rivals,
    or the best if none fits.

    `is_sure` is meant to be right 99 times in 100.
    """

    descriptor: Descriptor | None
    reason: str = ""
    is_sure: bool = False
    nearest: Sequence[str] = ()


def identify(data: bytes, pool: DescriptorPool = default_pool) -> list[Candidate]:
    """Rank the pool's message types for a binary payload, best first.

    Types that recognise none of it or are seen not to parse it are left out. Where the leaders
    are too close to call, the reason of each starts with "a tie with".
    """
    data = data if isinstance(data, bytes) else bytes(memoryview(data))
    guesses = [guess for guess in rank([data], pool) if not guess.evidence.is_malformed]
    ranked = _without_refuted(guesses, data)
    leaders = _leaders(ranked)
    return [
        Candidate(guess.descriptor, score, _explain(guess, leaders if place < len(leaders) else ()))
        for place, (guess, score) in enumerate(
            zip(ranked, _chances(ranked, _STRANGER_BITS), strict=True)
        )
    ]


def choose_type(
    payloads: Sequence[bytes], pool: DescriptorPool, *, is_expected: bool = False
) -> Choice:
    """Settle on one type for payloads that may be damaged.

    `is_expected` says that the pool was picked for this data, so that less evidence will do.
    """
    if is_expected and len(types := list(islice(message_types(pool), 2))) == 1:
        return Choice(types[0], "it is the schema's only type", is_sure=True)
    ranked = rank(payloads, pool)
    leaders = _leaders(ranked)
    if len(leaders) > 1:
        leaders = _without_refuted(leaders, payloads[0]) or leaders
    if not leaders or not any(payloads):
        return Choice(None)
    best, is_tie = leaders[0], len(leaders) > 1
    if is_expected:
        fits = best.odds > 0 or best.evidence.is_clean
    elif is_tie:
        fits = best.odds > _TIE_BREAKING_BITS
    else:
        is_long = max(map(len, payloads)) >= _LONG_PAYLOAD
        fits = best.odds > (_LONE_FIT_BITS if is_long and best.evidence.is_clean else 0)
    if not fits:
        names = [guess.descriptor.full_name for guess in leaders if guess.evidence.is_clean]
        return Choice(None, nearest=names[:_RIVALS_NAMED])
    stranger = _STRANGER_BITS_IF_EXPECTED if is_expected else _STRANGER_BITS
    is_sure = (
        _chances(
            [*leaders, *(each for each in ranked if not _is_close(ranked[0], each))], stranger
        )[0]
        >= _SURE
    )
    if is_expected and not is_tie and best.evidence.is_clean:
        # The data is said to be of this pool, so it is of the only type that declares all of it.
        is_sure |= not any(each.evidence.is_clean for each in ranked if each is not best)
    rivals = [guess.descriptor.full_name for guess in leaders[1 : _RIVALS_NAMED + 1]]
    return Choice(best.descriptor, _explain(best, leaders), is_sure, rivals)


def _without_refuted(ranked: list[Guess], data: bytes) -> list[Guess]:
    """The evidence comes from samples, so the first few leaders are put to a full parse."""
    proven: list[Guess] = []
    for place, guess in enumerate(ranked):
        if proven and (place >= _MOST_PARSES or not _is_close(proven[0], guess)):
            return proven + ranked[place:]
        if parse_or_none(guess.descriptor, data) is not None:
            proven.append(guess)
    return proven


def rank(payloads: Sequence[bytes], pool: DescriptorPool) -> list[Guess]:
    """Rank types for payloads of one type, which may be damaged."""
    spans = list(pairwise([0, *accumulate(map(len, payloads))]))
    profile = Profile(b"".join(payloads), spans)
    types = list(message_types(pool))
    contained = contained_types(types)
    priors = [1 if descriptor in contained else _ROOT_ODDS for descriptor in types]
    total = sum(priors)
    weigher = Weigher()
    guesses = []
    for descriptor, prior in zip(types, priors, strict=True):
        evidence = weigher.weigh(profile, descriptor)
        if evidence.known or not any(payloads):
            odds = round(evidence.bits + log2(prior / total), 6)
            guesses.append(Guess(descriptor, odds, evidence))
    return sorted(guesses, key=lambda guess: (-guess.odds, guess.descriptor.full_name))


def _chances(ranked: Sequence[Guess], stranger: float) -> list[float]:
    """Share out certainty among the guesses and the case that none of them is right."""
    scale = max(stranger, ranked[0].odds) if ranked else stranger
    weights = [2 ** (guess.odds - scale) for guess in ranked]
    total = sum(weights) + 2 ** (stranger - scale)
    return [weight / total for weight in weights]


def _leaders(ranked: Sequence[Guess]) -> list[Guess]:
    return [guess for guess in ranked if _is_close(ranked[0], guess)]


def _is_close(best: Guess, other: Guess) -> bool:
    return best.odds - other.odds < _TIE_BITS


def _explain(guess: Guess, leaders: Sequence[Guess]) -> str:
    evidence = guess.evidence
    parts = [_coverage(evidence)]
    if evidence.doubt:
        subject = f"field {evidence.doubt_path}" if evidence.doubt_path else "the data"
        parts.append(f"{subject} {evidence.doubt}")
    rivals = [
        each.descriptor.full_name for each in leaders[: _RIVALS_NAMED + 1] if each is not guess
    ]
    if rivals:
        unnamed = len(leaders) - 1 - _RIVALS_NAMED
        more = f" and {unnamed} more" if unnamed > 0 else ""
        parts.insert(0, f"a tie with {', '.join(rivals[:_RIVALS_NAMED])}{more}")
    return "; ".join(parts)


def _coverage(evidence: Evidence) -> str:
    seen = evidence.known + evidence.unknown
    if evidence.unknown:
        return f"it declares {evidence.known} of the {seen} fields seen"
    if seen > 1:
        return f"it declares all {seen} fields seen"
    return "it declares the one field seen" if seen else "the data is empty"
