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


def _has_free_cel(root: dynproto.Descriptor) -> bool:
    """A predefined rule is an extension of a rule message, and its meaning is CEL too."""
    found = [root]
    for descriptor in found:
        for element in (descriptor, *descriptor.fields):
            paths = [path for path, _, _ in tools.walk(element.GetOptions())]
            if any(".cel" in path or path.count("(") > 1 for path in paths):
                return True
        found += {field.message_type for field in descriptor.fields} - {None, *found}
    return False


def _judged_types(pool: dynproto.DescriptorPool) -> Iterator[tuple[Any, Any]]:
    theirs = descriptor_pool.DescriptorPool()
    for file in pool.files:
        theirs.AddSerializedFile(file.serialized_pb)
    for descriptor in tools.message_types(pool):
        is_own = descriptor.file.package.startswith(("google.", "buf.validate.conformance.harness"))
        if (
            not is_own
            and descriptor.file.package != "buf.validate"
            and not _has_free_cel(descriptor)
        ):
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
    print("| Rules | Types | Messages as wanted | Types with a miss |\n|---|---|---|---|")
    for rules, wanted in (("ignore", 0), ("obey", 0), ("break", 1)):
        shares = {}
        for ours, judged in types:
            try:
                counts = violation_counts(ours, judged, rules, _MESSAGES_A_TYPE)
            except protovalidate.CompilationError:
                continue  # Its rules are wrong on purpose.
            except protovalidate.EvaluationError:
                counts = [-1]
            except ValueError:
                continue  # It has no rule to break.
            shares[ours.DESCRIPTOR] = counts.count(wanted) / len(counts)
        missed = [each.name for each, share in shares.items() if share < 1]
        print(
            f"| {rules} | {len(shares)} | {fmean(shares.values()):.1%} | {len(missed)} |",
            flush=True,
        )
        if rules != "ignore":
            print(*missed, file=sys.stderr)


if __name__ == "__main__":
    main(sys.argv[1:])
