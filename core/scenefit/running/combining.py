"""The step after measuring: each analysis streams its measurements, and what it makes of them is stored."""

import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from scenefit.interfaces.analysis import Analysis, Combined, Measured, Measurement
from scenefit.running import tasks
from scenefit.running.summarising import Gathered
from scenefit.running.workers import Workers, one_thread
from scenefit.spec.experiment import Experiment
from scenefit.storage.folder import USUAL_EXPORTS, is_export_name
from scenefit.storage.packing import unpack
from scenefit.storage.store import COLLECTION, Part, Store

MAX_EXAMPLES = 100


@dataclass(frozen=True)
class Stream:
    """One analysis's measurements in scene-name order. Each pass reads them from the store again."""

    store: Store
    analysis: str
    clusters: list[int]

    def __len__(self) -> int:
        return self.store.count(ok=True)

    def __iter__(self) -> Iterator[Measured]:
        for (scene, _, cells), cluster in zip(self.store.scenes(ok=True), self.clusters, strict=True):
            measurement = Measurement(columns=cells["analyses"][self.analysis])
            for part in self.store.parts(scene=scene, analysis=self.analysis):
                if part.kind == "rows":
                    measurement.tables[part.name] = unpack(part.data)
                elif part.kind == "arrays":
                    measurement.arrays = unpack(part.data)
            core = cells["core"]
            group = core.pop("group")
            del core["message"]
            yield Measured(scene, group, cells["user"] | core, measurement, cluster)


def combine(store: Store, experiment: Experiment, files: Path | None) -> dict[str, list[str]]:
    """Combine every analysis, and return each one's example scenes. Their further exports go to `files`, if given."""
    parts: list[Part] = []
    examples: dict[str, list[str]] = {}
    gathered = Gathered.of(store, experiment.analyses)
    for analysis in experiment.analyses if store.count(ok=True) else ():
        try:
            with one_thread():
                combined = analysis.combine(Stream(store, analysis.name, gathered.cluster_numbers(analysis)))
            parts += _added_parts(store, analysis, combined)
            tables = combined.tables | gathered.shared_tables(analysis, combined)
            parts += (Part.of_table(COLLECTION, analysis.name, "rows", name, table) for name, table in tables.items())
            if files:
                _write_files(combined, files)
        except Exception as error:
            error.add_note(f"This arose while the analysis {analysis.name!r} combined its measurements.")
            raise
        examples[analysis.name] = list(dict.fromkeys(map(str, combined.examples)))[:MAX_EXAMPLES]
    store.put_combined(parts)
    return examples


def store_previews(
    store: Store, workers: Workers, items: Mapping[str, tasks.Item], examples: dict[str, list[str]]
) -> None:
    """Load the example scenes again, for their small pictures."""
    wanted: dict[str, list[str]] = {}
    for analysis, scenes in examples.items():
        for scene in scenes:
            wanted.setdefault(scene, []).append(analysis)
    requests = [(items[scene], analyses) for scene, analyses in wanted.items()]
    for batch in workers.map(tasks.preview, requests, on_death=lambda request, cause: cause):
        for result in batch:
            if isinstance(result, str):
                warnings.warn(f"an example scene has no preview: {result}", stacklevel=1)
            else:
                store.add(result)


def _added_parts(store: Store, analysis: Analysis, combined: Combined) -> Iterator[Part]:
    for name, table in combined.columns.items():
        part = Part.of_table(COLLECTION, analysis.name, "added", name, table)
        rows = store.count(ok=True) if name == "scenes" else store.length(name, analysis.name)
        if table and part.length != rows:
            raise ValueError(f"the columns added to {name!r} have {part.length} cells, but it has {rows} rows")
        yield part
    if combined.arrays:
        yield Part.of_arrays(COLLECTION, analysis.name, "arrays", combined.arrays)


def _write_files(combined: Combined, folder: Path) -> None:
    for name, content in combined.files:
        if not is_export_name(name) or name in USUAL_EXPORTS or (folder / name).exists():
            raise ValueError(f"the file name {name!r} is taken, or leads out of the result folder")
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
