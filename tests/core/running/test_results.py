import csv
import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis.extra import numpy as arrays

import scenefit
from scenefit import Scene, SceneError, SpecError
from scenefit.interfaces import registry
from scenefit.storage.export import write_csv
from scenefit.storage.packing import pack, unpack
from scenefit.storage.store import FILE_NAME, FORMAT

MEAN = {"analyses": ["mean"]}


def flat(value, **options):
    return Scene(np.full((4, 6), float(value)), **options)


def test_everything_that_an_analysis_gives_comes_back(study):
    scenefit.run(study.spec, out=study.out, jobs=1, overrides={"analyses.0.examples": 2})
    results = scenefit.load(study.out)
    assert results.scenes[["scene", "group", "status", "width", "mean", "excess"]].to_numpy().tolist() == [
        ["a", "scenes", "ok", 6, 1, -2],
        ["b", "scenes", "ok", 6, 2, -1],
        ["sub/c", "sub", "ok", 6, 6, 3],
    ]
    assert results.summary.estimate[0] == 3
    assert results.table("fits", scene=None).noise.tolist() == [0.5]
    assert results.table("fits", "mean", "b").row.tolist() == results.cells("fits", "mean", "b")["row"] == [2, 3]
    assert results.fits.accepted.dtype == "boolean" and results.curves.empty
    assert results.arrays("mean")["means"].tolist() == [1, 2, 6]
    assert results.arrays("mean", "b")["corner"].tolist() == [[2, 2], [2, 2]]
    assert list(results.previews("mean")) == ["sub/c", "b"]
    assert (study.out / "extra/mean.txt").read_text() == "3.0"
    exported = pd.read_csv(study.out / "fits.csv", dtype=str)
    assert list(map(float, exported.noise)) == results.fits.noise.tolist()


def test_memory_and_folder_agree_and_the_saved_spec_runs_again(study):
    stored = scenefit.run(study.spec, out=study.out, jobs=1)
    in_memory = scenefit.run(study.out / "experiment.json", jobs=1)
    assert stored.digest == in_memory.digest
    for name in stored.tables:
        pd.testing.assert_frame_equal(stored.table(name), in_memory.table(name))


def test_previews_in_memory_wait_until_asked_for(study):
    results = scenefit.run(study.spec, jobs=1, overrides={"analyses.0.examples": 1})
    assert study.loaded() == ["a", "b", "sub/c"]
    assert (
        results.previews("mean")["sub/c"]["thumbnail"][0, 0]
        == 6
        == results.previews("mean")["sub/c"]["thumbnail"][1, 1]
    )
    assert study.loaded() == ["sub/c"]


def test_a_late_preview_shows_the_picture_that_was_measured():
    frame = np.ones((4, 6))
    results = scenefit.run(MEAN, frame, overrides={"analyses.0.examples": 1})
    frame[:] = 2
    assert results.previews("mean")["scene-0000"]["thumbnail"].max() == 1


def test_columns_with_equal_names_stay_apart():
    twice = {"type": "mean", "name": "twice", "feature": {"type": "times", "factor": 2}}
    results = scenefit.run({"analyses": ["mean", twice]}, flat(1, columns={"status": "mine", "site": "007"}))
    expected = {"status": "ok", "user_status": "mine", "site": "007", "mean_mean": 1, "twice_mean": 2}
    assert results.scenes.iloc[0][list(expected)].to_dict() == expected
    assert results.table("scenes", "twice")["mean"].tolist() == [2]


def test_names_stay_text_in_a_spreadsheet_and_unchanged_on_load(tmp_path):
    formulas = ["=1+1", "+1", "-1", "@SUM(A1)", " =A1", "\t=A1"]
    names = sorted([*formulas, "001", "NA", "nan", "1e5", "'quoted", 'a,"b";c', "two\nlines", "é 漢"])
    scenes = [flat(-1, name=name, group=name, columns={"=own": name}) for name in names]
    scenefit.run(MEAN, scenes, tmp_path, jobs=1)
    loaded = scenefit.load(tmp_path)
    assert names == loaded.scenes.scene.tolist() == loaded.scenes.group.tolist() == loaded.scenes["=own"].tolist()
    assert loaded.fits.scene.dropna().unique().tolist() == names
    with (tmp_path / "scenes.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    for name, row in zip(names, rows, strict=True):
        assert row["scene"] == row["group"] == row["'=own"] == "'" * (name in formulas) + name
        assert row["mean"] == "-1.0"


@given(arrays.arrays(arrays.floating_dtypes() | arrays.integer_dtypes(), arrays.array_shapes(min_dims=0, min_side=0)))
def check_packing(array):
    cells = ["NA", None, True, 2**62, 0.1, -np.inf]
    unpacked = unpack(pack({"array": array.T, "cells": cells, "mask": np.array([True])}))
    np.testing.assert_array_equal(unpacked["array"], array.T, strict=True)
    assert unpacked["cells"] == cells and unpacked["mask"].tolist() == [True]


def test_packing_loses_nothing():
    check_packing()


@pytest.mark.parametrize(
    ("inputs", "words"),
    [
        ([], "empty"),
        ([flat(1), "a.png"], "mix"),
        ([flat(1, name="a"), flat(2, name="a")], "2 scenes are named 'a'"),
        ([3], "not int"),
        (None, "nothing to measure"),
    ],
)
def test_wrong_inputs(inputs, words):
    with pytest.raises(SpecError, match=words):
        scenefit.run(MEAN, inputs)


def test_failed_scenes_warn_and_all_failed_raise(study):
    study.add({"b": "text", "d": "exit"})
    with pytest.warns(UserWarning, match="2 of 4 scenes failed"):
        results = scenefit.run(study.spec, jobs=1)
    assert results.scenes.status.tolist() == ["ok", "failed", "failed", "ok"]
    assert results.scenes.excess.dropna().to_dict() == {0: -2.5, 3: 2.5}
    assert "could not convert" in results.failures["b"] and "SystemExit" in results.failures["d"]
    study.add({"sub/c": "text"})
    with pytest.raises(SceneError, match="no scene could be measured"):
        scenefit.run(study.spec, study.folder / "sub", study.out)


def test_tables_load_without_their_plugin(study, installed, monkeypatch):
    scenefit.run(study.spec, out=study.out, jobs=1)
    monkeypatch.setattr(registry, "_installed", installed)
    assert scenefit.load(study.out).scenes["mean"].tolist() == [1, 2, 6]


def test_load_says_what_is_wrong_with_a_folder(study):
    scenefit.run(study.spec, out=study.out, jobs=1)
    with pytest.raises(SpecError, match=r"not a result folder.*Try .*out"):
        scenefit.load(study.out.parent)
    with closing(sqlite3.connect(study.out / FILE_NAME)) as db:
        db.execute(f"PRAGMA user_version = {FORMAT + 1}")
    with pytest.raises(SpecError, match="a later scenefit"):
        scenefit.load(study.out)
    with pytest.raises(SpecError, match="a later scenefit"):
        scenefit.run(study.spec, out=study.out, jobs=1)
    (study.out / FILE_NAME).write_text("not a database, " * 20)
    with pytest.raises(SpecError, match="cannot read"):
        scenefit.load(study.out)
    with pytest.warns(UserWarning, match="is kept as"):
        assert len(scenefit.run(study.spec, out=study.out, jobs=1, overwrite=True).scenes) == 3


def test_a_mistyped_table_or_scene_gets_a_suggestion(study):
    results = scenefit.run(study.spec, jobs=1)
    with pytest.raises(scenefit.SpecError, match="no table 'fit'; did you mean 'fits'"):
        results.table("fit")
    for call in (lambda: results.arrays("mean", "sub/d"), lambda: results.table("fits", scene="sub/d")):
        with pytest.raises(scenefit.SpecError, match="no scene 'sub/d'; did you mean 'sub/c'"):
            call()


def test_empty_tables_have_no_file(study, run):
    results = run()
    assert not results.has_rows("curves") and results.curves.empty
    assert {file.stem for file in study.out.glob("*.csv")} == {"scenes", "fits", "summary", "columns"}


@pytest.mark.parametrize("jobs", [1, 2])
def test_only_a_long_table_is_rounded_and_only_in_its_file(study, run, jobs):
    results = run(overrides={"analyses.0.rows": 40_000}, jobs=jobs)
    exported = pd.read_csv(study.out / "fits.csv", dtype=str)
    assert list(map(float, exported.noise)) == [float(f"{value:.5g}") for value in results.fits.noise]
    assert results.fits.noise[1:].tolist()[:5] == flat(1, name="a").rng().random(5).tolist()


@pytest.mark.parametrize("digits", [None, 7])
def test_awkward_cells_in_csv(tmp_path, digits):
    floats = np.array([0.0, np.nan, np.inf, -np.inf, 123456789012.0, 1e-300, -0.25])
    mixed = [1, True, None, "a,b", 0.5, np.nan, False]
    pieces = [{"x": floats, "y": floats, "mixed": mixed, "count": np.arange(7)}, {"x": np.ones(1, np.float32)}]
    write_csv(tmp_path / "a.csv", ["x", "y", "mixed", "absent", "count"], pieces, digits)
    read = pd.read_csv(tmp_path / "a.csv", dtype={"mixed": str})
    np.testing.assert_allclose(read.x, [*floats, 1], rtol=1e-15)
    assert read.mixed.fillna("").tolist() == ["1", "True", "", "a,b", "0.5", "", "False", ""]
    assert read.absent.isna().all() and read["count"][:7].tolist() == list(range(7))


def test_results_say_when_and_of_what(study, run):
    before = datetime.now(UTC) - timedelta(seconds=1)
    run()
    results = scenefit.load(study.out)
    assert before < results.finished <= datetime.now(UTC) and results.inputs == ["scenes"]
    assert results.spec["source"]["paths"] == [str(study.folder)]
    assert results.files("sub/c") == (study.folder / "sub/c.txt",)
