"""Real installs, each into a folder of its own and run from outside the checkout."""

import json
import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

import scenefit

ROOT = Path(__file__).parents[1]
PACKAGES = (ROOT / "core/scenefit", ROOT / "plugins/scenefit_builtins")


def call(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def install(requirement, folder):
    offline = ["--no-deps", "--no-index", "--no-build-isolation", "--no-compile", "--disable-pip-version-check"]
    call(sys.executable, "-m", "pip", "install", *offline, "--target", folder / "site", requirement)


def python(folder, *arguments, **environment):
    environment = os.environ | {"PYTHONPATH": str(folder / "site")} | environment
    return call(sys.executable, *arguments, cwd=folder, env=environment)


def lend_compiled_kernels(site):
    """Numba takes a cache whose source file has the same size and date."""
    for package in PACKAGES:
        for file in package.rglob("*"):
            twin = site / file.relative_to(package.parent)
            if file.suffix in (".nbi", ".nbc"):
                twin.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(file, twin)
            elif file.suffix == ".py":
                shutil.copystat(file, twin)


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    call(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder, cwd=ROOT)
    return next(folder.glob("*.whl"))


@pytest.fixture
def git_url(tmp_path):
    """A repository of the files as they are now, committed or not."""
    if not shutil.which("git"):
        pytest.skip("git is not installed")
    repository = tmp_path / "repository"
    for package in PACKAGES:
        shutil.copytree(package, repository / package.relative_to(ROOT))
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, repository)
    git = ["git", "-C", repository, "-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    for arguments in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Test"]):
        call(*git, *arguments)
    return f"git+{repository.as_uri()}"


@pytest.mark.parametrize("origin", ["wheel", "git_url"])
def test_an_install_runs_the_demo(origin, request, tmp_path):
    install(request.getfixturevalue(origin), tmp_path)
    lend_compiled_kernels(tmp_path / "site")
    assert python(tmp_path, "-c", "import scenefit_builtins as b; print(b.__file__)").startswith(str(tmp_path))
    python(tmp_path, tmp_path / "site/bin/scenefit", "demo", "--out", "out", "--jobs", "1")
    assert scenefit.load(tmp_path / "out/fragmentation").scenes["gamma"].between(0.1, 3).sum() == 9
    assert len(scenefit.load(tmp_path / "out/range-edges").curves) > 0
    assert len(list(tmp_path.glob("out/*/report.html"))) == 2


def test_it_runs_where_neither_the_install_nor_the_home_folder_can_be_written(wheel, tmp_path):
    install(wheel, tmp_path)
    # Permissions do not bind root, so a file stands wherever a cache folder would go.
    for package in list(tmp_path.glob("site/**/__init__.py")):
        package.with_name("__pycache__").touch()
    (home := tmp_path / "home").touch()
    spec = {"source": "samples", "analyses": [{"type": "fit", "feature": "luminance", "distributions": ["normal"]}]}
    (tmp_path / "spec.json").write_text(json.dumps(spec))
    before = set(tmp_path.glob("site/**/*"))
    arguments = ["-m", "scenefit", "run", "spec.json", "--set", "source.set=motorcycle", "--out", "out"]
    python(tmp_path, *arguments, HOME=str(home), XDG_CACHE_HOME=str(home), NUMBA_CACHE_DIR="")
    assert scenefit.load(tmp_path / "out").fits.status.tolist() == ["ok"]
    assert set(tmp_path.glob("site/**/*")) == before


def test_the_example_plugin_is_listed_and_runs_from_json_in_two_jobs(tmp_path):
    install(ROOT / "examples/plugin", tmp_path)
    listed, schema = (python(tmp_path, "-m", "scenefit", command) for command in ("list", "schema"))
    assert "steerable_pyramid" in listed and '"const": "steerable_pyramid"' in schema
    fewer = ["--set", "analyses.0.feature.levels=2", "--set", "analyses.0.feature.directions=2"]
    python(tmp_path, "-m", "scenefit", "run", "pyramid", "--source", "samples", *fewer, "--out", "out", "--jobs", "2")
    results = scenefit.load(tmp_path / "out")
    assert results.fits.query("status == 'ok' and level == 1 and gamma > 0").scene.nunique() >= 5
    assert "scenefit-pyramid" in results.versions and any(tmp_path.glob("out/figures/*.png"))


def test_the_schemas_and_reference_pages_match_the_models():
    call(sys.executable, ROOT / "scripts/write_reference.py", "--check")


def test_the_citation_file_has_the_packages_version():
    version = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["version"]
    assert f"version: {version}" in (ROOT / "CITATION.cff").read_text("utf-8").splitlines()
