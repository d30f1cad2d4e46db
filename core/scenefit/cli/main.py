"""The command line. Each command imports what it needs, so that `--help` answers at once."""

import atexit
import contextlib
import gc
import json
import signal
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

from scenefit.cli import sets
from scenefit.errors import ScenefitError, SpecError

app = typer.Typer(
    help="Fit distributions to the statistics of photographs and depth scans.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)

HOW_TO_RESUME = "What was measured is kept. Run the same command again (without --overwrite) to resume."

ResultFolder = Annotated[Path, typer.Argument(metavar="DIR", help="A result folder.")]
ExperimentName = Annotated[str, typer.Argument(help="A JSON spec, or a bundled name from `scenefit list`.")]
Jobs = Annotated[int | None, typer.Option("--jobs", "-j", metavar="N", help="Worker processes. [default: one a core]")]
DemoOut = Annotated[Path, typer.Option("--out", "-o", metavar="DIR", help="Gets a folder a study.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Start afresh, replacing the results in the folder.")]
Settings = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="PLACE=VALUE", help="Change the spec, as in analyses.0.feature.sigma=6. Repeatable."),
]


class Terminated(KeyboardInterrupt):
    """SIGTERM, which a batch system sends at its time limit. It stops a run as Ctrl-C does."""


def main() -> None:
    """Exit status: 0 when all went well, 1 when a scene or the run failed, 2 for a wrong call or spec."""
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    # The libraries' modules are very many objects and no garbage. Searching them as they load, and again at exit, would
    # take a third of a short run.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    try:
        app()
    except ScenefitError as error:
        typer.echo("\n".join([f"Error: {error}", *getattr(error, "__notes__", ())]), err=True)
        sys.exit(2 if isinstance(error, SpecError) else 1)


@contextlib.contextmanager
def _stopping_politely(advice: str) -> Iterator[None]:
    """Turn Ctrl-C and SIGTERM into a message, and the exit status that a shell would give."""

    def terminate(number: int, frame: object) -> None:
        raise Terminated

    before = signal.signal(signal.SIGTERM, terminate)
    try:
        yield
    except KeyboardInterrupt as stop:
        typer.echo(f"Stopped. {advice}", err=True)
        raise typer.Exit(128 + (signal.SIGTERM if isinstance(stop, Terminated) else signal.SIGINT)) from None
    finally:
        signal.signal(signal.SIGTERM, before)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        typer.echo(f"scenefit {version('scenefit')}")
        raise typer.Exit


@app.callback()
def options(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    # Typer takes the options of the whole command from this signature.
    pass


@app.command()
def run(
    experiment: ExperimentName,
    out: Annotated[Path, typer.Option("--out", "-o", metavar="DIR", help="The result folder.")],
    inputs: Annotated[
        list[str] | None, typer.Argument(help="Files, folders or globs. They replace the spec's.")
    ] = None,
    source: Annotated[str | None, typer.Option(metavar="NAME", help="Read the inputs with this source.")] = None,
    settings: Settings = None,
    jobs: Jobs = None,
    scheduler: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler.")] = None,
    overwrite: Overwrite = False,
    drop_missing: Annotated[
        bool, typer.Option("--drop-missing", help="Drop all stored scenes that are gone, however many.")
    ] = False,
) -> None:
    """Run an experiment. The same command again resumes it."""
    with _stopping_politely(HOW_TO_RESUME):
        from scenefit.cli import terminal
        from scenefit.running.inputs import sort_out
        from scenefit.spec.experiment import resolve, spec_file

        paths, _ = sort_out(inputs or None)
        resolved = resolve(experiment, paths, source, _overrides(settings))
        terminal.note_broken_plugins()
        went_well = terminal.run(
            resolved,
            out,
            jobs,
            overwrite,
            scheduler=scheduler,
            drop_missing=drop_missing,
            spec_file=spec_file(experiment),
        )
    raise typer.Exit(0 if went_well else 1)


@app.command()
def demo(
    out: DemoOut = Path("demo-results"),
    jobs: Jobs = None,
    overwrite: Overwrite = False,
) -> None:
    """Run the bundled studies on sample pictures, with no download."""
    went_well = True
    with _stopping_politely(HOW_TO_RESUME):
        from scenefit.cli import terminal
        from scenefit.interfaces import registry
        from scenefit.spec.experiment import resolve

        terminal.note_broken_plugins()
        if not (demos := registry.installed().demos):
            raise ScenefitError("no installed plugin offers a demo")
        for name, source in demos.items():
            typer.secho(f"\n{name}", bold=True)
            went_well &= terminal.run(resolve(name, source=source), out / name, jobs, overwrite)
    raise typer.Exit(0 if went_well else 1)


@app.command()
def validate(spec: ExperimentName, settings: Settings = None) -> None:
    """Check a spec, without reading any image."""
    from scenefit.spec.experiment import resolve

    names = ", ".join(analysis.name for analysis in resolve(spec, overrides=_overrides(settings)).analyses)
    typer.echo(f"{spec} is valid. Its analyses: {names}")


@app.command()
def show(
    experiment: ExperimentName,
    resolved: Annotated[bool, typer.Option("--resolved", help="Fill in every default.")] = False,
) -> None:
    """Print a spec, to copy and change."""
    from scenefit.spec.experiment import locate, resolve

    path, folder = locate(experiment)
    if resolved or folder:
        typer.echo(json.dumps(resolve(experiment).model_dump(mode="json"), indent=2))
    else:
        typer.echo(path.read_bytes().rstrip())


@app.command("list")
def list_() -> None:
    """List the bundled experiments, the components and the plugins."""
    from scenefit.cli import terminal

    terminal.list_installed()


@app.command()
def schema() -> None:
    """Print the spec's JSON Schema, for the installed plugins."""
    from scenefit.cli import terminal
    from scenefit.spec.schema import json_schema

    terminal.note_broken_plugins()
    typer.echo(json.dumps(json_schema(), indent=2))


@app.command()
def report(folder: ResultFolder) -> None:
    """Draw a result folder's report again, without the images."""
    with _stopping_politely("The report is as it was."):
        from scenefit.cli import terminal
        from scenefit.running.exporting import redraw
        from scenefit.storage.folder import REPORT

        problem = redraw(folder, terminal.warn)
    typer.echo(f"Report: {folder / REPORT}")
    if problem:
        raise ScenefitError(problem)


@app.command()
def inspect(
    folder: ResultFolder, scene: Annotated[str, typer.Argument(metavar="SCENE", help="Its name in scenes.csv.")]
) -> None:
    """Write a page about one scene: its picture, its numbers and its fits."""
    with _stopping_politely("No page was written."):
        from scenefit.cli import terminal
        from scenefit.running.exporting import write_scene_page

        typer.echo(f"Page: {write_scene_page(folder, scene, terminal.warn)}")


sets.add_commands(app)


def _overrides(settings: list[str] | None) -> dict[str, Any]:
    """A value is JSON, or else plain text."""
    overrides = {}
    for setting in settings or ():
        place, equals, text = (part.strip() for part in setting.partition("="))
        if not (place and equals):
            raise SpecError(f"--set takes PLACE=VALUE, as in analyses.0.feature.sigma=6, not {setting!r}")
        try:
            overrides[place] = json.loads(text)
        except ValueError:
            overrides[place] = text
    return overrides
