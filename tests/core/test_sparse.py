import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from scenefit import places


@given(arrays(bool, st.tuples(st.integers(0, 9), st.integers(1, 40))))
def test_places_are_numpys(pixels):
    for each in (pixels, pixels.T, ~pixels):
        assert places(each).tolist() == np.flatnonzero(each).tolist()
