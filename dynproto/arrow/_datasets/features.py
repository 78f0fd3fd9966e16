"""The features of tf.train.Example and SequenceExample, as paths for columns."""

import json
import re
from collections import Counter
from collections.abc import Iterable

import pyarrow as pa
import pyarrow.compute as pc
from attrs import evolve

from dynproto import Descriptor
from dynproto._support.suggestions import did_you_mean
from dynproto.arrow._arrays import Levels
from dynproto.arrow._columns import UNKNOWN_COLUMN
from dynproto.arrow._options import EVERY_COLUMN, Options
from dynproto.arrow._plan import Plan
from dynproto.tools import Path

# What is more likely a feature's name than a path.
_NAME = re.compile(r"\w[\w/-]*")
_KINDS = ("bytes_list", "float_list", "int64_list")
# Each map, and the way from one of its values to a Feature.
_MAPS = {"features.feature": "", "context.feature": "", "feature_lists.feature_list": ".feature"}


class Features:
    """They are found in a table of the fields that hold them, whose options are `reading`."""

    def __init__(self, descriptor: Descriptor, options: Options) -> None:
        self._maps = [
            name for name, on in _MAPS.items() if _has(descriptor, f"{name}{on}.{_KINDS[0]}")
        ]
        if not self._maps or options.rows:
            raise ValueError(
                "features=True is for tf.train.Example and SequenceExample, with no rows"
            )
        self._descriptor, self._options = descriptor, options
        self._holders = [name.partition(".")[0] for name in self._maps]
        self._carried = [UNKNOWN_COLUMN] if options.unknown == "keep" else []
        self.reading = evolve(options, columns=[*self._holders, *self._carried])

    def options_for(self, batches: Iterable[pa.RecordBatch]) -> Options:
        """Let `*` and the names of the batches' features stand for paths."""
        found: dict[tuple[str, str], set[str]] = {}
        carried: dict[str, str] = {}
        for batch in batches:
            for name in self._maps:
                holder, _, field = name.partition(".")
                for key, kind in _kinds(batch[holder].field(field)):
                    found.setdefault((name, key), set()).update(kind)
            carried |= {it: it for it in self._carried if batch[it].null_count < len(batch)}
        paths, columns = _paths(found) | carried, dict[str, str]()
        for name, path in self._options.columns.items():
            added = paths if path == EVERY_COLUMN else {name: self._path(path, paths)}
            for each, its in added.items():
                if columns.setdefault(each, its) != its:
                    raise ValueError(f"two columns are named {each!r}; give one another name")
        return evolve(self._options, columns=columns or self.reading.columns)

    def _path(self, text: str, paths: dict[str, str]) -> str:
        if text not in paths and _NAME.fullmatch(text) and not _has(self._descriptor, text):
            raise KeyError(f"no record has a feature {text!r}{did_you_mean(text, paths)}")
        return paths.get(text, text)

    def spread(self, batch: pa.RecordBatch, plan: Plan, schema: pa.Schema) -> pa.RecordBatch:
        """Put the columns of all the features in the place of the fields that hold them."""
        levels = Levels({name: batch[name] for name in self._holders}, ())
        own = [levels.follow(0, pick.hops) for pick in plan.picks.values() if pick.hops]
        if UNKNOWN_COLUMN not in plan.picks:
            batch = batch.drop_columns(self._carried)
        first = batch.schema.get_field_index(self._holders[0])
        others = batch.columns
        others[first : first + len(self._holders)] = own
        return pa.RecordBatch.from_arrays(others, schema=schema)


def _has(descriptor: Descriptor, path: str) -> bool:
    try:
        Path(descriptor, path)
    except (KeyError, ValueError):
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
