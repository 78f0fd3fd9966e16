"""The real files in the `shared` folder beside the checkout. Tests skip when it is absent."""

import json
from functools import cache
from pathlib import Path
from typing import NamedTuple

import pytest

from tests.support.oracle import both_pools, google_class

SHARED = Path(__file__).resolve().parents[3] / "shared"
CORPUS = SHARED / "corpus"

needs_shared = pytest.mark.skipif(not CORPUS.is_dir(), reason="no shared folder")


class Entry(NamedTuple):
    path: Path
    schema: Path
    type: str
    encoding: str
    canonical: bool

    def classes(self):
        """Return the entry's message class in dynproto and in Google's library."""
        ours, theirs = _pools(self.schema)
        return ours.message_class(self.type), google_class(theirs, self.type)


@cache
def _pools(schema):
    return both_pools(schema.read_bytes())


def entries(*encodings):
    """Return the files of the given encodings as pytest parameters."""
    if not CORPUS.is_dir():
        return [pytest.param(None, marks=needs_shared)]
    return [
        pytest.param(
            Entry(
                CORPUS / row["file"],
                CORPUS / row["schema"],
                row["type"],
                row["encoding"],
                row.get("canonical", False),
            ),
            id=row["file"],
        )
        for row in json.loads((CORPUS / "manifest.json").read_text())
        if row["encoding"] in encodings
    ]
