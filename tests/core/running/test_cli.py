import json
import shutil

import pytest

import scenefit
from scenefit.interfaces import registry


def test_help_imports_nothing_heavy(start):
    printed, imports = start("-X", "importtime", "-m", "scenefit", "--help").communicate()
    modules = {line.rpartition("|")[2].strip() for line in imports.splitlines()}
    assert "validate" in printed and "typer" in modules
    assert not modules & {"numpy", "pydantic", "numba", "scenefit_builtins"}


def test_run_sums_up_and_then_resumes(study, command):
    (study.folder / "Thumbs.db").touch()
    first = command("run", study.spec, "--out", study.out, "--set", "analyses.0.feature.factor=2", "-j", 2)
    assert first.status == 0 and "3 measured, 0 failed" in first.out and "Passed over: 1 .db" in first.out
    assert scenefit.load(study.out).scenes["mean"].tolist() == [2, 4, 12]
    study.add({"bad": "text"})
    again = command("run", study.out / "experiment.json", "--out", study.out, "-j", 2)
    assert again.status == 1 and "0 measured, 3 kept from an earlier run, 1 failed" in again.out
    assert "bad: ValueError" in again.out


def test_the_summary_is_short_and_names_each_failure_once(study, command):
    study.add({"bad": "text", "worse": "text"})
    printed = command("run", study.spec, "--out", study.out, "-j", 2).out
    assert 70 < len(printed.split()) < 100 and "Finding 0" in printed and "report.html" in printed
    assert "bad, worse: ValueError" in printed and printed.count("ValueError") == 1


def test_inspect_writes_a_page_with_or_without_the_scenes(study, run, command, real_report):
    run()
    for _ in range(2):
        done = command("inspect", study.out, "scenes/sub/c")
        [page] = study.out.glob("inspect/*.html")
        assert str(page) in done.out and "data:image/jpeg" in page.read_text("utf-8")
        shutil.rmtree(study.folder, ignore_errors=True)
    assert "did you mean 'sub/c'" in command("inspect", study.out, "sub/d").err
    assert scenefit.load(study.out).plot("a").axes


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("run spec.json", "--out"),
        ("run range-egdes -o out", "did you mean 'range-edges'"),
        ("run scenes -o out", "is a folder"),
        ("run missing.json -o out", "no spec file"),
        ("run spec.json missing -o out", "found no scenes"),
        ("run spec.json -o out --source numbrs", "did you mean 'numbers'"),
        ("run spec.json -o out --set rows", "PLACE=VALUE"),
        ("run spec.json -o out --jobs 0", "jobs must be"),
        ("run spec.json -o spec.json", "cannot write results"),
        ("validate spec.json --set analyses.0.rows=few", "analyses.0.rows"),
        ("report scenes", "not a result folder"),
    ],
)
def test_a_wrong_call_exits_with_2(study, command, monkeypatch, arguments, words):
    monkeypatch.chdir(study.spec.parent)
    done = command(*arguments.split())
    assert done.status == 2 and words in done.err and not study.out.exists()


def test_what_show_prints_is_valid(study, command):
    for name in registry.installed().experiments:
        for options in ([], ["--resolved"]):
            study.spec.write_text(command("show", name, *options).out, "utf-8")
            assert "is valid" in command("validate", study.spec).out


def test_list_and_schema_cover_plugins(command):
    assert "Luminance times a factor. [toy-plugin]" in command("list").out
    assert json.loads(command("schema").out)["$defs"]["Times"]["properties"]["type"] == {"const": "times"}


def test_report_draws_again_without_the_scenes(study, command, real_report):
    scenefit.run(study.spec, out=study.out, jobs=1)
    study.folder.rename(study.folder.with_name("moved"))
    (study.out / "report.html").unlink()
    assert command("report", study.out).status == 0 and "sub/c" in (study.out / "report.html").read_text("utf-8")


def test_run_and_report_say_where_an_edited_export_went(study, command):
    scenefit.run(study.spec, out=study.out, jobs=1)
    (study.out / "report.html").write_text("mine")
    assert "kept as report.edited.html" in command("report", study.out).err
    (study.out / "scenes.csv").write_text("mine")
    done = command("run", study.spec, "--out", study.out, "-j", 1)
    assert done.status == 0 and "kept as scenes.edited.csv" in done.err
