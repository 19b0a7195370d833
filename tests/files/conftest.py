import pytest

from app.files import text


@pytest.fixture
def small_blocks(monkeypatch):
    """Files of a few hundred bytes are read in several blocks."""
    monkeypatch.setattr(text, "BLOCK_BYTES", 100)
