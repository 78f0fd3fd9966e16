"""Folders such as `date=2031-03-04`, as columns."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import pyarrow as pa

from dynproto.arrow._columns import PARTITION_MARK
from dynproto.arrow._types import valid_text

# Only what is spelt as it would be printed, so that `007` stays as it is.
_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,17}")


def partition_columns(
    partitions: Sequence[Mapping[str, str | None]],
) -> tuple[list[pa.Field], list[dict[str, Any]]]:
    """Return the columns, and each file's values."""
    fields, rows = [], [dict[str, Any]() for _ in partitions]
    for key in dict.fromkeys(key for each in partitions for key in each):
        texts = [each.get(key) for each in partitions]
        known = set(texts) - {None}
        is_number = bool(known) and all(_INTEGER.fullmatch(str(text)) for text in known)
        kind = pa.int64() if is_number else pa.string()
        fields.append(pa.field(key, kind, metadata=PARTITION_MARK))
        for row, text in zip(rows, texts, strict=True):
            row[key] = int(text) if is_number and text is not None else text and valid_text(text)
    return fields, rows
