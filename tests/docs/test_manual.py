"""Runs the code in the README and the manual, and follows their links.

Each page gets a scratch folder with a few small scenes, and its blocks run there in order:

- `python` blocks share one namespace;
- `sh` blocks run command by command, but for set-up (`make`, `git`, `cd`, `pip`), which CI and the install tests cover;
- a block of any language with `title="NAME"` after it is saved under that name.

A command in a table or a `console` block needs more than these scenes, or repeats another page's. It is only parsed.
"""

import os
import re
import shlex
import subprocess
from pathlib import Path
from urllib.parse import unquote

import pytest
from typer.main import get_command
from typer.testing import CliRunner

from scenefit.cli.main import app

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
OTHER_PAGES = [ROOT / "CONTRIBUTING.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("examples/**/README.md"))]
BLOCK = re.compile(r"^```(?P<language>\w*)(?: title=\"(?P<title>[^\"]+)\")?\n(?P<code>.*?)^```$", re.S | re.M)
COMMAND = re.compile(r"^[^\n]*<<-? ?['\"]?(\w+)['\"]?[^\n]*\n.*?^\1$|^[^#\s](?:[^\n]*\\\n)*[^\n]*", re.S | re.M)
SHOWN = re.compile(r"(?:\| `|^\$ )scenefit ((?:run|compare|match) [^`\n…]+)", re.M)
SET_UP = re.compile(r"(make|git|cd|source|\.|\S*pip|\S*python3? -m (pip|venv))\s")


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


@pytest.mark.parametrize("command", [found for page in PAGES for found in SHOWN.findall(page.read_text("utf-8"))])
def test_the_commands_that_are_only_shown_are_understood(command):
    name, *arguments = shlex.split(command)
    given = get_command(app).commands[name].make_context(name, list(arguments)).params
    if name == "run":
        settings = [part for setting in given["settings"] or () for part in ("--set", setting)]
        assert CliRunner().invoke(app, ["validate", arguments[0], *settings]).exit_code == 0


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


@pytest.mark.parametrize("page", [*PAGES, *OTHER_PAGES], ids=lambda page: str(page.relative_to(ROOT)))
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
