"""What the command line shows: progress, the closing summary, and what is installed."""

import contextlib
import importlib
import time
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import typer
from rich import progress
from rich.console import Console
from rich.table import Table

from scenefit.errors import SpecError
from scenefit.interfaces import registry
from scenefit.text import count_of

if TYPE_CHECKING:
    from scenefit.running.runner import Finished, Progress
    from scenefit.spec.experiment import Experiment

MAX_FINDINGS = 4
LOG_SECONDS = 30


@contextlib.contextmanager
def stopping_politely() -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        advice = "Run the same command again (without --overwrite) to resume."
        typer.echo(f"Stopped. What was measured is kept. {advice}", err=True)
        raise typer.Exit(130) from None


def warn(message: object) -> None:
    typer.echo(f"Warning: {message}", err=True)


def note_broken_plugins() -> None:
    for failure in registry.installed().failures:
        warn(failure)


def run(experiment: "Experiment", out: Path, jobs: int | None, scheduler: str | None, overwrite: bool) -> bool:
    """Run with a progress bar and a closing summary. Returns whether all went well."""
    from scenefit.running.runner import Run, choose_workers
    from scenefit.running.workers import Pool

    began = time.perf_counter()
    with _progress_bar() as update, choose_workers(experiment, [], jobs, scheduler, isolate=True) as workers:
        if isinstance(workers, Pool):
            workers.while_waiting = _import_drawing
        finished = Run(experiment, [], out, update).execute(workers, overwrite, warn)
    for line in _summary(finished, out, time.perf_counter() - began):
        typer.echo(line)
    return not (finished.results.failures or finished.report_error)


def list_installed() -> None:
    from scenefit.spec.experiment import resolve

    installed = registry.installed()
    sections: dict[str, dict[str, str]] = {"experiment": {}}
    for name in installed.experiments:
        try:
            sections["experiment"][name] = resolve(name, source=False).description.partition("\n")[0]
        except SpecError:
            sections["experiment"][name] = f"Not valid; see `scenefit validate {name}`."
    for (kind, name), component in installed.components.items():
        sections.setdefault(kind, {})[name] = registry.summary(component)
    console = Console(markup=False, highlight=False, emoji=False)
    width = max(len(name) for _, name in installed.owners) if installed.owners else 0
    for kind, described in sections.items():
        table = Table(box=None, show_header=False, padding=(0, 0, 0, 2))
        table.add_column(style="cyan", no_wrap=True, min_width=width)
        for name, description in described.items():
            owner = installed.owners[kind, name]
            name += ":NAME" if kind != "experiment" and installed.components[kind, name].family() else ""
            table.add_row(name, description if owner == registry.PROJECT else f"{description} [{owner}]")
        console.print("Analyses" if kind == "analysis" else f"{kind.capitalize()}s", style="bold")
        console.print(table, "")
    typer.echo("Plugins: " + ", ".join(f"{package} {version}" for package, version in installed.versions.items()))
    note_broken_plugins()


def _import_drawing() -> None:
    """These take a second, which passes anyway while the workers start."""
    for module in ("pandas", "scenefit.report.pictures"):
        importlib.import_module(module)


@contextlib.contextmanager
def _progress_bar() -> Iterator["Progress"]:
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


def _summary(finished: "Finished", out: Path, seconds: float) -> Iterator[str]:
    from scenefit.running.inputs import count_skipped
    from scenefit.running.runner import list_failures
    from scenefit.storage.folder import REPORT

    failures, skipped = finished.results.failures, finished.results.skipped
    counts = f"{finished.total - finished.reused - len(failures)} measured"
    counts += f", {finished.reused} kept from an earlier run" if finished.reused else ""
    yield f"{count_of(finished.total, 'scene')} in {seconds:.1f} s: {counts}, {len(failures)} failed."
    yield from (f"  {line}" for line in list_failures(failures))
    if skipped:
        yield f"Passed over: {count_skipped(skipped)}."
    yield from (f"- {finding}" for finding in finished.findings[:MAX_FINDINGS])
    yield f"Tables: {out}"
    yield f"Error: {finished.report_error}" if finished.report_error else f"Report: {out / REPORT}"
