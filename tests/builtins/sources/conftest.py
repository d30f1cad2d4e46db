import numpy as np
import pytest

import scenefit


@pytest.fixture
def picture():
    """Random 8-bit colour, with unequal sides so that a transposition shows."""
    return np.random.default_rng(0).integers(0, 256, (24, 40, 3), dtype=np.uint8)


@pytest.fixture
def read():
    """All the scenes of a source, given as its inputs and its settings."""
    return lambda source, *paths, **settings: list(scenefit.read({"type": source, **settings}, paths or None))
