import pytest

from tests.records.samples import SOURCE


@pytest.fixture
def in_a_folder(tmp_path, monkeypatch):
    """Run in an empty folder, but for jar.proto."""
    (tmp_path / "jar.proto").write_text(SOURCE)
    monkeypatch.chdir(tmp_path)
