import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from scenefit.bits import Bits


@given(arrays(bool, st.tuples(st.just(2), st.integers(0, 9), st.integers(1, 40))))
def test_bits_agree_with_numpy(masks):
    for a, b in (masks, ~masks, masks.transpose(0, 2, 1)):
        both = Bits.of(a) & Bits.of(b)
        assert np.array_equal(both.mask(), a & b)
        assert both.places().tolist() == np.flatnonzero(a & b).tolist()
        assert both.total() == np.count_nonzero(a & b)
