"""What the command line shows: progress, the closing summary, and what is installed."""

import contextlib
import time
from collections.abc import Iterator
from pathlib import Path

import typer
from rich import progress
from rich.console import Console
from rich.table import Table

from scenefit.errors import SpecError
from scenefit.interfaces import registry
from scenefit.running import runner
from scenefit.running.inputs import count_skipped
from scenefit.spec.experiment import Experiment, resolve
from scenefit.storage.folder import REPORT
from scenefit.text import count_of, first_few

MOST_WORDS = 99
"""In the closing summary. Findings that do not fit are left to the report."""
MOST_CAUSES = 2
MOST_PASSED_OVER = 2
LOG_SECONDS = 30


def warn(message: object) -> None:
    """Print a warning, on standard error."""
    typer.echo(f"Warning: {message}", err=True)


def note_broken_plugins() -> None:
    """Warn of each plugin that did not load."""
    for failure in registry.installed().failures:
        warn(failure)


def run(
    experiment: Experiment,
    out: Path,
    jobs: int | None,
    overwrite: bool,
    *,
    scheduler: str | None = None,
    drop_missing: bool = False,
    spec_file: Path | None = None,
) -> bool:
    """Run with a progress bar and a closing summary. Returns whether all went well."""
    began = time.perf_counter()
    with _progress_bar() as update:
        job = runner.Run(experiment, [], out, update, spec_file)
        with runner.choose_workers(experiment, job.scenes, jobs, scheduler, isolate=True) as workers:
            finished = job.execute(workers, overwrite=overwrite, drop_missing=drop_missing, notify=warn)
    if finished.doubt:
        warn(finished.doubt)
    typer.echo("\n".join(_summary(finished, out, time.perf_counter() - began)))
    return not (finished.results.failures or finished.report_error)


def list_installed() -> None:
    """Print the bundled experiments, the components and the plugins."""
    sections = _descriptions()
    console = Console(markup=False, highlight=False, emoji=False)
    width = max((len(name) for described in sections.values() for name in described), default=0)
    for kind, described in sections.items():
        table = Table(box=None, show_header=False, padding=(0, 0, 0, 2))
        table.add_column(style="cyan", no_wrap=True, min_width=width)
        for name, description in described.items():
            table.add_row(name, description)
        console.print("Analyses" if kind == "analysis" else f"{kind.capitalize()}s", style="bold")
        console.print(table, "")
    versions = registry.installed().versions
    typer.echo("Plugins: " + ", ".join(f"{package} {version}" for package, version in versions.items()))
    note_broken_plugins()


def _descriptions() -> dict[str, dict[str, str]]:
    """By kind and name, a line on each thing that is installed."""
    installed = registry.installed()

    def credited(description: str, kind: str, name: str) -> str:
        owner = installed.owners[kind, name]
        return description if owner == registry.PROJECT else f"{description} [{owner}]"

    sections: dict[str, dict[str, str]] = {"experiment": {}}
    for name in installed.experiments:
        try:
            description = resolve(name, source=False).description.partition("\n")[0]
        except SpecError:
            description = f"Not valid; see `scenefit validate {name}`."
        sections["experiment"][name] = credited(description, "experiment", name)
    for (kind, name), component in installed.components.items():
        shown = f"{name}:NAME" if component.family() else name
        sections.setdefault(kind, {})[shown] = credited(registry.summary(component), kind, name)
    return sections


@contextlib.contextmanager
def _progress_bar() -> Iterator[runner.Progress]:
    """A bar in a terminal. A log file gets a line now and then."""
    console = Console(stderr=True)
    columns = (
        progress.SpinnerColumn(),
        progress.TextColumn("{task.description}"),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(),
    )
    logged = time.monotonic()

    def update(stage: str, done: int, total: int) -> None:
        nonlocal logged
        if bar.tasks[0].total is None and total:  # Scenes from an earlier run must not count towards the speed.
            bar.reset(task, total=total, completed=done)
        bar.update(task, description=stage, completed=done)
        if not console.is_terminal and time.monotonic() - logged > LOG_SECONDS:
            logged = time.monotonic()
            typer.echo(f"{stage}: {done}/{total}", err=True)

    with progress.Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("Starting", total=None)
        yield update


def _summary(finished: runner.Finished, out: Path, seconds: float) -> list[str]:
    """What became of the scenes, the report's leading findings, and where the results are."""
    failures, skipped = finished.results.failures, finished.results.skipped
    counts = f"{finished.total - finished.reused - len(failures)} measured"
    if finished.reused:
        counts += f", {finished.reused} kept from an earlier run"
    opening = [f"{count_of(finished.total, 'scene')} in {seconds:.1f} s: {counts}, {len(failures)} failed."]
    opening += [f"  {line}" for line in runner.list_failures(failures, MOST_CAUSES)]
    if skipped:
        names = first_few(list(finished.results.passed_over), MOST_PASSED_OVER)
        opening.append(f"Passed over: {names or count_skipped(skipped)}.")
    closing = [f"Tables: {out}"]
    closing.append(f"Error: {finished.report_error}" if finished.report_error else f"Report: {out / REPORT}")
    findings = [f"- {finding}" for finding in finished.findings]
    while len(findings) > 1 and len(" ".join(opening + findings + closing).split()) > MOST_WORDS:
        findings.pop()
    return opening + findings + closing
