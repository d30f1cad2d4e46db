"""What a plugin's author is told when `maps` gives the wrong thing."""

import numpy as np
import pytest

import scenefit
from scenefit import Map

VALUES = np.random.default_rng(0).normal(size=(40, 40))


def feature_giving(maps):
    class Given(scenefit.Feature):
        type: str = "given"

        def maps(self, scene):
            return maps

    return Given()


@pytest.mark.parametrize(
    ("maps", "message"),
    [
        (Map(VALUES), "use `yield"),
        (None, "use `yield"),
        ([], "no map"),
        ([Map(VALUES * 1j)], "complex"),
        ([Map(VALUES, {"band": 1}), Map(-VALUES, {"band": 1})], "two maps"),
    ],
)
def test_the_message_names_the_mistake(maps, message):
    with pytest.raises(scenefit.SceneError, match=message):
        list(feature_giving(maps).checked_maps(scenefit.Scene(VALUES)))


def test_a_numpy_label_becomes_a_plain_one():
    assert type(Map(VALUES, {"band": np.int64(2)}).labels["band"]) is int
