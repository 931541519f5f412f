from functools import partial

import pytest

from tests.workbench.tabular.reading import saved
from workbench.tabular import blocks, source


@pytest.fixture
def file(tmp_path):
    """Saves text or bytes, and gives the File that reads them."""
    return partial(saved, tmp_path)


@pytest.fixture
def small_blocks(monkeypatch):
    """Makes a file of a few hundred rows behave like a large one: many blocks, and a head of 50 rows."""
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 64)
    monkeypatch.setattr(source, "head_rows", lambda columns: 50)
