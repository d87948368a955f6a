import pytest

from samesplit.datasets import load


@pytest.fixture
def write(tmp_path):
    """A function that saves text or bytes under a name, exactly as given, and returns the path."""

    def save(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@pytest.fixture
def read(write):
    """A function that saves a file and loads all of it as the training split."""

    def save_and_load(name, content, **options):
        return load(write(name, content), test_fraction=0, **options)

    return save_and_load


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("SAMESPLIT_CACHE", str(tmp_path / "cache"))
