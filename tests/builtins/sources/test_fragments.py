import numpy as np
import pytest
from scipy import ndimage

import scenefit
from scenefit_builtins.sources.fragments import Fragments


def only(**settings):
    source = Fragments(count=1, width=60, height=40, **settings)
    [entry] = source.scan().entries
    return source, entry


@pytest.mark.parametrize("generations", [1, 3, 6])
def test_each_generation_at_most_doubles_the_fragments(generations):
    source, entry = only(generations=(generations,), noise=0)
    fragments = source.fragments(entry)
    assert 2 ** (generations - 1) < fragments.max() + 1 <= 2**generations
    assert np.unique(source.load(entry).image).size == np.unique(fragments).size == fragments.max() + 1


def test_straight_cuts_leave_convex_fragments_and_rough_ones_do_not():
    def most_runs_in_a_row(roughness):
        source, entry = only(generations=(2,), roughness=roughness)
        return max(ndimage.label(row == label)[1] for row in source.fragments(entry) for label in range(4))

    assert most_runs_in_a_row(0) == 1 < most_runs_in_a_row(0.3)


def test_a_scene_depends_on_the_seed_but_not_on_the_other_scenes():
    def picture(**settings):
        scenes = scenefit.read(Fragments(width=32, height=32, **settings))
        return next(scene.image for scene in scenes if scene.name == "generation-04/00001")

    assert np.array_equal(picture(generations=(4,), count=2), picture(generations=(8, 4, 4, 2), count=3))
    assert not np.array_equal(picture(generations=(4,), count=2), picture(generations=(4,), count=2, seed=1))


def test_fragmenting_leads_from_composition_through_weibull_to_normal():
    source = Fragments(generations=(4, 18, 40), count=2, width=256, height=256)
    scenes = scenefit.run("fragmentation", source=source, jobs=1).scenes
    assert list(scenes.generations) == [4, 4, 18, 18, 40, 40]
    assert list(scenes["class"]) == ["composition"] * 2 + ["weibull"] * 2 + ["normal"] * 2
