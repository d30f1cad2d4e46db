"""Neither a missing file nor --overwrite may cost a user results or files, and results give away no paths."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import scenefit
from scenefit import ScenefitError, SpecError
from scenefit.privacy import hide_folders, reveal_folders, without_folders
from scenefit.spec.paths import Ways
from scenefit.storage.store import FILE_NAME, FORMAT, Store

PICTURES = {"source": "images", "analyses": ["mean"]}


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def pictures(folder, count):
    Path(folder).mkdir(parents=True, exist_ok=True)
    for shade in range(count):
        Image.new("L", (6, 4), shade).save(f"{folder}/{shade}.png")
    return [f"{folder}/{shade}.png" for shade in range(count)]


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("leaves_empty_folder", [False, True])
@pytest.mark.parametrize(
    "inputs", ["list.csv", "disks/usb", "disks/usb disks/own", "disks/*/*.png", "disks/*", "links"]
)
def test_results_outlive_an_unplugged_drive(inputs, leaves_empty_folder):
    Path("list.csv").write_text("\n".join(["image", *pictures("disks/usb", 2), *pictures("disks/own", 5)]))
    Path("links").mkdir()
    for name in ("usb", "own"):
        Path("links", name).symlink_to(f"../disks/{name}")

    def run():
        return scenefit.run(PICTURES, inputs.split(), "out", "manifest" if inputs == "list.csv" else None, jobs=1)

    run()
    before = contents(Path("out"))
    Path("disks/usb").rename("away")
    if leaves_empty_folder:
        Path("disks/usb").mkdir()
    with pytest.raises(SpecError):
        run()
    assert contents(Path("out")) == before
    Path("away").replace("disks/usb")
    run()
    assert contents(Path("out")) == before


def test_results_outlive_a_missing_file_that_the_spec_names(study, run):
    Path("offset").write_text("1")
    before = run(overrides={"analyses.0.offset_file": "offset"}).scenes
    Path("offset").unlink()
    with pytest.raises(SpecError, match="1 file that cannot be reached"):
        run(overrides={"analyses.0.offset_file": "offset"})
    assert scenefit.load(study.out).scenes.equals(before)


def test_a_drive_that_goes_during_a_run_stops_it(study, run):
    run()
    study.add({"a": 7, "b": 8})

    def unplug(stage, done, total):
        if stage == "Measuring" and study.folder.exists():
            study.folder.rename("away")

    with pytest.raises(ScenefitError, match="can no longer be reached"):
        run(progress=unplug)
    assert Store(study.out).count(ok=True) == 3


def test_a_deleted_folder_is_counted_and_leaves_no_trace(study, run):
    study.add({"secret-folder/d": 1})
    run()
    shutil.rmtree(study.folder / "secret-folder")
    with pytest.warns(UserWarning, match="1 scene left the tables"):
        assert len(run().scenes) == 3
    assert not any(b"secret-folder" in content for content in contents(study.out).values())


def test_losing_most_scenes_takes_the_users_word(study, run, command):
    run()
    for name in "ab":
        (study.folder / f"{name}.txt").unlink()
    with pytest.raises(SpecError, match=r"2 of its 3 scenes are missing.*--drop-missing"):
        run()
    assert len(scenefit.load(study.out).scenes) == 3
    done = command("run", study.spec, "--out", study.out, "--drop-missing")
    assert "2 scenes left the tables" in done.err and "1 kept from an earlier run" in done.out


@pytest.mark.parametrize("name", ["scenes.csv", "summary.csv", "link.csv"])
@pytest.mark.parametrize("overwrite", [False, True])
def test_a_run_never_replaces_its_manifest(name, overwrite):
    real = Path("scenes.csv" if name == "link.csv" else name)
    real.write_text(manifest := "\n".join(["image", *pictures("photos", 2)]))
    Path("link.csv").symlink_to(real)
    with pytest.raises(SpecError, match="an input of this run"):
        scenefit.run(PICTURES, name, ".", "manifest", jobs=1, overwrite=overwrite)
    assert real.read_text() == manifest


def test_a_run_never_replaces_a_scene(study, run):
    study.add({"extra/mean": 5})
    with pytest.raises(SpecError, match="an input of this run"):
        run(out=study.folder, overwrite=True)
    assert (study.folder / "extra/mean.txt").read_text() == "5"


def test_a_run_never_replaces_its_spec(study, run):
    spec = study.spec.rename("experiment.json")
    text = spec.read_text()
    for overwrite in (False, True):
        assert len(run(spec=spec, out=".", overwrite=overwrite).scenes) == 3
    with pytest.raises(SpecError, match="an input of this run"):
        run(spec=spec, out=".", overwrite=True, overrides={"analyses.0.rows": 3})
    assert spec.read_text() == text


def test_an_edited_saved_spec_runs_and_stays(study, run):
    run()
    saved = study.out / "experiment.json"
    saved.write_text(edited := saved.read_text().replace('"factor": 1.0', '"factor": 2'))
    assert run(spec=saved, overwrite=True).scenes["mean"][0] == 2
    assert run(spec=saved).scenes["mean"][0] == 2 and saved.read_text() == edited


@pytest.mark.parametrize("name", ["summary.csv", "report.html", "experiment.json", "extra/mean.txt", "extra"])
def test_overwrite_sets_a_users_file_aside(study, run, name):
    file = study.out / name
    file.parent.mkdir(parents=True)
    file.write_text("mine")
    with pytest.warns(UserWarning, match="your version is kept"):
        run(overwrite=True)
    assert file.with_stem(f"{file.stem}.edited").read_text() == "mine"


def test_another_programs_database_is_not_written_to(study, run):
    study.out.mkdir()
    with closing(sqlite3.connect(study.out / FILE_NAME)) as db:
        db.execute("CREATE TABLE mine (x)")
    with pytest.raises(SpecError, match="another program's database"):
        run()


def test_an_output_folder_among_the_inputs_hides_no_picture(real_report):
    pictures("photos/cats", 2), pictures("photos/cats/figures", 1), pictures("photos/dogs", 1)
    for _ in range(2):
        results = scenefit.run(PICTURES, "photos", "photos/cats", jobs=1)
        assert len(results.scenes) == 4 and not {".csv", ".png", ".sqlite"} & results.skipped.keys()


def test_no_file_holds_an_absolute_path(tmp_path, toy, real_report):
    class Careless(toy.Mean):
        def measure(self, scene):
            if scene.name.endswith("1.png"):
                (tmp_path / "my secrets/model.npy").read_bytes()
            return super().measure(scene)

    Path("list.csv").write_text("\n".join(["image", *pictures("my photos", 3), "my photos/missing.png"]))
    with pytest.warns(UserWarning, match="2 of 4"):
        results = scenefit.run({"analyses": [Careless()]}, "list.csv", "out", "manifest", jobs=1)
    assert "missing.png" in results.failures["my photos/missing.png"]
    assert not [file for file, content in contents(Path("out")).items() if tmp_path.name.encode() in content]


def test_the_way_to_another_top_folder_is_hidden_but_leads_back(tmp_path):
    ways = Ways(Path(tmp_path.anchor, "elsewhere/out"))
    for path in (tmp_path / "photos", tmp_path / "*/a.png"):
        assert tmp_path.name not in ways.to(path) and ways.back(ways.to(path)) == path
    pictures("photos", 1)
    Path("spec.json").write_text(
        json.dumps(PICTURES | {"source": {"type": "images", "paths": [ways.to(tmp_path / "photos")]}})
    )
    assert len(scenefit.run("spec.json").scenes) == 1
    assert not reveal_folders(hide_folders(tmp_path / "away/photos")).exists()


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("No such file: '/srv/lab/a.png'", "No such file: 'a.png'"),
        ("cannot read C:\\Users\\someone\\a.png", "cannot read a.png"),
        ("'\\\\\\\\server\\\\share\\\\a.png' is locked", "'a.png' is locked"),
        *((text, text) for text in ("photos/cats/a.png", "in 1/256 m/s", "https://example.org/a/b", "(a+b)/c/d")),
    ],
)
def test_folders_are_cut_from_messages(message, expected):
    assert without_folders(message) == expected


@pytest.fixture
def format_1(study, run, tmp_path):
    """A result folder with absolute paths wherever format 1 had them, a free page among those places."""
    study.add({"bad": "text"})
    with pytest.warns(UserWarning, match="1 of 4"):
        spec = run().spec
    store = Store(study.out)
    store.amend(
        {name: str(study.folder / f"{name}.txt") for name, _, _ in store.stamps()},
        {"bad": f"cannot read {study.folder}/bad.txt"},
        spec=spec,
        paths={str(study.folder): "../scenes"},
    )
    with closing(sqlite3.connect(study.out / FILE_NAME)) as db:
        db.executescript(f"""
            PRAGMA secure_delete = OFF; PRAGMA auto_vacuum = NONE; VACUUM; PRAGMA user_version = 1;
            UPDATE scenes SET stamp = 'older code';
            INSERT INTO meta VALUES ('gone', '{str(tmp_path) * 500}'); DELETE FROM meta WHERE key = 'gone';""")
    return study.out


@pytest.mark.parametrize("how", ["run", "report"])
def test_a_folder_of_format_1_is_scrubbed_when_next_written(format_1, study, command, tmp_path, how):
    assert scenefit.load(format_1).spec["source"]["paths"] == [str(study.folder)]
    command(*(["run", study.spec, "--out", format_1, "-j", 2] if how == "run" else ["report", format_1]))
    assert Store(format_1).format == FORMAT
    assert not [file for file, content in contents(format_1).items() if tmp_path.name.encode() in content]
    results = scenefit.load(format_1)
    np.testing.assert_array_equal(results.scenes["mean"], [1, 2, np.nan, 6])
    assert results.spec["source"]["paths"] == [str(study.folder)]


def test_a_refused_run_leaves_a_folder_of_format_1_as_it_is(format_1, study, run):
    before = contents(format_1)
    (study.folder / "sub/c.txt").unlink()
    with pytest.raises(SpecError, match="cannot be reached"):
        run()
    assert contents(format_1) == before
