"""These tests run the toy plugin, whose scenes are text files, so that they spend no time on numerics."""

import copy
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import pytest

import scenefit
from scenefit.cli import main as cli
from scenefit.interfaces import registry

TOY = Path(__file__).with_name("toy")


@pytest.fixture(scope="session", autouse=True)
def stop_workers():
    yield
    import loky

    loky.get_reusable_executor(reuse=True).shutdown(kill_workers=True)


@pytest.fixture(scope="session")
def installed():
    """The registry without the toy plugin."""
    return registry.installed()


@pytest.fixture(autouse=True)
def toy(installed, monkeypatch):
    """Installs the toy plugin, for this process and those that it starts."""
    monkeypatch.syspath_prepend(TOY)
    monkeypatch.setenv("PYTHONPATH", str(TOY), prepend=os.pathsep)
    monkeypatch.delenv("PYTEST_CURRENT_TEST")  # Workers are kept only while the environment stays the same.
    monkeypatch.setattr(registry, "_installed", copy.deepcopy(installed))
    registry.installed().load(registry.metadata.entry_points(group="scenefit", name="toy"))
    import toy_plugin

    return toy_plugin


@pytest.fixture
def real_report():
    """A test that asks for this gets the report itself."""


@pytest.fixture(autouse=True)
def quick_report(request, monkeypatch):
    """Drawing takes far longer than all the rest."""

    def write_report(results, folder):
        (folder / "report.html").write_text(f"{results.scenes.scene.tolist()} {results.failures}", "utf-8")
        return SimpleNamespace(findings=[f"Finding {number} {'is long ' * 12}." for number in range(5)], problems=[])

    if "real_report" not in request.fixturenames:
        monkeypatch.setattr("scenefit.report.write_report", write_report)


@pytest.fixture
def run(study):
    def run(inputs=None, spec=study.spec, **options):
        return scenefit.run(spec, inputs, **{"out": study.out, "jobs": 1} | options)

    return run


@pytest.fixture
def study(tmp_path):
    """Three scenes, a spec that reads them, and a place for results."""
    folder, spec = tmp_path / "scenes", tmp_path / "spec.json"
    spec.write_text(json.dumps({"source": {"type": "numbers", "paths": ["scenes"]}, "analyses": ["mean"]}))

    def add(scenes):
        for name, content in scenes.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / f"{name}.txt").write_text(str(content))

    def loaded():
        """The scenes that were measured since the last call."""
        log = folder / "loaded.log"
        names = log.read_text("utf-8").splitlines() if log.exists() else []
        log.unlink(missing_ok=True)
        return sorted(names)

    add({"a": 1, "b": 2, "sub/c": 6})
    return SimpleNamespace(folder=folder, spec=spec, out=tmp_path / "out", add=add, loaded=loaded)


@pytest.fixture
def tables():
    """Reads a result folder's CSV files as they are."""
    return lambda out: {file.name: file.read_bytes() for file in out.glob("*.csv")}


@pytest.fixture
def command(monkeypatch, capsys):
    """Runs the command line in this process."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["scenefit", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            cli.main()
        captured = capsys.readouterr()
        return SimpleNamespace(status=stop.value.code, out=captured.out, err=captured.err)

    return run


@pytest.fixture
def start():
    """Starts Python in a process group of its own, as a shell would, and ends whatever is left of it."""
    started = []

    def start(*arguments, **options):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        process = subprocess.Popen([sys.executable, *map(str, arguments)], start_new_session=True, **pipes | options)
        started.append(process)
        return process

    yield start
    for process in started:
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)
        process.communicate()


@pytest.fixture
def wait_until():
    def wait(condition):
        deadline = time.monotonic() + 120
        while not condition():
            assert time.monotonic() < deadline, "it never happened"
            time.sleep(0.01)

    return wait
