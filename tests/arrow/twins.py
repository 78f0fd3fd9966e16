"""Decodes with the native builder and with its pure twin, in one process."""

import runpy
from functools import cache
from pathlib import Path
from unittest.mock import patch

import pyarrow as pa

from dynproto import arrow
from dynproto.arrow import _converting


@cache
def _pure_build():
    return runpy.run_path(Path(_converting.__file__).with_name("_building.py"))["build"]


def decoded_alike(message_class, payloads, **options):
    table = arrow.decode(message_class, payloads, **options)
    table.validate(full=True)
    with patch.object(_converting, "build", _pure_build()):
        expected = arrow.decode(message_class, payloads, **options)
    assert table.schema == arrow.schema(message_class, **options)
    assert _serialized(table) == _serialized(expected)
    return table


def _serialized(table):
    """Bytes compare NaNs too."""
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema) as writer:
        writer.write_table(table)
    return sink.getvalue().to_pybytes()
