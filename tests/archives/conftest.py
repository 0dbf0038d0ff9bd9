import pytest

from lightsift.archives.download import download
from tests.archives.replay import Archives


@pytest.fixture
def archives(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    server = Archives()
    yield server
    server.stop()


@pytest.fixture
def fetch(archives, tmp_path):
    """Download from the loopback server into the same folder each time."""
    return lambda **fields: download(archives.settings(**fields), tmp_path / "downloads")
