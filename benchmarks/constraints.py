"""The share of generated messages that protovalidate accepts, or refuses for exactly one rule.

Usage: python -m benchmarks.constraints SCHEMA..., such as the `proto` folder of protovalidate.
"""

import sys
from collections.abc import Iterator
from statistics import fmean
from typing import Any

import protovalidate
from google.protobuf import descriptor_pool, message_factory

import dynproto
from dynproto import fuzz, tools

_MESSAGES_A_TYPE = 20


def _judged_types(pool: dynproto.DescriptorPool) -> Iterator[tuple[Any, Any]]:
    theirs = descriptor_pool.DescriptorPool()
    for file in pool.files:
        theirs.AddSerializedFile(file.serialized_pb)
    for descriptor in tools.message_types(pool):
        is_own = descriptor.file.package.startswith(("google.", "buf.validate.conformance.harness"))
        if not is_own and descriptor.file.package != "buf.validate":
            judged = message_factory.GetMessageClass(
                theirs.FindMessageTypeByName(descriptor.full_name)
            )
            yield dynproto.GetMessageClass(descriptor), judged


def violation_counts(ours: Any, judged: Any, rules: Any, count: int) -> list[int]:
    mutator = fuzz.Mutator(ours, rules=rules)
    made = (judged.FromString(mutator.generate().SerializeToString()) for _ in range(count))
    return [len(protovalidate.collect_violations(message)) for message in made]


def main(sources: list[str]) -> None:
    types = list(_judged_types(dynproto.load(*sources, skip_invalid=True)))
    print("| Rules | Types | Messages as wanted | Types refused |\n|---|---|---|---|")
    for rules, wanted in (("ignore", 0), ("obey", 0), ("break", 1)):
        shares, refused = {}, 0
        for ours, judged in types:
            try:
                counts = violation_counts(ours, judged, rules, _MESSAGES_A_TYPE)
            except protovalidate.CompilationError:
                continue  # Its rules are wrong on purpose.
            except protovalidate.EvaluationError:
                counts = [-1]
            except tools.RuleError as error:
                print(rules, error, file=sys.stderr)
                refused += 1
                continue
            shares[ours.DESCRIPTOR] = counts.count(wanted) / len(counts)
        print(f"| {rules} | {len(shares)} | {fmean(shares.values()):.1%} | {refused} |", flush=True)
        if rules != "ignore":
            print(*(each.name for each, share in shares.items() if share < 1), file=sys.stderr)


if __name__ == "__main__":
    main(sys.argv[1:])
