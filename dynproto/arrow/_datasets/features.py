"""The features of tf.train.Example and SequenceExample, as paths for columns."""

import json
from collections import Counter
from collections.abc import Iterable

import pyarrow as pa
import pyarrow.compute as pc
from attrs import evolve

from dynproto import Descriptor
from dynproto.arrow._columns import UNKNOWN_COLUMN
from dynproto.arrow._options import EVERY_COLUMN, Options
from dynproto.arrow._runs import Run
from dynproto.arrow._tabulating import Tabulator
from dynproto.tools import Path

_KINDS = ("bytes_list", "float_list", "int64_list")
# Each map, and the way from one of its values to a Feature.
_MAPS = {"features.feature": "", "context.feature": "", "feature_lists.feature_list": ".feature"}


def with_features(
    descriptor: Descriptor, options: Options, runs: Iterable[Run], threads: int
) -> Options:
    """Read all the runs, and let `*` and the names of their features stand for paths."""
    maps = [name for name, inner in _MAPS.items() if _has(descriptor, f"{name}{inner}.{_KINDS[0]}")]
    if not maps or options.rows:
        raise ValueError("features=True is for tf.train.Example and SequenceExample, with no rows")
    carried = [UNKNOWN_COLUMN] if options.unknown == "keep" else []
    tabulator = Tabulator([descriptor], evolve(options, columns=[*maps, *carried]))
    found: dict[tuple[str, str], set[str]] = {}
    has_unknown = False
    for batch in tabulator.batches(runs, threads=threads):
        for name in maps:
            for key, kind in _kinds(batch[name]):
                found.setdefault((name, key), set()).update(kind)
        has_unknown |= any(batch[name].null_count < len(batch) for name in carried)
    paths = _paths(found) | (dict(zip(carried, carried, strict=True)) if has_unknown else {})
    columns: dict[str, str] = {}
    for name, path in options.columns.items():
        columns |= paths if path == EVERY_COLUMN else {name: paths.get(path, path)}
    return evolve(options, columns=columns or None)


def _has(descriptor: Descriptor, path: str) -> bool:
    try:
        Path(descriptor, path)
    except KeyError:
        return False
    return True


def _kinds(maps: pa.Array) -> Iterable[tuple[str, tuple[str, ...]]]:
    keys, features = maps.keys.dictionary_encode(), maps.items
    names, codes = keys.dictionary.to_pylist(), keys.indices
    yield from ((name, ()) for name in names)
    if features.type.get_field_index("feature") >= 0:
        steps = features.field("feature")
        codes, features = codes.take(pc.list_parent_indices(steps)), steps.values
    for kind in _KINDS:
        used = codes.filter(features.field(kind).is_valid()).unique()
        yield from ((names[code], (kind,)) for code in used.to_pylist())


def _paths(found: dict[tuple[str, str], set[str]]) -> dict[str, str]:
    """A name that two columns would have is lengthened, so that no feature is lost."""
    uses = Counter(key for _, key in found)
    paths: dict[str, str] = {}
    for (holder, key), kinds in sorted(found.items()):
        for kind in sorted(kinds) or _KINDS[:1]:
            path = f"{holder}[{json.dumps(key)}]{_MAPS[holder]}.{kind}.value"
            name = f"{holder.partition('.')[0]}.{key}" if uses[key] > 1 else key
            name = f"{name}.{kind}" if len(kinds) > 1 else name
            is_taken = name in paths or (name != key and name in uses) or name.startswith("(")
            paths[path if is_taken else name] = path
    return paths
