"""Takes a spec to its results: list, measure, combine, export, draw."""

import contextlib
import functools
import itertools
import time
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Sized
from dataclasses import dataclass
from numbers import Integral
from pathlib import Path
from typing import Any

from scenefit import white_level
from scenefit.errors import SceneError, SpecError, cause_of_failure
from scenefit.interfaces import registry
from scenefit.interfaces.analysis import Analysis
from scenefit.interfaces.source import Entry, Listing
from scenefit.results import Results
from scenefit.running import exporting, fingerprint, tasks
from scenefit.running.combining import combine
from scenefit.running.inputs import Inputs, Passed, PathLike, detached, list_entries, printable, sort_out
from scenefit.running.pictures import drop_other_pictures, store_pictures
from scenefit.running.resuming import Resumption
from scenefit.running.workers import Batches, InProcess, Workers
from scenefit.scene import Scene
from scenefit.spec.experiment import Experiment, ExperimentLike, SourceLike, named_paths, resolve, spec_file
from scenefit.storage.assembly import Tables
from scenefit.storage.featured import ALL_UP_TO, featured_scenes
from scenefit.storage.folder import SPEC, Folder, Notify, claim, is_intact_export
from scenefit.storage.store import Stamp, Store
from scenefit.text import first_few

MAX_JOBS = 1024
UNCOMPRESSED_UP_TO = 1000
"""Results in memory are compressed only where there are more scenes than this, or may be."""
PREVIEWED_IN_STREAM = 24
"""A stream's scenes are gone by the time that the examples are chosen. Only this many of the first get previews."""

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
    drop_missing: bool = False,
    progress: Progress | None = None,
) -> Results:
    """Run an experiment.

    Parameters
    ----------
    experiment : str, path, dict or Experiment
        A bundled name, a spec's file, or the spec itself.
    inputs : path, picture or iterable of either, optional
        Paths replace the source's own. A picture is a `Scene`, a Pillow image or anything with ``__array__``, and the
        source's settings apply to it. An array of N × rows × columns × channels is N pictures. A generator is measured
        as it yields, and may reuse its buffer.
    out : path, optional
        The folder for the store, tables and report. A run into the same folder resumes. By default, all stays in
        memory.
    source : str, dict or Source, optional
        Replaces the spec's source.
    jobs : int, optional
        The number of worker processes. With 1, the work is done in this process. By default it is one a core for
        files, and 1 for pictures from Python.
    client : distributed.Client or str, optional
        A Dask client, or a scheduler's address, to run on instead.
    overrides : mapping, optional
        Values by their place in the spec, such as ``{"analyses.0.feature.sigma": 6}``.
    overwrite : bool
        Start afresh, and replace whatever results are in `out`.
    drop_missing : bool
        Drop from `out` all scenes that are not among the inputs or cannot be reached, however many they are.
    progress : callable, optional
        Called with the stage, the number of scenes done and their total. That is 0 while it is not known.

    Returns
    -------
    Results

    Raises
    ------
    SpecError
        If the call or the spec is wrong, or `out` holds results that the run would lose.
    SceneError
        If every scene failed. If only some did, there is a warning.

    Examples
    --------
    >>> import numpy as np
    >>> import scenefit
    >>> frames = np.random.default_rng(0).random((2, 64, 64, 3))
    >>> scenefit.run("contrast", frames).scenes.scene.tolist()
    ['scene-0000', 'scene-0001']
    """
    paths, scenes = sort_out(inputs)
    resolved = resolve(experiment, paths, source, overrides, from_python=bool(scenes))
    job = Run(resolved, scenes, out, progress, spec_file=spec_file(experiment))
    with choose_workers(resolved, job.scenes, jobs, client) as workers:
        finished = job.execute(workers, overwrite=overwrite, drop_missing=drop_missing)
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
    experiment: Experiment, scenes: Iterable[tasks.Item], jobs: int | None, client: Any, *, isolate: bool = False
) -> Iterator[Workers]:
    """Use Dask if there is a client, this process for one job or one scene, and otherwise a process for each job.

    By default files get a job a core. Scenes from Python get one job, since sending their pixels to a worker takes
    about as long as measuring them. With `isolate`, even one job has a process of its own, which a scene may crash.
    Code that was patched in this process can only run here.
    """
    if jobs is not None and not (isinstance(jobs, Integral) and 1 <= jobs <= MAX_JOBS):
        raise SpecError(
            f"jobs must be a whole number from 1 to {MAX_JOBS}, not {jobs!r}; leave it out to use all cores"
        )
    count = len(scenes) if isinstance(scenes, Sized) else None
    if jobs is None and not (isinstance(scenes, list) and isinstance(scenes[0], Entry)):
        jobs = 1
    if client is not None:
        from scenefit.running.cluster import Cluster, connect

        with connect(client) if isinstance(client, str) else contextlib.nullcontext(client) as connected:
            yield Cluster(experiment, connected)
    elif count == 1 or (jobs == 1 and not isolate) or fingerprint.is_patched(experiment):
        yield InProcess(experiment)
    else:
        from scenefit.running.processes import Processes

        yield Processes(experiment, jobs, count)


def list_failures(failures: Mapping[str, str], limit: int = 5) -> list[str]:
    """A line for each cause, with the scenes that it befell."""
    by_cause: dict[str, list[str]] = {}
    for name, message in failures.items():
        by_cause.setdefault(cause_of_failure(name, message), []).append(name)
    causes = list(by_cause.items())
    lines = [f"{first_few(names, 3)}: {cause}" for cause, names in causes[:limit]]
    if others := sum(len(names) for _, names in causes[limit:]):
        lines.append(f"and {others} more; see the scenes table")
    return lines


@dataclass(frozen=True)
class Finished:
    """What there is to tell the user about a run."""

    results: Results
    total: int
    reused: int = 0
    """How many scenes an earlier run had measured."""
    findings: Sequence[str] = ()
    report_error: str = ""
    doubt: str = ""
    """A sentence on scenes whose full scale is in doubt."""


class Run:
    """One experiment on one set of scenes. Making it lists them.

    Parameters
    ----------
    experiment : Experiment
    passed : list or iterator of Scene
        Scenes from Python. If it is an empty list, the source lists the scenes.
    out : path or None
        The result folder.
    progress : callable, optional
    spec_file : Path, optional
        Where the experiment was read from. That is an input too.

    Attributes
    ----------
    scenes : list or iterator
        All that are to be measured: a list in name order, or a stream.
    """

    def __init__(
        self,
        experiment: Experiment,
        passed: Passed,
        out: PathLike | None,
        progress: Progress | None = None,
        spec_file: Path | None = None,
    ) -> None:
        self.experiment, self._spec_file = experiment, spec_file
        self._out = None if out is None else Path(out).expanduser().absolute()
        self._progress = progress or (lambda stage, done, total: None)
        self._from_python = bool(passed)
        self._progress("Listing", 0, 0)
        self.scenes: list[Entry] | Passed
        if passed:
            self.scenes, self._listing = passed, Listing([])
        elif experiment.source:
            self._listing = list_entries(experiment.source, self._out)
            self.scenes = self._listing.entries
        else:
            raise SpecError('there is nothing to measure; give the spec a "source", or pass scenes')
        # By name, the scenes that can be loaded again. A stream has none.
        self._items = {item.name: item for item in self.scenes} if isinstance(self.scenes, list) else {}
        self._done = 0

    def execute(
        self, workers: Workers, *, overwrite: bool = False, drop_missing: bool = False, notify: Notify = warnings.warn
    ) -> Finished:
        """Do the run. `notify` hears of files that are set aside, and of scenes that are dropped."""
        if self._out is None:
            return Finished(self._in_memory(workers, notify), self._done)
        inputs, spare = self._files_to_protect(self._out)
        with claim(self._out, overwrite=overwrite, notify=notify, inputs=inputs, spare=spare) as folder:
            reused = self._measure_into(folder, workers, drop_missing)
            if folder.is_complete():
                results, problem = Results(folder.store, folder.path, self.experiment), ""
            else:
                results = self._combine(folder, workers)
                problem = self._export(folder, workers, results)
            findings, doubt = folder.store.get("findings", ()), folder.store.get("doubt", "")
            return Finished(results, self._done, reused, findings, problem, doubt)

    def _in_memory(self, workers: Workers, notify: Notify) -> Results:
        """Nothing is drawn, so previews wait until they are asked for."""
        is_small = 0 < len(self._items) <= UNCOMPRESSED_UP_TO
        store = Store(None, create=True, compress=not is_small)
        with contextlib.closing(self._measure(workers, self.scenes)) as batches:
            for outcomes in batches:
                store.put((outcome, Stamp()) for outcome in outcomes)
        examples = combine(store, self.experiment, None)
        store.set(spec=self.experiment.model_dump(mode="json"), examples=examples, finished=time.time_ns())
        store.set(**self._provenance())
        previews = self._wanted_previews(examples)
        wanted = (self._items[name] for name in self._items.keys() & set().union(*previews.values()))
        items = {item.name: detached(item) if isinstance(item, Scene) else item for item in wanted}
        later = functools.partial(store_pictures, store, InProcess(self.experiment), items, (), previews, notify)
        return Results(store, None, self.experiment, store_previews=later)

    def _measure_into(self, folder: Folder, workers: Workers, drop_missing: bool) -> int:
        """Bring the folder's scenes up to date, and return how many needed no measuring."""
        resumption = Resumption(folder, self.experiment, drop_missing)
        pending: Iterable[tasks.Item]
        if isinstance(self.scenes, list):
            pending = [item for item in self.scenes if not resumption.is_kept(item)]
            absent = resumption.absent_scenes(self._items)
            self._record(folder)
            resumption.apply(absent)
        else:
            stream = resumption.unkept_of_stream(self.scenes)
            # Any refusal of other inputs comes with the first scene, so take that before writing.
            pending = itertools.chain(list(itertools.islice(stream, 1)), stream)
            self._record(folder)
        self._done = resumption.kept
        with contextlib.closing(self._measure(workers, pending)) as batches:
            for outcomes in batches:
                for outcome in outcomes:
                    resumption.guard(outcome, self._items.get(outcome.name))
                folder.store.put((outcome, resumption.stamps[outcome.name]) for outcome in outcomes)
        if not isinstance(self.scenes, list):
            resumption.apply(resumption.absent_scenes({}))
        self._done = len(resumption.stamps)
        return resumption.kept

    def _record(self, folder: Folder) -> None:
        """Store the spec, and what else the report says of the run. If any of it is new, the exports are outdated."""
        folder.upgrade()
        record = {"spec": folder.ways.marked_spec(self.experiment), **self._provenance()}
        if any(folder.store.get(key) != value for key, value in record.items()):
            folder.store.set(**record, finished=None)
        exporting.write_spec(folder)

    def _provenance(self) -> dict[str, Any]:
        return {
            "versions": registry.installed().versions,
            "skipped": self._listing.skipped,
            "passed_over": dict(sorted((printable(each.name), each.reason) for each in self._listing.passed_over)),
            "from_python": self._from_python,
        }

    def _measure(self, workers: Workers, pending: Iterable[tasks.Item]) -> Batches:
        """Measure scenes, making those pictures at once that would be costly or impossible to make later."""
        all_are_featured = self._out is not None and len(self._items) <= ALL_UP_TO
        thumbnail = self.experiment.pictures and (all_are_featured or self._from_python)
        passes: list[tuple[Iterable[tasks.Item], list[str]]] = [(pending, [])]
        if isinstance(pending, Iterator) and self.experiment.pictures:
            previewing = [each.name for each in self.experiment.analyses if type(each).preview is not Analysis.preview]
            passes.insert(0, (itertools.islice(pending, PREVIEWED_IN_STREAM), previewing))
        self._progress("Measuring", self._done, len(self._items))
        for items, previews in passes:
            task = functools.partial(tasks.measure, thumbnail=thumbnail, previews=previews)
            on_death = functools.partial(tasks.failure, self.experiment)
            with contextlib.closing(workers.map(task, items, on_death)) as batches:
                for outcomes in batches:
                    yield outcomes
                    self._done += len(outcomes)
                    self._progress("Measuring", self._done, len(self._items))

    def _combine(self, folder: Folder, workers: Workers) -> Results:
        self._progress("Combining", self._done, self._done)
        store = folder.store
        store.set(finished=None, exported=None, findings=[])
        folder.withdraw(folder.exports.keys() - {SPEC})
        with folder.staging() as staging:
            examples = combine(store, self.experiment, staging)
        store.set(examples=examples, finished=time.time_ns())
        results = Results(store, folder.path, self.experiment)
        thumbnails = featured_scenes(results) if self.experiment.pictures else []
        previews = self._wanted_previews(examples)
        drop_other_pictures(store, thumbnails, previews)
        store_pictures(store, workers, self._items, thumbnails, previews, folder.notify)
        return results

    def _export(self, folder: Folder, workers: Workers, results: Results) -> str:
        """Write the tables and the report, and say what is missing from the report, if anything."""
        self._progress("Writing tables", self._done, self._done)
        are_long = max(Tables(folder.store).lengths.values()) > exporting.LONG_TABLE
        if not are_long:
            with folder.staging() as staging:
                exporting.write_tables(folder.path, staging)
        with folder.staging() as staging, contextlib.ExitStack() as stack:
            if are_long:  # They take about as long as the report, and the workers have nothing else to do.
                stack.enter_context(workers.meanwhile(exporting.write_tables, folder.path, staging))
            self._progress("Drawing", self._done, self._done)
            findings, problem = exporting.draw(results, staging)
        exported = None if problem else folder.store.get("finished")
        doubt = white_level.remark(results.scenes["suspected_white_level"])
        folder.store.set(findings=findings, doubt=doubt, exported=exported, overwriting=False, to_scrub=False)
        return problem

    def _wanted_previews(self, examples: Mapping[str, list[str]]) -> dict[str, list[str]]:
        names = (analysis.name for analysis in self.experiment.analyses)
        return {name: examples.get(name, []) if self.experiment.pictures else [] for name in names}

    def _files_to_protect(self, out: Path) -> tuple[set[Path], list[str]]:
        """The files that the run reads, and the exports that it leaves to the user."""
        inputs = set(named_paths(self.experiment))
        inputs.update(file for item in self._items.values() for file in tasks.files_of(item))
        spec, saved = self._spec_file, out / SPEC
        if spec is None or not (saved.exists() and saved.samefile(spec)):
            return inputs | {spec} if spec else inputs, []
        # The folder's own spec is being run. If it is as scenefit wrote it, nothing of the user's is at stake.
        if is_intact_export(saved):
            return inputs, []
        # If it says all that the run does, it can stay as the record.
        with contextlib.suppress(SpecError):
            if resolve(spec, from_python=self._from_python) == self.experiment:
                return inputs, [SPEC]
        return inputs | {spec}, []
