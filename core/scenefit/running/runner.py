"""Takes a spec to its results: list, measure, combine, export, draw."""

import contextlib
import functools
import json
import time
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral
from pathlib import Path
from typing import Any

from scenefit.errors import SceneError, SpecError, describe
from scenefit.interfaces import registry
from scenefit.results import Results
from scenefit.running import resuming, tasks
from scenefit.running.combining import combine, store_previews
from scenefit.running.inputs import Inputs, PathLike, detached, list_entries, sort_out
from scenefit.running.workers import InProcess, Processes, Workers
from scenefit.scene import Scene
from scenefit.spec.experiment import Experiment, ExperimentLike, SourceLike, resolve
from scenefit.spec.paths import relative_paths, respelled
from scenefit.storage.assembly import Tables
from scenefit.storage.export import write_csv
from scenefit.storage.featured import ALL_UP_TO, featured_scenes
from scenefit.storage.folder import SPEC, Folder, Notify, claim, is_disk_trouble
from scenefit.storage.store import Stamp, Store

MAX_JOBS = 1024

Progress = Callable[[str, int, int], None]
"""Hears of the stage that a run is in, and of how many scenes are done out of how many."""


def run(
    experiment: ExperimentLike,
    inputs: Inputs = None,
    out: PathLike | None = None,
    source: SourceLike | None = None,
    jobs: int | None = None,
    client: Any = None,
    *,
    overrides: Mapping[str, Any] | None = None,
    overwrite: bool = False,
    progress: Progress | None = None,
) -> Results:
    """Run an experiment. It warns of failed scenes, and raises `SceneError` if all failed.

    Args:
        experiment: A bundled name, a spec's path, a dict or an `Experiment`.
        inputs: Paths, which replace the source's own; or Scenes or arrays, which replace the source.
        out: The folder for the store, tables and report. A run into the same folder resumes. None keeps all in memory.
        source: Replaces the spec's source: a name, a dict or a `Source`.
        jobs: The number of worker processes; by default, one a core. With 1, the work is done in this process.
        client: A Dask client, or a scheduler's address, to run on instead.
        overrides: Values by their place in the spec, such as `{"analyses.0.feature.sigma": 6}`.
        overwrite: Start afresh, and replace whatever results are in `out`.
        progress: Called with the stage, the number of scenes done and their total.
    """
    paths, scenes = sort_out(inputs)
    if scenes and source is not None:
        raise SpecError("scenes in memory need no source; pass paths, or leave `source` out")
    if scenes and (places := [place for place in overrides or () if place.partition(".")[0] == "source"]):
        raise SpecError(
            f"scenes in memory have no source, so {places[0]} cannot be set; state such things on each scene, as in "
            "Scene(image, degrees_per_pixel=0.02)"
        )
    resolved = resolve(experiment, paths, False if scenes else source, overrides)
    with choose_workers(resolved, scenes, jobs, client) as workers:
        job = Run(resolved, scenes, out, progress)
        finished = job.execute(InProcess(resolved) if len(job.items) == 1 and client is None else workers, overwrite)
    if finished.report_error:
        warnings.warn(finished.report_error, stacklevel=2)
    if failures := finished.results.failures:
        listed = "".join(f"\n  {line}" for line in list_failures(failures))
        if len(failures) == finished.total:
            raise SceneError(f"no scene could be measured:{listed}")
        warnings.warn(f"{len(failures)} of {finished.total} scenes failed:{listed}", stacklevel=2)
    return finished.results


@contextlib.contextmanager
def choose_workers(
    experiment: Experiment, scenes: list[Scene], jobs: int | None, client: Any, *, isolate: bool = False
) -> Iterator[Workers]:
    """With `isolate`, even one job gets a process of its own, which can crash or be stopped at once."""
    if jobs is not None and not (isinstance(jobs, Integral) and 1 <= jobs <= MAX_JOBS):
        raise SpecError(
            f"jobs must be a whole number from 1 to {MAX_JOBS}, not {jobs!r}; leave it out to use all cores"
        )
    if client is not None:
        from scenefit.running.cluster import Cluster, connect

        with connect(client) if isinstance(client, str) else contextlib.nullcontext(client) as connected:
            yield Cluster(experiment, connected)
    elif jobs == 1 and not isolate:
        yield InProcess(experiment)
    elif jobs is None and scenes:  # Often these are done before a worker could have started.
        yield InProcess(experiment, helpers=Processes(experiment, jobs))
    else:
        yield Processes(experiment, jobs and int(jobs))


def list_failures(failures: Mapping[str, str], limit: int = 5) -> list[str]:
    lines = [message if repr(name) in message else f"{name}: {message}" for name, message in failures.items()]
    return lines if len(lines) <= limit else [*lines[:limit], f"and {len(lines) - limit} more; see the scenes table"]


@dataclass(frozen=True)
class Finished:
    results: Results
    total: int
    reused: int
    """How many scenes an earlier run had measured."""
    findings: Sequence[str] = ()
    report_error: str = ""


class Run:
    """One experiment on one list of scenes."""

    def __init__(
        self, experiment: Experiment, scenes: list[Scene], out: PathLike | None, progress: Progress | None = None
    ) -> None:
        self.experiment, self.progress = experiment, progress or (lambda stage, done, total: None)
        self.out = None if out is None else Path(out).expanduser().absolute()
        if not scenes and experiment.source is None:
            raise SpecError('there is nothing to measure; give the spec a "source", or pass scenes')
        self.progress("Listing", 0, 0)
        listed, skipped = list_entries(experiment.source, self.out) if experiment.source else (scenes, {})
        self.items: dict[str, tasks.Item] = {item.name: item for item in listed}
        self.skipped = dict(skipped)
        self.spec = experiment.model_dump(mode="json")

    def execute(self, workers: Workers, overwrite: bool = False, notify: Notify = warnings.warn) -> Finished:
        if self.out is None:
            return Finished(self._in_memory(workers), len(self.items), 0)
        stamps = resuming.stamps(self.experiment, self.items)
        with claim(self.out, overwrite=overwrite, notify=notify) as folder:
            kept = resuming.reconcile(folder, self.experiment, stamps)
            self._record(folder)
            self._measure(folder.store, workers, {name: stamp for name, stamp in stamps.items() if name not in kept})
            complete = folder.is_complete()
            if not complete:
                self._export(folder, workers)
            results = Results(folder.store, self.out, self.experiment)
            report_error = "" if complete else self._draw(folder, results)
            return Finished(results, len(self.items), len(kept), folder.store.get("findings", ()), report_error)

    def _in_memory(self, workers: Workers) -> Results:
        """Nothing is drawn, so previews wait until they are asked for."""
        store = Store(None, create=True)
        self._measure(store, workers, dict.fromkeys(self.items, Stamp("", "")))
        examples = combine(store, self.experiment, None)
        store.set(spec=self.spec, versions=registry.installed().versions, skipped=self.skipped, examples=examples)
        store.set(finished=time.time_ns())
        examples = examples if self.experiment.pictures else {}
        kept = {name: detached(self.items[name]) for name in set().union(*examples.values())}
        previews = functools.partial(store_previews, store, InProcess(self.experiment), kept, examples)
        return Results(store, None, self.experiment, previews)

    def _record(self, folder: Folder) -> None:
        paths = relative_paths(self.experiment, folder.path)
        if (folder.store.get("spec"), folder.store.get("paths")) != (self.spec, paths):
            folder.store.set(finished=None)
        folder.store.set(spec=self.spec, paths=paths, versions=registry.installed().versions, skipped=self.skipped)
        if folder.store.get("finished") is None or not folder.is_intact(SPEC):
            with folder.staging() as staging:
                text = json.dumps(respelled(self.experiment, paths.__getitem__), indent=2, ensure_ascii=False) + "\n"
                (staging / SPEC).write_text(text, "utf-8", "backslashreplace")

    def _measure(self, store: Store, workers: Workers, stamps: Mapping[str, Stamp]) -> None:
        done = len(self.items) - len(stamps)
        self.progress("Measuring", done, len(self.items))
        on_demand = self.out is None and self.experiment.source is not None
        with_thumbnail = self.experiment.pictures and len(self.items) <= ALL_UP_TO and not on_demand
        task = functools.partial(tasks.measure, with_thumbnail=with_thumbnail)
        batches = workers.map(task, [self.items[name] for name in stamps], tasks.failure)
        with contextlib.closing(batches):
            for outcomes in batches:
                store.put((outcome, stamps[outcome.name]) for outcome in outcomes)
                done += len(outcomes)
                self.progress("Measuring", done, len(self.items))

    def _export(self, folder: Folder, workers: Workers) -> None:
        self.progress("Combining", len(self.items), len(self.items))
        folder.store.set(finished=None, exported=None, findings=[])
        folder.withdraw(name for name in folder.exports if name != SPEC)
        with folder.staging() as staging:
            examples = combine(folder.store, self.experiment, staging)
            store_previews(folder.store, workers, self.items, examples if self.experiment.pictures else {})
            folder.store.set(examples=examples, finished=time.time_ns())
            featured = featured_scenes(Results(folder.store)) if self.experiment.pictures else []
            lacking = [self.items[name] for name in folder.store.keep_thumbnails(featured)]
            for batch in workers.map(tasks.thumbnail, lacking, lambda item, cause: []):
                folder.store.add(part for parts in batch for part in parts)
            self.progress("Writing tables", len(self.items), len(self.items))
            tables = Tables(folder.store)
            for name in tables.names:
                write_csv(staging / f"{name}.csv", tables.columns(name), tables.pieces(name))

    def _draw(self, folder: Folder, results: Results) -> str:
        self.progress("Drawing", len(self.items), len(self.items))
        try:
            problem = draw(folder, results)
        except Exception as error:
            if is_disk_trouble(error):
                raise
            return f"the tables are written, but the report could not be drawn: {describe(error)}"
        folder.store.set(exported=None if problem else folder.store.get("finished"))
        return problem


def draw(folder: Folder, results: Results) -> str:
    """Write the report, and say what is missing from it, if anything."""
    from scenefit.report import write_report

    with folder.staging() as staging:
        report = write_report(results, staging)
    folder.store.set(findings=[str(finding) for finding in report.findings])
    return "\n  ".join(["the report is incomplete:", *report.problems]) if report.problems else ""
