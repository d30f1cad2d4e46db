import importlib
import json
import os
import shutil
import sys

import numpy as np
import pandas as pd
import pytest

import scenefit
from scenefit import Scene, ScenefitError, SpecError
from scenefit.storage.folder import claim
from scenefit.storage.store import Store

ALL = ["a", "b", "sub/c"]


def test_only_new_changed_and_failed_scenes_are_measured_and_removed_ones_leave(study, run, tables, tmp_path):
    study.add({"bad": "text", "gone": 9})
    with pytest.warns(UserWarning, match="1 of 5"):
        run()
    study.loaded()
    with pytest.warns(UserWarning, match="1 of 5"):
        run()
    assert study.loaded() == ["bad"]
    study.add({"b": 3, "bad": 4, "new": 5})
    (study.folder / "gone.txt").unlink()
    with pytest.warns(UserWarning, match=r"1 scene left the tables \(deleted\): gone"):
        assert run().scenes["mean"].tolist() == [1, 3, 4, 5, 6]
    assert study.loaded() == ["b", "bad", "new"]
    run(out=tmp_path / "afresh")
    assert tables(study.out) == tables(tmp_path / "afresh")


def test_a_finished_run_is_left_as_it_is_unless_an_export_is_missing(study, run, tables):
    run()
    study.loaded()
    before, written = tables(study.out), (study.out / "report.html").stat().st_mtime_ns
    run()
    assert (study.out / "report.html").stat().st_mtime_ns == written
    (study.out / "fits.csv").unlink()
    run()
    assert tables(study.out) == before and not study.loaded()


def test_a_file_replaced_by_one_of_the_same_size_and_date_is_measured_again(study, run):
    run()
    status = (file := study.folder / "a.txt").stat()
    file.write_text("7")
    os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert run().scenes["mean"][0] == 7


def test_every_file_of_a_scene_counts(study, run, toy):
    class Sums(toy.Numbers):
        def scan(self):
            return scenefit.Listing([scenefit.Entry("sum", files=tuple(sorted(self.paths[0].glob("*.txt"))))])

        def load(self, entry):
            return Scene(np.full((2, 2), sum(float(file.read_text()) for file in entry.files)))

    assert run(source=Sums()).scenes["mean"][0] == 3
    study.add({"b": 5})
    assert run(source=Sums()).scenes["mean"][0] == 6


def test_a_file_that_the_spec_names_counts(run, tmp_path):
    for offset in (10, 200):
        (tmp_path / "offset").write_text(str(offset))
        assert run(overrides={"analyses.0.offset_file": "offset"}).scenes["mean"][0] == 1 + offset


def test_the_pixels_of_a_scene_in_memory_count(run):
    for value in (1.0, 2.0):
        assert run(Scene(np.full((2, 2), value), name="a")).scenes["mean"][0] == value


def test_a_plugins_code_counts_with_the_modules_that_it_imports(study, run, tmp_path, monkeypatch):
    (tmp_path / "edited.py").write_text(
        "import scenefit, edited_helper\n"
        "class Edited(scenefit.Feature):\n"
        "    type: str = 'edited'\n"
        "    def maps(self, scene):\n"
        "        yield scenefit.Map(scene.luminance * edited_helper.GAIN)\n"
    )
    monkeypatch.syspath_prepend(tmp_path)

    def gain_of(feature):
        return run(overrides={"analyses.0.feature": feature}).scenes["mean"][0], study.loaded()

    def imported():
        sys.modules.pop("edited", None), sys.modules.pop("edited_helper", None)
        return importlib.import_module("edited").Edited()

    (tmp_path / "edited_helper.py").write_text("GAIN = 2")
    feature = imported()
    assert gain_of(feature) == (2, ALL)
    assert gain_of(feature) == (2, [])
    (tmp_path / "edited_helper.py").write_text("GAIN = 30")
    assert gain_of(feature)[0] == 2  # The file is new, but the module that is loaded is not.
    assert gain_of(imported()) == (30, ALL)


CELL = """
import scenefit
def gain():
    return {expression}
class Mine(scenefit.Feature):
    type: str = "mine"
    def maps(self, scene):
        yield scenefit.Map(scene.luminance * gain())
"""


def test_a_notebooks_code_counts_with_the_variables_that_it_reads(study, run):
    def gain_of(expression, **variables):
        notebook = {"__name__": "__main__", **variables}
        exec(CELL.format(expression=expression), notebook)
        return run(overrides={"analyses.0.feature": notebook["Mine"]()}).scenes["mean"][0], study.loaded()

    assert gain_of("2") == (2, ALL)
    assert gain_of("2", unrelated=1) == (2, [])
    assert gain_of("3") == (3, ALL)
    for hidden in (4.0, 5.0):  # The middle of a long table is not in its repr.
        table = pd.Series(np.where(np.arange(999) == 500, hidden, 0))
        assert gain_of("table[500]", table=table) == (hidden, ALL)


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_method_that_a_notebook_replaces_counts(study, run, toy, monkeypatch, jobs):
    assert run().scenes["mean"][0] == 1
    for gain in (2, 3):
        notebook = {"__name__": "__main__", "scenefit": scenefit, "gain": gain}
        exec("def maps(self, scene): yield scenefit.Map(scene.luminance * gain)", notebook)
        monkeypatch.setattr(toy.Times, "maps", notebook["maps"])
        assert run(jobs=jobs).scenes["mean"][0] == gain
    study.loaded()
    assert run().scenes["mean"][0] == 3 and not study.loaded()


SCRIPT = """
import sys, scenefit
from scenefit.running import fingerprint
WEIGHTS = {"red", "green", "blue", "alpha"}
class Mine(scenefit.Feature):
    type: str = "mine"
    def maps(self, scene):
        yield scenefit.Map(scene.luminance * len(WEIGHTS) * len(super().methods()))
print(fingerprint.Code.of(scenefit.Experiment(analyses=[{"type": "mean", "feature": Mine()}])).digest())
"""


def test_a_scripts_code_has_the_same_digest_in_every_process(start):
    processes = [start("-c", SCRIPT, env=os.environ | {"PYTHONHASHSEED": seed}) for seed in "12"]
    first, second = (process.communicate() for process in processes)
    assert first == second and first[0]


def test_another_spec_is_refused_unless_told_to_overwrite(study, run, tables):
    run()
    before = tables(study.out)
    with pytest.raises(SpecError, match=r"analyses.0.feature.factor was 1.0 and is now 2.0.*--overwrite"):
        run(overrides={"analyses.0.feature.factor": 2})
    assert tables(study.out) == before and len(scenefit.load(study.out).scenes) == 3
    (study.out / "notes.md").write_text("mine")
    results = run(overrides={"analyses.0.feature.factor": 2, "analyses.0.name": "twice"}, overwrite=True)
    assert results.scenes["mean"].tolist() == [2, 4, 12]
    assert (study.out / "notes.md").exists() and not (study.out / "extra/mean.txt").exists()


def test_the_order_of_a_mapping_in_the_spec_counts(run, toy):
    class First(toy.Times):
        gains: dict[str, float]

        def maps(self, scene):
            yield scenefit.Map(scene.luminance * next(iter(self.gains.values())))

    for gains, first in (({"x": 2, "y": 3}, 2), ({"y": 3, "x": 2}, 3)):
        assert run(overrides={"analyses.0.feature": First(gains=gains)}).scenes["mean"][0] == first


def test_a_setting_that_a_later_release_adds_does_not_make_another_spec(study, run):
    spec = run().spec
    del spec["analyses"][0]["rows"]
    Store(study.out).set(spec=spec)
    assert run(overrides={"analyses.0.rows": 3}).spec["analyses"][0]["rows"] == 3


def test_a_new_description_measures_nothing(study, run):
    run(), study.loaded()
    assert run(overrides={"description": "New"}).spec["description"] == "New" and not study.loaded()


def test_other_or_narrower_inputs_are_refused_but_more_are_added(study, run, tmp_path):
    run()
    other = shutil.copytree(study.folder, tmp_path / "other")
    for inputs in (other, study.folder / "sub", np.ones((2, 2))):
        with pytest.raises(SpecError, match=r"other inputs|another spec"):
            run(inputs)
    study.loaded()
    assert run([study.folder, other / "sub"]).scenes.scene.tolist() == ["a", "b", "c", "sub/c"]
    assert study.loaded() == ["c"]


@pytest.mark.parametrize("name", ["scenes.csv", "experiment.json", "report.html", "extra/mean.txt"])
def test_a_users_own_file_is_never_replaced(study, run, name):
    (study.out / name).parent.mkdir(parents=True)
    (study.out / name).write_text("mine")
    with pytest.raises(SpecError, match="did not write"):
        run()
    assert (study.out / name).read_text() == "mine"


def test_results_inside_the_input_folder_are_no_scenes(study, run):
    for out in ("first", "first", "second"):
        assert run(out=study.folder / out).scenes.scene.tolist() == ALL


def test_two_runs_cannot_write_one_folder(study, run):
    with claim(study.out), pytest.raises(SpecError, match="another run is writing"):
        run(overwrite=True)
    assert len(run().scenes) == 3


def test_open_results_never_show_a_later_runs_rows(study, run):
    earlier = run()
    study.add({"a": 5})
    run()
    with pytest.raises(ScenefitError, match="load it again"):
        earlier.table("fits")


@pytest.mark.parametrize("name", ["scenes.csv", "experiment.json", "report.html", "extra/mean.txt"])
@pytest.mark.parametrize("change", ["nothing", "a scene", "overwrite"])
def test_an_edited_export_is_kept_under_another_name_and_written_again(study, run, name, change):
    run()
    file = study.out / name
    for mark in ("edited", "edited-2"):
        file.write_text(mark)
        if change == "a scene":
            study.add({mark: 3})
        with pytest.warns(UserWarning, match=f"your version is kept as {file.stem}.{mark}{file.suffix}"):
            results = run(overwrite=change == "overwrite")
        assert file.read_text("utf-8") != mark
    kept = {other.read_text() for other in file.parent.glob(f"{file.stem}.edited*")}
    assert kept == {"edited", "edited-2"}
    assert pd.read_csv(study.out / "scenes.csv").scene.tolist() == results.scenes.scene.tolist()
    assert run(spec=study.out / "experiment.json").digest == results.digest


def test_an_edited_export_is_no_scene(study, run):
    run(out=study.folder / "first")
    (study.folder / "first/extra/mean.txt").write_text("5")
    with pytest.warns(UserWarning, match="is kept"):
        run(out=study.folder / "first")
    assert run().scenes.scene.tolist() == ALL


@pytest.mark.parametrize("carry", [shutil.move, shutil.copytree])
@pytest.mark.parametrize("spec", ["spec.json", "out/experiment.json"])
@pytest.mark.parametrize("linked", [False, True])
def test_a_moved_or_copied_project_runs_from_where_it_lies(study, run, tmp_path, tmp_path_factory, carry, spec, linked):
    elsewhere, offset = tmp_path_factory.mktemp("elsewhere"), {"analyses.0.offset_file": "offset"}
    (elsewhere / "link").symlink_to(tmp_path)
    (tmp_path / "offset").write_text("0")
    old = elsewhere / "link" if linked else tmp_path
    run(old / "scenes", out=old / "out", overrides=offset)
    assert json.loads((study.out / "experiment.json").read_text())["source"]["paths"] == ["../scenes"]
    new = carry(tmp_path, elsewhere / "deeper/project")
    (new / "scenes/a.txt").write_text("5")
    (new / "offset").write_text("10")
    results = run(spec=new / spec, out=new / "out", overrides=offset if spec == "spec.json" else None)
    assert results.scenes["mean"].tolist() == [15, 12, 16]


def test_a_moved_project_may_gain_inputs(study, run, tmp_path, tmp_path_factory):
    run()
    new = shutil.move(tmp_path, tmp_path_factory.mktemp("elsewhere") / "project")
    assert len(run([new / "scenes", new / "scenes/sub"], new / "spec.json", out=new / "out").scenes) == 3


def test_a_result_folder_moved_on_its_own(study, run, command, tmp_path):
    run(), study.loaded()
    moved = shutil.move(study.out, tmp_path / "archive/out")
    assert len(scenefit.load(moved).scenes) == 3 and command("report", moved).status == 0
    with pytest.raises(SpecError, match="were moved, name the inputs"):
        run(spec=moved / "experiment.json", out=moved)
    run(study.folder, moved / "experiment.json", out=moved)
    assert len(run(spec=moved / "experiment.json", out=moved).scenes) == 3 and not study.loaded()
