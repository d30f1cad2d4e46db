"""Runs the code in the README and the manual, and follows their links.

Each page gets a scratch folder with a few small scenes, and its blocks run there in order:

- `python` blocks share one namespace;
- `sh` blocks run command by command, but for set-up (`make`, `git`, `cd`, `pip`), which CI and the install tests cover;
- a block of any language with `title="NAME"` after it is saved under that name.
"""

import contextlib
import copy
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner

import scenefit
from scenefit import registry
from scenefit.cli import app
from scenefit.running import runner
from scenefit.running.workers import InProcess

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(?P<language>\w*)(?: title=\"(?P<title>[^\"]+)\")?\n(?P<code>.*?)^```$", re.S | re.M)
COMMAND = re.compile(r"^[^\n]*<<-? ?['\"]?(\w+)['\"]?[^\n]*\n.*?^\1$|^[^#\s](?:[^\n]*\\\n)*[^\n]*", re.S | re.M)
SET_UP = re.compile(r"(make|git|cd|source|\.|\S*pip|\S*python3? -m (pip|venv))\s")


@pytest.fixture(scope="module")
def scenes(tmp_path_factory):
    """Four photographs in each of `photos/a` and `photos/b`, and four Middlebury folders in `scans`."""
    folder = tmp_path_factory.mktemp("scenes")
    leaves = {"type": "dead_leaves", "count": 12, "width": 192, "height": 160, "noise": 0.02, "coupling": 0.3}
    for index, scene in enumerate(scenefit.read(leaves)):
        grey = np.clip(scene.luminance, 0, 1)[..., None]
        picture = Image.fromarray((255 * grey ** np.array([0.9, 1, 1.2])).astype(np.uint8))
        path = folder / (f"photos/{'ab'[index // 4]}/{index}.png" if index < 8 else f"scans/room-{index}/im0.png")
        path.parent.mkdir(parents=True, exist_ok=True)
        picture.save(path)
        if index >= 8:
            disparity = (0.2 * 1200 / scene.range)[::-1].astype("<f4")
            path.with_name("disp0GT.pfm").write_bytes(b"Pf\n192 160\n-1\n" + disparity.tobytes())
            path.with_name("calib.txt").write_text("cam0=[1200 0 96; 0 1200 80; 0 0 1]\ndoffs=0\nbaseline=200\n")
    return folder


@pytest.fixture
def scratch(scenes, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(scenes, tmp_path / "work"))
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.setattr(registry, "_installed", copy.deepcopy(registry.installed()))
    choose_workers = runner.choose_workers

    def in_process_by_default(experiment, scenes, jobs, client, **options):
        """Starting workers would take longer than these scenes do."""
        if jobs is None and client is None:
            return contextlib.nullcontext(InProcess(experiment))
        return choose_workers(experiment, scenes, jobs, client, **options)

    monkeypatch.setattr(runner, "choose_workers", in_process_by_default)
    return tmp_path


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_code_runs(page, scratch):
    text, namespace, shell = page.read_text("utf-8"), {"__name__": "__main__"}, Shell(scratch / "site")
    blocks = list(BLOCK.finditer(text))
    assert 2 * len(blocks) == len(re.findall(r"^\s*```", text, re.M)), "a fence is indented, unclosed or mistitled"
    for block in blocks:
        assert block["language"] not in ("bash", "shell", "py"), "write sh or python, so that the block is run"
        if block["title"]:
            Path(block["title"]).parent.mkdir(parents=True, exist_ok=True)
            Path(block["title"]).write_text(block["code"], "utf-8")
        elif block["language"] == "python":
            at_its_line = "\n" * text.count("\n", 0, block.start("code")) + block["code"]
            exec(compile(at_its_line, page, "exec"), namespace)
        elif block["language"] == "sh":
            for command in COMMAND.finditer(block["code"]):
                shell.run(command[0])


class Shell:
    def __init__(self, site):
        self.site = site
        """Where a page's own plugin is installed."""

    def run(self, command):
        if (plugin := re.match(r"pip install (?:-e )?(\./\S+)", command)) and Path(plugin[1]).is_dir():
            options = f"--quiet --no-deps --no-index --no-build-isolation --target {shlex.quote(str(self.site))}"
            self._spawn(f"python -m pip install {options} {plugin[1]}")
        elif SET_UP.match(command):
            return
        elif re.fullmatch(r"scenefit [^|<>&;$*]*", command) and not self.site.exists():
            result = CliRunner().invoke(
                app, shlex.split(command.replace("\\\n", ""), comments=True)[1:], catch_exceptions=False
            )
            assert result.exit_code == 0, f"{command}\n{result.output}"
        else:
            self._spawn(command.removeprefix(".venv/bin/"))

    def _spawn(self, command):
        environment = os.environ | {"PYTHONPATH": str(self.site)}
        done = subprocess.run(
            ["bash", "-eo", "pipefail", "-c", command], env=environment, capture_output=True, text=True
        )
        assert done.returncode == 0, f"{command}\n{done.stdout}{done.stderr}"


@pytest.mark.parametrize("page", [*PAGES, *ROOT.glob("examples/*.md")], ids=lambda page: str(page.relative_to(ROOT)))
def test_the_links_lead_somewhere(page):
    broken = []
    for link in re.findall(r"\]\((?!\w+:)([^)\s]+)", re.sub(r"`[^`\n]*`", "", prose(page))):
        path, _, anchor = unquote(link).partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and target.suffix == ".md" and anchor not in anchors(target)):
            broken.append(link)
    assert not broken


def prose(page):
    return BLOCK.sub("", page.read_text("utf-8"))


def anchors(page):
    """As GitHub makes them from headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}
