import io

import numpy as np
import pytest
from PIL import Image
from skimage import data

import scenefit
from scenefit import Scene
from scenefit.storage import featured
from scenefit.storage.store import FILE_NAME
from scenefit.thumbnails import jpeg_thumbnail, thumbnail


def test_a_thumbnail_is_small_and_in_colour():
    photograph = data.chelsea()
    jpeg = jpeg_thumbnail(Scene(photograph))
    shown = Image.open(io.BytesIO(jpeg))
    assert len(jpeg) < 5000 and 110 < max(shown.size) <= 160
    np.testing.assert_allclose(np.mean(shown, axis=(0, 1)), photograph.mean(axis=(0, 1)), atol=3)


def test_linear_light_in_twelve_bits_looks_like_the_photograph():
    photograph = data.coins()
    linear = (4095 * (photograph / 255) ** 2.2).astype(np.uint16)
    assert np.abs(thumbnail(Scene(linear)) - thumbnail(Scene(photograph)).astype(float)).mean() < 20


@pytest.mark.parametrize(
    "image", [np.full((3, 3), np.nan), np.zeros((1, 900)), np.eye(5, dtype=bool), -1e300 * np.eye(5)]
)
def test_any_scene_has_a_thumbnail(image):
    assert jpeg_thumbnail(Scene(image))


def test_a_large_run_keeps_the_extremes_and_a_sample_and_reads_others_again(study, run, monkeypatch):
    study.add({f"many/{index:02}": 3 + index for index in range(60)})
    assert all(map(run().thumbnail, ["a", "many/30"]))
    monkeypatch.setattr(featured, "ALL_UP_TO", 50)
    monkeypatch.setattr(featured, "SAMPLE", 5)
    study.add({"largest": 99})
    results = run()
    pictured = [scene for scene in results.scenes.scene if results.thumbnail(scene)]
    assert pictured == featured.featured_scenes(results) and {"a", "largest"} <= set(pictured) and len(pictured) <= 25
    other = next(scene for scene in results.scenes.scene if scene not in pictured)
    assert results.picture(other)
    study.folder.rename(study.folder.with_name("away"))
    assert scenefit.load(study.out).picture(other) is None and scenefit.load(study.out).picture("a")


def test_results_in_memory_make_a_thumbnail_when_asked(study, run):
    results = run(out=None)
    study.loaded()
    assert results.thumbnail("b") and study.loaded() == ["b"]


def test_pictures_can_be_left_out_and_put_back_without_measuring(study, run):
    examples = {"analyses.0.examples": 1}
    run(overrides=examples), study.loaded()
    assert b"JFIF" in (study.out / FILE_NAME).read_bytes()
    private = run(overrides=examples | {"pictures": False})
    assert private.thumbnail("a") is private.picture("a") is None and not private.previews("mean")
    assert b"JFIF" not in (study.out / FILE_NAME).read_bytes() and not study.loaded()
    shared = run(overrides=examples)
    assert shared.thumbnail("a") and shared.previews("mean")
