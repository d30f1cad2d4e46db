"""The questions from end to end, on pictures."""

import numpy as np
import pandas as pd
from PIL import Image
from scipy import ndimage
from typer.testing import CliRunner

import scenefit
from scenefit.cli.main import app


def test_compare_and_match_two_groups(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    for i in range(6):
        picture = 128 + (20 + i) * rng.normal(size=(64, 64))
        for group, sigma in (("sharp", 0), ("soft", 2)):
            (tmp_path / "photos" / group).mkdir(parents=True, exist_ok=True)
            Image.fromarray(ndimage.gaussian_filter(picture, sigma).astype(np.uint8)).save(f"photos/{group}/{i}.png")
    scenefit.run("contrast", ["photos"], "out", jobs=1)
    sets = ["out", "--groups", "sharp", "soft", "-s", "beta_grey_s1p5"]

    (tmp_path / "comparison").write_text("mine")
    compared = CliRunner().invoke(app, ["compare", *sets, "--paired"])
    assert compared.exit_code == 0
    assert "soft minus sharp, 6 pairs: 1 different" in compared.output
    assert (tmp_path / "comparison").read_text() == "mine"
    assert pd.read_csv("comparison-2/comparison.csv").difference[0] < 0

    matched = CliRunner().invoke(app, ["match", *sets, "--n", "3"])
    assert matched.exit_code == 1
    assert "NOT balanced" in matched.output
    assert pd.read_csv("matching/b.csv").scene.str.startswith("soft/").tolist() == [True] * 3

    scenefit.compare("out", groups=("sharp", "soft"), statistics="beta_grey_s1p5").save("photos/soft")
    (tmp_path / "matching").rename(tmp_path / "renamed")
    assert len(list(scenefit.read("images", ["."]))) == 12


def test_floats_against_integers_get_a_remark():
    pictures = np.random.default_rng(0).integers(256, size=(3, 40, 40), dtype=np.uint8)
    integers, floats = (
        scenefit.run("contrast", list(each), jobs=1, overrides={"analyses.0.sigmas": [1]})
        for each in (pictures, pictures.astype(float))
    )
    assert "B holds floats and the other set integers" in " ".join(scenefit.compare(integers, floats).remarks)
    for same in (integers, floats):
        assert "floats" not in " ".join(scenefit.compare(same, same).remarks)


def test_a_blur_of_real_photographs_is_found(data):
    photos = list(scenefit.read("images", sorted((data / "photos").iterdir())[:12]))
    blurred = [scenefit.Scene(ndimage.gaussian_filter(each.image / 255, (1, 1, 0)), name=each.name) for each in photos]
    as_floats = [scenefit.Scene((each.image / 255).astype(np.float32), name=each.name) for each in photos]
    sharp, soft, same = (
        scenefit.run("contrast", scenes, jobs=1, overrides={"analyses.0.sigmas": [3]})
        for scenes in (photos, blurred, as_floats)
    )
    assert "scale_grey_s3" in scenefit.compare(sharp, soft, paired=True).different
    assert scenefit.compare(sharp, same, paired=True, statistics="*_grey_*").equivalent


def test_ground_truth_filled_and_scaled_does_not_differ_from_itself(tmp_path):
    rows = ["image,depth,reference"]
    for i, scene in enumerate(scenefit.read({"type": "dead_leaves", "count": 4, "width": 96, "height": 96})):
        truth = scene.range.astype(np.float32)
        holes = np.where(scene.rng().random(truth.shape) < 0.02, np.nan, truth)
        for name, values in (("image", scene.image), ("filled", 2.7 * truth), ("truth", holes)):
            np.save(tmp_path / f"{name}{i}.npy", values)
        rows.append(f"image{i}.npy,filled{i}.npy,truth{i}.npy")
    (tmp_path / "depth.csv").write_text("\n".join(rows))
    spec = {
        "source": {"type": "manifest", "depth": {"holds": "range", "unit": "m"}, "align": "median"},
        "analyses": [
            {"type": "fit", "feature": {"type": "gradient", "of": "range"}, "distributions": ["one_sided_ggd"]}
        ],
    }
    results = scenefit.run(spec, [tmp_path / "depth.csv"], jobs=1)
    found = scenefit.compare(results, groups=("reference", "predicted"))
    assert "theta" in found.table.statistic.tolist()
    assert found.paired and found.equivalent
