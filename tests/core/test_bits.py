import json

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from scenefit import Mask
from scenefit.bits import Bits


@given(arrays(bool, st.tuples(st.just(2), st.integers(0, 9), st.integers(1, 40))))
def test_bits_agree_with_numpy(masks):
    for a, b in (masks, ~masks, masks.transpose(0, 2, 1)):
        both = Bits.of(a) & Bits.of(b)
        assert np.array_equal(both.mask(), a & b)
        assert both.places().tolist() == np.flatnonzero(a & b).tolist()
        assert both.total() == np.count_nonzero(a & b)


def test_labels_of_a_mask_are_plain_values():
    mask = Mask(np.eye(2, dtype=bool), {"ring": np.int64(3), "near": np.True_})
    assert json.dumps(mask.labels) == '{"ring": 3, "near": true}'
