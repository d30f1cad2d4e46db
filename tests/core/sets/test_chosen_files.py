"""What `match` hands over: a manifest that runs, and copies that replace nothing."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from typer.testing import CliRunner

import scenefit
from scenefit.cli.main import app
from scenefit.sets.matching import Matching

LUMINANCE = {"source": "images", "analyses": [{"type": "fit", "feature": "luminance", "distributions": ["normal"]}]}
GROUPS = ["a", "=b", "-1"]


@pytest.fixture
def project(tmp_path, monkeypatch):
    """Pictures and their results, in a folder that was moved after the run."""
    rng = np.random.default_rng(0)
    for group in GROUPS:
        for i in range(8):
            path = tmp_path / "before" / "photos" / group / "xy"[i % 2] / f"{i // 2}.png"
            path.parent.mkdir(parents=True, exist_ok=True)
            Image.fromarray(rng.integers(256, size=(8, 8), dtype=np.uint8)).save(path)
    scenefit.run(LUMINANCE, [tmp_path / "before" / "photos"], tmp_path / "before" / "results", jobs=1)
    monkeypatch.chdir((tmp_path / "before").rename(tmp_path / "after"))
    monkeypatch.setattr(Matching, "plots", lambda self: [])  # Drawing would take most of the time.
    return Path.cwd()


def match(*inputs, seed=0):
    return scenefit.match(*inputs, n=4, statistics="mu", tolerance=2, seed=seed)


def copies(folder):
    return sorted(path.relative_to(folder).as_posix() for path in Path(folder).glob("*/**/*.png"))


@pytest.mark.parametrize("copy", [False, True])
def test_the_manifest_gives_the_chosen_scenes_again(project, copy):
    command = ["match", "--groups", *GROUPS, "results", "--n", "4", "-s", "mu", "--tolerance", "2"] + ["--copy"] * copy
    assert CliRunner().invoke(app, command, catch_exceptions=False).exit_code == 0
    again = scenefit.run(LUMINANCE, ["matching/manifest.csv"], source="manifest", jobs=1).scenes.set_index("scene")
    first = scenefit.load("results").scenes.set_index("scene")
    assert again.group.value_counts().to_dict() == dict.fromkeys(GROUPS, 4)
    assert again.mu.tolist() == first.mu[again.index].tolist()
    assert len(copies("matching")) == 12 * copy
    for file in filter(Path.is_file, Path("matching").iterdir()):
        assert str(project.parent) not in file.read_text("utf-8")
    cells = pd.read_csv("matching/manifest.csv").to_numpy().ravel()
    assert not any(cell.startswith(("=", "-")) for cell in cells)


def test_copies_among_the_inputs_count_only_without_their_originals(project):
    match("results").save("photos/chosen", copy=True)
    assert len(list(scenefit.read("images", "photos"))) == 24
    assert len(list(scenefit.read("images", "photos/chosen"))) == 12


def test_files_are_found_without_the_analysis_that_a_notebook_defined(project):
    class Unregistered(scenefit.Analysis):
        type: str = "unregistered"

        def measure(self, scene):
            return scenefit.Measurement(columns={"mu": scene.luminance.mean()})

    scenefit.run({"source": "images", "analyses": [Unregistered()]}, "photos", "own", jobs=1)
    match("own").save("out", copy=True)
    assert len(copies("out")) == 12


def test_copies_run_as_pictures_and_follow_the_latest_choice(project):
    match("results").save("out", copy=True)
    before = copies("out")
    Path("out/a/notes.txt").write_text("mine")
    latest = match("results", seed=1)
    latest.save("out", copy=True, overwrite=True)
    assert before != copies("out") and len(copies("out")) == 12
    assert Path("out/a/notes.txt").read_text() == "mine"
    found = scenefit.run(LUMINANCE, ["out"], jobs=1).scenes
    first = scenefit.load("results").scenes.set_index("scene")
    assert sorted(found.mu) == sorted(first.mu[[name for names in latest.sets.values() for name in names]])


def test_a_copy_replaces_no_file_of_the_users(project):
    chosen = match("results")
    chosen.save("out", copy=True)
    edited = Path("out", copies("out")[0])
    edited.write_text("retouched")
    with pytest.raises(scenefit.SpecError, match="a copy never replaces one"):
        chosen.save("out", copy=True, overwrite=True)
    chosen.save("out", overwrite=True)
    assert (edited.read_text(), len(copies("out"))) == ("retouched", 1)
    with pytest.raises(scenefit.SpecError, match="choose another folder"):
        chosen.save("photos", copy=True, overwrite=True)
    assert len(copies("photos")) == 24


def test_a_copy_whose_original_is_gone_is_kept(project):
    chosen = match("results")
    chosen.save("out", copy=True)
    Path("photos").rename("elsewhere")
    with pytest.raises(scenefit.SpecError, match="cannot find the files"):
        match("results").save("out", copy=True, overwrite=True)
    match("results").save("out", overwrite=True)
    assert len(copies("out")) == 12


def test_a_table_names_its_files_and_its_groups_stay_inside_the_folder(project):
    files = sorted(project.glob("photos/a/*/*.png"))
    pd.DataFrame({"Image": files, "group": ["../up", "ok"] * 4, "mu": [1, 2, 2, 1] * 2}).to_csv("mine.csv", index=False)
    scenefit.match("mine.csv", n=4, groups=["../up", "ok"]).save("out", copy=True)
    assert {Path(name).parts[0] for name in copies("out")} == {"_up", "ok"} and len(copies("out")) == 8
    assert not any(str(project) in path.read_text("utf-8") for path in Path("out").glob("*.csv"))
    assert len(scenefit.run(LUMINANCE, ["out/manifest.csv"], source="manifest", jobs=1).scenes) == 8


def test_two_runs_whose_scenes_have_the_same_names(project):
    runs = [scenefit.run(LUMINANCE, [f"photos/{group}"], jobs=1) for group in GROUPS[:2]]
    scenefit.match(*runs, 8, statistics="mu", tolerance=9).save("out")
    again = scenefit.run(LUMINANCE, ["out/manifest.csv"], source="manifest", jobs=1).scenes
    assert again.mu.tolist() == [*runs[0].scenes.mu, *runs[1].scenes.mu]


def test_a_runs_table_with_the_users_own_column_added_still_knows_the_run(project):
    pd.read_csv("results/scenes.csv").assign(rating=np.arange(24) % 5).to_csv("results/rated.csv", index=False)
    chosen = scenefit.match("results/rated.csv", n=4, tolerance=3)
    assert chosen.balance.statistic.tolist() == [*scenefit.compare("results").table.statistic, "rating"]
    chosen.save("out", copy=True)
    assert (len(copies("out")), chosen.without_files) == (12, [])
    Path("results/rated.csv").rename("rated.csv")
    assert len(match("rated.csv").without_files) == 12


def test_pages_of_one_file_are_listed_but_not_copied(project):
    for name, levels in (("a", [10, 20, 30, 200]), ("b", [90, 30, 20, 0])):
        first, *others = (Image.fromarray(np.uint8(level + np.eye(8))) for level in levels)
        first.save(f"{name}.tif", save_all=True, append_images=others)
    runs = [scenefit.run(LUMINANCE, [f"{name}.tif"], jobs=1) for name in "ab"]
    chosen = scenefit.match(*runs, n=2, statistics="mu")
    with pytest.raises(scenefit.SpecError, match="one page or frame"):
        chosen.save("out", copy=True)
    chosen.save("out")
    again = scenefit.run(LUMINANCE, ["out/manifest.csv"], source="manifest", jobs=1).scenes
    first = pd.concat([run.scenes for run in runs]).set_index("scene")
    assert again.mu.tolist() == first.mu[chosen.a + chosen.b].tolist()
