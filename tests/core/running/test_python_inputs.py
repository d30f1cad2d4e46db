import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import scenefit
from scenefit import Scene, SpecError
from scenefit.running import tasks
from scenefit.running.inputs import sort_out

MEAN = {"analyses": ["mean"]}


def frames(values, shape=(4, 6)):
    buffer = np.empty(shape)
    for value in values:
        buffer[:] = value
        yield buffer


@pytest.mark.parametrize("jobs", [None, 2])
@pytest.mark.parametrize("stored", [False, True])
def test_a_generator_may_reuse_its_buffer_and_memory_stays_flat(tmp_path, jobs, stored):
    scenefit.run(MEAN, frames(range(2)), jobs=jobs).scenes  # noqa: B018 (imports must not count)
    tracemalloc.start()
    try:
        results = scenefit.run(MEAN, frames(range(60), (400, 400)), tmp_path if stored else None, jobs=jobs)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert results.scenes["mean"].tolist() == list(range(60))
    assert peak < 20 * 400 * 400 * 8


def test_a_generator_may_reuse_its_scene():
    def scenes():
        scene = Scene(np.zeros((4, 6)))
        for value in range(3):
            scene.image[:], scene.columns["value"] = value, value
            yield scene

    table = scenefit.run(MEAN, scenes(), jobs=2).scenes
    assert table["mean"].tolist() == table["value"].tolist() == [0, 1, 2]


def test_a_generator_resumes_but_does_not_replace_other_results(tmp_path, toy, monkeypatch):
    scenefit.run(MEAN, frames(range(4)), tmp_path)
    for other in ([7, 8, 9, 10], [0]):
        with pytest.raises(SpecError, match="other inputs"):
            scenefit.run(MEAN, frames(other), tmp_path)
    assert scenefit.load(tmp_path).scenes["mean"].tolist() == [0, 1, 2, 3]
    measured, load = [], tasks._load
    monkeypatch.setattr(
        tasks, "_load", lambda experiment, scene: measured.append(scene.name) or load(experiment, scene)
    )
    assert scenefit.run(MEAN, frames(range(5)), tmp_path).scenes["mean"].tolist() == [0, 1, 2, 3, 4]
    assert set(measured) == {"scene-0004"}


def test_a_generators_scenes_have_their_own_pictures():
    results = scenefit.run(MEAN, frames(range(3)), overrides={"analyses.0.examples": 2})
    assert [preview["thumbnail"].max() for preview in results.previews("mean").values()] == [2, 1]
    assert results.thumbnail("scene-0000")


def test_a_long_streams_names_sort_in_its_order():
    scene = Scene(np.zeros((1, 1)))
    names = [each.name for each in sort_out(scene for _ in range(10_002))[1]]
    assert names == sorted(names)


class Tensor:
    def __init__(self, values):
        self._values = values

    def __array__(self, dtype=None, copy=None):
        return self._values

    def __iter__(self):
        return map(Tensor, self._values)


@pytest.mark.parametrize("wrap", [np.asarray, Tensor, lambda array: iter([Tensor(array)])])
@pytest.mark.parametrize(
    ("shape", "count"),
    [((8, 9), 1), ((8, 9, 3), 1), ((1, 8, 9), 1), ((2, 8, 9, 3), 2), ((3, 8, 9, 1), 3), ((20, 8, 9), 20)],
)
def test_an_array_is_one_picture_or_a_batch(wrap, shape, count):
    scenes = scenefit.run(MEAN, wrap(np.ones(shape))).scenes
    assert scenes[["height", "width"]].to_numpy().tolist() == [[8, 9]] * count


@pytest.mark.parametrize(
    ("shape", "cure"), [((3, 8, 9), r"list\(array\).*moveaxis"), ((5, 3, 8, 9), "moveaxis"), ((64, 64, 31), "one band")]
)
def test_an_ambiguous_shape_is_refused_with_the_cure(shape, cure):
    with pytest.raises(SpecError, match=cure):
        scenefit.run(MEAN, np.ones(shape))


def test_a_pillow_image_is_one_picture():
    assert scenefit.run(MEAN, Image.new("CMYK", (9, 8))).scenes["mean"].tolist() == [1]


@pytest.mark.parametrize("container", [np.array, pd.Series, iter])
def test_paths_may_come_in_any_container(container):
    assert list(map(Path, sort_out(container(["a.png", "b.png"]))[0])) == [Path("a.png"), Path("b.png")]


def test_the_sources_settings_apply(toy, tmp_path):
    class Brightening(toy.Numbers):
        gain: float = 1

        def adopt(self, scene):
            return Scene(scene.image * self.gain)

    spec = MEAN | {"source": Brightening(gain=2, paths=[tmp_path])}
    assert scenefit.run(spec, np.ones((4, 6))).scenes["mean"].tolist() == [2]
    results = scenefit.run(spec, frames([1, 2]), overrides={"source.gain": 3})
    assert results.scenes["mean"].tolist() == [3, 6] and results.from_python and not results.inputs
    with pytest.raises(SpecError, match="no settings for scenes from Python"):
        scenefit.run(MEAN, np.ones((4, 6)), source="numbers")


def test_a_mapping_is_not_taken_for_paths():
    with pytest.raises(scenefit.SpecError, match="name=name"):
        scenefit.run("stimuli", {"first": np.eye(8)})


def test_an_analysis_that_returns_a_bare_number_is_told_the_cure():
    class Bare(scenefit.Analysis):
        type: str = "bare"

        def measure(self, scene):
            return 1.0

    with pytest.raises(scenefit.SceneError, match=r"gave float; return Measurement\(columns="):
        scenefit.run({"analyses": [Bare()]}, [np.eye(8)])
