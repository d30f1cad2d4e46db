from importlib import metadata

import jsonschema
import numpy as np
import pytest

import scenefit
from scenefit import SpecError
from scenefit.interfaces import registry
from scenefit.interfaces.validation import validate
from scenefit.spec.experiment import resolve
from scenefit.spec.schema import json_schema

PLUGIN = """
from typing import Literal
import scenefit

class Own(scenefit.Feature):
    type: Literal["own"] = "own"
    def maps(self, scene): ...

class Other(scenefit.Feature):
    type: Literal["{tag}"] = "{tag}"
    {method}

@scenefit.hookimpl
def {hook}():
    return [Own, Other]
"""
SOUND = {"tag": "other", "method": "def maps(self, scene): ...", "hook": "scenefit_components"}
BROKEN = {
    "raises": ("raise RuntimeError('no licence')", "RuntimeError: no licence"),
    "exits": ("import sys; sys.exit(3)", "SystemExit: 3"),
    "lacks_a_library": ("import not_installed", "not_installed"),
    "has_no_hook": ("", "no function marked"),
    "takes_a_name": (PLUGIN.format(**SOUND | {"tag": "steered"}), "'steered' is taken by scenefit"),
    "lacks_a_method": (PLUGIN.format(**SOUND | {"method": ""}), "Other lacks maps"),
    "misspells_a_hook": (PLUGIN.format(**SOUND | {"hook": "scenefit_component"}), "scenefit_component"),
}


@pytest.mark.parametrize("fault", BROKEN)
def test_a_broken_plugin_is_named_and_stops_only_the_specs_that_need_it(fault, study, tmp_path, monkeypatch, command):
    code, cause = BROKEN[fault]
    (tmp_path / f"plugin_{fault}.py").write_text(code)
    (record := tmp_path / "acme_tools-2.dist-info").mkdir()
    (record / "METADATA").write_text("Name: acme-tools\nVersion: 2\n")
    (record / "entry_points.txt").write_text(f"[scenefit]\nacme = plugin_{fault}\n")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(registry, "_installed", None)

    listed = command("list")
    assert listed.status == 0 and "the plugin acme-tools did not load" in listed.err and cause in listed.err
    assert len(scenefit.run(study.spec, jobs=1).scenes) == 3
    with pytest.raises(SpecError, match=r"unknown feature 'own'.*acme-tools"):  # It loads whole or not at all.
        scenefit.run(study.spec, overrides={"analyses.0.feature": "own"})


def test_results_record_each_plugins_version(study):
    versions = scenefit.run(study.spec, jobs=1).versions
    assert versions.items() >= {"scenefit": metadata.version("scenefit"), "toy-plugin": "1.0"}.items()


def test_registering_again_replaces_a_class_but_not_a_plugins(toy):
    for _ in range(2):

        class Mine(toy.Times):
            type: str = "mine"

        assert registry.find(scenefit.Feature, registry.tag(scenefit.register(Mine))) is Mine

    class Impostor(toy.Times):
        pass

    with pytest.raises(SpecError, match="taken by toy-plugin"):
        scenefit.register(Impostor)


def test_a_class_answers_for_a_family_and_claims_foreign_objects(toy):
    @scenefit.register
    class Ufunc(toy.Times):
        type: str = "numpy"

        @classmethod
        def family(cls):
            return ["sqrt", "square"]

        @classmethod
        def claim(cls, foreign):
            return {"type": f"numpy:{foreign.__name__}"} if isinstance(foreign, np.ufunc) else None

    for value in ("numpy:sqrt", {"type": "numpy:sqrt"}, np.sqrt, {"type": np.sqrt}):
        assert validate(scenefit.Feature, value) == Ufunc(type="numpy:sqrt")
    for slip in ("sqrt", "sqrtt", "numpy:sqr"):
        with pytest.raises(SpecError, match="did you mean 'numpy:sqrt'"):
            validate(scenefit.Feature, slip)
    with pytest.raises(SpecError, match="numpy:NAME"):
        validate(scenefit.Feature, "numpy")
    with pytest.raises(SpecError, match="factr: unknown key; did you mean 'factor'"):
        validate(scenefit.Feature, {"type": np.sqrt, "factr": 2})
    spec = {"analyses": [toy.Mean(feature=np.sqrt)]}
    assert resolve(spec, overrides={"analyses.0.feature.factor": 2}).analyses[0].feature.type == "numpy:sqrt"
    schema = json_schema()
    for feature in ("numpy:sqrt", {"type": "numpy:sqrt", "factor": 2}):
        jsonschema.validate({"analyses": [{"type": "mean", "feature": feature}]}, schema)
