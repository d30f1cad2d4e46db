"""Runs everything in examples/."""

import os
import runpy
import subprocess
import sys
from importlib.metadata import EntryPoint
from pathlib import Path

import numpy as np
import pytest

import scenefit
from scenefit import testing
from scenefit.interfaces import registry

EXAMPLES = Path(__file__).parents[2] / "examples"


def python(*arguments, **environment):
    done = subprocess.run([sys.executable, *arguments], env=os.environ | environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def run_script(name, monkeypatch):
    monkeypatch.setattr(sys, "argv", [name, "photos", "out"])
    return runpy.run_path(str(EXAMPLES / name), run_name="__main__")


@pytest.mark.parametrize("spec", sorted(EXAMPLES.glob("*.json")), ids=lambda spec: spec.name)
def test_each_spec_gives_estimates_and_figures(spec, scratch):
    results = scenefit.run(spec, None if "simulated" in spec.name else ["photos"])
    assert results.summary.estimate.notna().any()
    assert results.figures()


def test_the_readme_lists_them_all():
    listed = (EXAMPLES / "README.md").read_text("utf-8")
    assert all(f"]({file.name})" in listed for file in EXAMPLES.iterdir() if file.suffix in (".py", ".json"))


def test_fitting_an_array(monkeypatch, capsys):
    run_script("fit_an_array.py", monkeypatch)
    assert capsys.readouterr().out.count(": ok") == 2


def test_a_feature_from_a_script_runs_in_workers(scratch):
    python(EXAMPLES / "own_feature.py", "photos", "out")
    assert list(scenefit.load("out").fits.status) == ["ok"] * 8
    assert Path("out/figures/fit-histograms.pdf").exists()


def test_an_analysis_from_a_script_finds_a_known_slope(scratch, monkeypatch):
    analysis = run_script("own_analysis.py", monkeypatch)["SpectralSlope"]()
    assert "Amplitude falls as" in Path("out/report.html").read_text("utf-8")
    testing.check_analysis(analysis)
    frequency = np.hypot(np.fft.fftfreq(512)[:, None], np.fft.rfftfreq(512)).clip(1e-3)
    white = np.fft.rfft2(np.random.default_rng(0).normal(size=(512, 512)))
    scene = scenefit.Scene(np.fft.irfft2(white / frequency**1.2))
    assert analysis.measure(scene).columns["alpha"] == pytest.approx(1.2, abs=0.05)


def test_the_plugin_passes_its_own_tests(scratch):
    plugin = EXAMPLES / "plugin"
    python("-m", "pytest", "-W", "error", "-p", "no:cacheprovider", plugin / "tests", PYTHONPATH=str(plugin))


def test_the_plugin_gets_figures_and_methods(scratch):
    """The install tests cover its packaging."""
    sys.path.append(str(EXAMPLES / "plugin"))
    registry.installed().load([EntryPoint("pyramid", "scenefit_pyramid", "scenefit")])
    results = scenefit.run("pyramid", ["photos/a"], out="out")
    assert len(results.fits[["scene", "level", "direction"]].drop_duplicates()) == 4 * 3 * 4
    assert set(results.fits.query("level < 2").status) == {"ok"}
    page = Path("out/report.html").read_text("utf-8")
    assert Path("out/figures/bands-histograms.pdf").exists()
    assert "in 4 directions at 3 levels" in page and "Simoncelli, E. P. and Freeman" in page
