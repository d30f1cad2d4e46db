import importlib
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


@pytest.fixture
def run(study):
    def run(inputs=None, spec=study.spec, **options):
        return scenefit.run(spec, inputs, **{"out": study.out, "jobs": 1} | options)

    return run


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
    for gain, measured in ((2, ALL), (2, []), (30, ALL)):
        (tmp_path / "edited_helper.py").write_text(f"GAIN = {gain}")
        sys.modules.pop("edited", None), sys.modules.pop("edited_helper", None)
        feature = importlib.import_module("edited").Edited()
        assert run(overrides={"analyses.0.feature": feature}).scenes["mean"][0] == gain
        assert study.loaded() == measured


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
    assert run().spec["analyses"][0]["rows"] == 2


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
