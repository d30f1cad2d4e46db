"""Set-up for the doctests, which lie outside tests/."""

import copy

import pytest


@pytest.fixture(autouse=True)
def isolated_doctest(request, monkeypatch):
    """Let an example register components and write files, without a trace for the tests that follow."""
    if isinstance(request.node, pytest.DoctestItem):
        from scenefit.interfaces import registry  # Not at the top, so that tests/conftest.py can set up NumPy first.

        monkeypatch.setattr(registry, "_installed", copy.deepcopy(registry.installed()))
        monkeypatch.chdir(request.getfixturevalue("tmp_path"))
