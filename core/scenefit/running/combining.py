"""The step after measuring: each analysis streams its measurements, and what it makes of them is stored."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import cast

from scenefit.interfaces.analysis import Analysis, Combined, Measured, Measurement
from scenefit.running.summarising import Gathered
from scenefit.running.workers import one_thread
from scenefit.spec.experiment import Experiment
from scenefit.storage.folder import USUAL_EXPORTS, is_export_name
from scenefit.storage.packing import unpack
from scenefit.storage.store import COLLECTION, Part, Store
from scenefit.tables import Table

MAX_EXAMPLES = 100


class LazyTables(Mapping[str, Table]):
    """A scene's tables. Each is unpacked when it is first asked for, since many passes need none of them."""

    def __init__(self, packed: dict[str, bytes]) -> None:
        self._packed = packed
        self._unpacked: dict[str, Table] = {}

    def __getitem__(self, name: str) -> Table:
        if name not in self._unpacked:
            self._unpacked[name] = unpack(self._packed[name])
        return self._unpacked[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._packed)

    def __len__(self) -> int:
        return len(self._packed)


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
            parts = list(self.store.parts(scene=scene, analysis=self.analysis))
            tables = LazyTables({part.name: part.data for part in parts if part.kind == "rows"})
            arrays = next((unpack(part.data) for part in parts if part.kind == "arrays"), {})
            measurement = Measurement(cast(dict[str, Table], tables), cells["analyses"][self.analysis], arrays)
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
