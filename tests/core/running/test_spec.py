import json
import pickle

import jsonschema
import pytest

import scenefit
from scenefit import SpecError
from scenefit.interfaces import registry
from scenefit.spec.experiment import MAX_SPEC_BYTES, resolve
from scenefit.spec.schema import json_schema


def errors(spec, **options):
    with pytest.raises(SpecError) as refusal:
        resolve(spec, **options)
    return dict(line.strip().split(": ", 1) for line in str(refusal.value).splitlines()[1:])


def test_all_errors_come_at_once_with_place_and_suggestion(study):
    study.spec.write_text("""{
        "descripton": "",
        "source": {"type": "numbrs"},
        "analyses": [
            {"type": "mean", "rows": 1, "rows": 2, "feature": {"type": "times", "facter": 2, "edge": "warp"}},
            {"type": "mean", "feature": {"type": "times", "factor": 101, "window": {"sise": 3}}}
        ]
    }""")
    assert errors(study.spec) == {
        "descripton": "unknown key; did you mean 'description'?",
        "source": "unknown source 'numbrs'; did you mean 'numbers'?",
        "analyses": "more than one analysis is named 'mean'; give each its own \"name\"",
        "analyses.0.rows": "this key is repeated; keep one",
        "analyses.0.feature.facter": "unknown key; did you mean 'factor'?",
        "analyses.0.feature.edge": "unknown value 'warp'; did you mean 'wrap'?",
        "analyses.1.feature.factor": "should be less than or equal to 100, not 101",
        "analyses.1.feature.window.sise": "unknown key; did you mean 'size'?",
    }


@pytest.mark.parametrize(
    ("change", "place", "words"),
    [
        ({"version": 2}, "version", "should be 1"),
        ({"analyses": []}, "analyses", "expected 1 to 1000"),
        ({"analyses": {"type": "mean"}}, "analyses", "expected a list"),
        ({"analyses": [{"rows": 2}]}, "analyses.0", '"type"'),
        ({"analyses": [{"type": "mean", "name": "../x"}]}, "analyses.0.name", "pattern"),
        ({"analyses": [{"type": "mean", "feature": "numbers"}]}, "analyses.0.feature", "unknown feature"),
        ({"source": {"type": "numbers", "seconds": float("nan")}}, "source.seconds", "finite"),
        ({"source": {"type": "numbers", "paths": "scenes"}}, "source.paths", "expected a list"),
    ],
)
def test_wrong_values(change, place, words):
    assert words in errors({"analyses": ["mean"]} | change)[place]


@pytest.mark.parametrize(("setting", "value"), [("sigma", 1e6), ("sigma", 0), ("directions", 10**9)])
def test_limits_are_refused_by_the_spec(setting, value):
    spec = {"analyses": [{"type": "fit", "feature": {"type": "steered", setting: value}, "distributions": ["normal"]}]}
    assert list(errors(spec)) == [f"analyses.0.feature.{setting}"]


def test_a_wrong_spec_reads_no_scene_and_makes_no_folder(study):
    with pytest.raises(SpecError):
        scenefit.run(study.spec, out=study.out, overrides={"analyses.0.row": 1})
    assert not study.loaded() and not study.out.exists()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_spec_saved_on_windows_is_the_same_spec(study, encoding):
    spec = {"description": "é", "source": {"type": "numbers", "paths": [".\\scenes\\sub"]}, "analyses": ["mean"]}
    study.spec.write_text(json.dumps(spec, indent=1, ensure_ascii=False), encoding, newline="\r\n")
    experiment = resolve(study.spec)
    assert (experiment.description, experiment.source.paths) == ("é", (study.folder / "sub",))


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b'{\n"analyses": ["mean",]}', "line 2.*trailing commas"),
        (b'{"source": {"paths": ["C:\\scans"]}}', "Write / or"),
        ('{"description": "é"}'.encode("cp1252"), "not UTF-8"),
        (b"[]", "one JSON object"),
        (b"", "not valid JSON"),
        (b"[" * 100_000, "cannot read"),
        (b" " * (MAX_SPEC_BYTES + 1), "past the limit"),
    ],
    ids=range(7),
)
def test_a_file_that_is_no_spec_says_why(study, content, words):
    study.spec.write_bytes(content)
    with pytest.raises(SpecError, match=words):
        resolve(study.spec)


def test_paths_start_from_the_spec_but_inputs_from_the_working_folder(study, monkeypatch):
    monkeypatch.chdir(study.folder)
    assert resolve(study.spec).source.paths == (study.folder,)
    assert resolve(study.spec, ["sub"]).source.paths == (study.folder / "sub",)


def test_overrides_go_by_index_or_name_and_reach_into_defaults(study):
    overrides = {"analyses.0.rows": 3, "analyses[mean].feature.factor": 4}
    (analysis,) = resolve(study.spec, overrides=overrides).analyses
    assert (analysis.rows, analysis.feature.factor) == (3, 4)
    assert "numbered 0 to 0" in errors(study.spec, overrides={"analyses.1.rows": 3})["analyses.1.rows"]


def test_objects_and_json_are_the_same_spec(toy):
    built = scenefit.Experiment(analyses=[toy.Mean(feature=toy.Times(factor=2))])
    assert built == resolve({"analyses": [{"type": "mean", "feature": {"type": "times", "factor": 2}}]})
    assert built == resolve(built.model_dump(mode="json")) == pickle.loads(pickle.dumps(built))


def test_the_schema_takes_every_bundled_spec_and_refuses_a_misspelt_key():
    schema = json_schema()
    jsonschema.Draft202012Validator.check_schema(schema)
    validator = jsonschema.Draft202012Validator(schema)
    for name, path in registry.installed().experiments.items():
        validator.validate(json.loads(path.read_bytes()))
        validator.validate(resolve(name).model_dump(mode="json"))
    assert validator.is_valid({"analyses": ["mean", {"type": "mean", "feature": {"type": "times", "factor": 2}}]})
    assert not validator.is_valid({"analyses": [{"type": "mean", "feature": {"type": "times", "facter": 2}}]})
