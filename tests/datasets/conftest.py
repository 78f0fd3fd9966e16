"""These tests start other programs, so only `run` collects them."""

import os

import pytest

collect_ignore_glob = [] if os.environ.get("DYNPROTO_TEST_DATASETS") else ["test_*.py"]


@pytest.fixture
def logs(tmp_path, monkeypatch):
    """Two small shards, and one large enough to split. It returns their messages."""
    from tests.datasets.events import events, save  # noqa: PLC0415 - not for the usual tests

    monkeypatch.chdir(tmp_path)
    save("logs/day=1/a.zst", events(0, 100))
    save("logs/day=1/b.tfrecord.gz", events(100, 200))
    save("logs/day=2/c", events(200, 3000))
    return events(0, 3000)
