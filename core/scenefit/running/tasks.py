"""What a worker does with one scene."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from scenefit.errors import describe
from scenefit.interfaces.analysis import Analysis, Measurement
from scenefit.interfaces.source import Entry
from scenefit.privacy import without_folders
from scenefit.running.inputs import fresh, printable
from scenefit.scene import Scene
from scenefit.spec.experiment import Experiment, setting_paths
from scenefit.stats.clusters import require_label
from scenefit.storage.packing import pack_cells
from scenefit.storage.store import Outcome, Part
from scenefit.tables import Cell, Labels
from scenefit.thumbnails import jpeg_thumbnail

FEW_INPUTS = 20

# Until a large block has been freed, glibc hands memory back to the system after each small picture, and the next one
# spends a tenth of its time on page faults to get it again. See M_MMAP_THRESHOLD in mallopt(3). No page is touched.
np.empty(2**24, np.uint8)

Item = Entry | Scene
"""A scene that a source listed, or one that was passed from Python."""


class PictureRequest(NamedTuple):
    """Which pictures of a scene are wanted."""

    item: Item
    thumbnail: bool
    previews: Sequence[str]
    """The names of the analyses."""


def files_of(item: Item | None) -> list[Path]:
    """The files that a scene is read from. One that was passed from Python has none."""
    return list(map(Path, item.files)) if isinstance(item, Entry) else []


def measure(experiment: Experiment, item: Item, thumbnail: bool = False, previews: Sequence[str] = ()) -> Outcome:
    """Run every analysis on a scene, and make any pictures too. Whatever goes wrong becomes that scene's message."""
    doing = ""
    try:
        scene = _load(experiment, item)
        user = {**item.columns, **scene.columns}
        parts: list[Part] = []
        columns = {}
        for analysis in experiment.analyses:
            doing = f" [analysis {analysis.name}]"
            require_label(analysis.cluster, user)
            measurement = analysis.measure(scene)
            if not isinstance(measurement, Measurement):
                raise TypeError(f"measure gave {type(measurement).__name__}; return Measurement(columns={{...}})")
            columns[analysis.name] = measurement.columns
            for name, table in measurement.tables.items():
                parts.append(Part.of_table(item.name, analysis.name, "rows", name, table))
            if measurement.arrays:
                parts.append(Part.of_arrays(item.name, analysis.name, "arrays", measurement.arrays))
        cells = _cells(_core_cells(item, scene), user, columns)
    except (Exception, SystemExit) as error:
        return failure(experiment, item, describe(error) + doing)
    # A picture that cannot be made is no reason to lose the measurement.
    made = pictures(experiment, PictureRequest(item, thumbnail, previews), scene)
    return Outcome(item.name, True, cells, parts if isinstance(made, str) else parts + made)


def failure(experiment: Experiment, item: Item, message: str) -> Outcome:
    """The outcome of a scene that could not be measured."""
    # Where the inputs are many, they are the scenes' own files.
    inputs = getattr(experiment.source, "paths", ())[:FEW_INPUTS]
    message = message.removeprefix(f"scene {item.name!r}: ")  # Its row has its name.
    message = printable(without_folders(message, [*files_of(item), *setting_paths(experiment), *inputs]))
    return Outcome(item.name, False, _cells({"group": item.group, "message": message}, item.columns, {}), [])


def pictures(experiment: Experiment, request: PictureRequest, loaded: Scene | None = None) -> list[Part] | str:
    """A scene's thumbnail and previews, or what went wrong."""
    try:
        scene = loaded or _load(experiment, request.item)
        parts = [_preview(analysis, scene) for analysis in experiment.analyses if analysis.name in request.previews]
        if request.thumbnail:
            parts.append(Part.of_thumbnail(scene.name, jpeg_thumbnail(scene)))
        return parts
    except (Exception, SystemExit) as error:
        return describe(error)


def _preview(analysis: Analysis, scene: Scene) -> Part:
    return Part.of_arrays(scene.name, analysis.name, "preview", analysis.preview(scene))


def _load(experiment: Experiment, item: Item) -> Scene:
    source = experiment.source
    if isinstance(item, Scene):
        scene = source.adopt(fresh(item)) if source else fresh(item)
    else:
        assert source is not None
        scene = source.load(item)
    scene.name = item.name  # Seeds derive from it.
    return scene.freeze()


def _core_cells(item: Item, scene: Scene) -> Labels:
    return {
        "group": item.group or scene.group,
        "message": "",
        "width": scene.shape[1],
        "height": scene.shape[0],
        "degrees_per_pixel": scene.degrees_per_pixel or math.nan,
        "saturated_fraction": scene.saturated_fraction,
        "format": scene.file_format,
        "suspected_white_level": scene.suspected_white_level,
    }


def _cells(core: Labels, user: Labels, analyses: Mapping[str, Any]) -> bytes:
    # Users' cells may be anything, such as dates. Those stand as text.
    user = {
        str(name): cell if isinstance(cell, Cell | np.number | np.bool_) else str(cell) for name, cell in user.items()
    }
    return pack_cells({"core": core, "user": user, "analyses": analyses})
