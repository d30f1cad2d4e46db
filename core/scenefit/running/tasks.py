"""What a worker does with one scene."""

import json
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from scenefit.errors import describe
from scenefit.interfaces.source import Entry
from scenefit.running.inputs import fresh, printable
from scenefit.scene import Scene
from scenefit.spec.experiment import Experiment
from scenefit.storage.packing import plain
from scenefit.storage.store import Outcome, Part
from scenefit.tables import Cell, Labels
from scenefit.thumbnails import jpeg_thumbnail

Item = Entry | Scene


def measure(experiment: Experiment, item: Item, with_thumbnail: bool = False) -> Outcome:
    """Run every analysis on a scene. Whatever goes wrong becomes that scene's message."""
    doing = ""
    try:
        scene = _load(experiment, item)
        parts, columns = [], {}
        for analysis in experiment.analyses:
            doing = f" [analysis {analysis.name}]"
            measurement = analysis.measure(scene)
            columns[analysis.name] = measurement.columns
            for name, table in measurement.tables.items():
                parts.append(Part.of_table(item.name, analysis.name, "rows", name, table))
            if measurement.arrays:
                parts.append(Part.of_arrays(item.name, analysis.name, "arrays", measurement.arrays))
        if with_thumbnail:
            parts.append(_thumbnail(scene))
        core: Labels = {
            "group": item.group or scene.group,
            "message": "",
            "width": scene.shape[1],
            "height": scene.shape[0],
            "degrees_per_pixel": scene.degrees_per_pixel or math.nan,
            "saturated_fraction": scene.saturated_fraction,
        }
        return Outcome(item.name, True, _cells(core, {**item.columns, **scene.columns}, columns), parts)
    except (Exception, SystemExit) as error:
        return failure(item, describe(error) + doing)


def failure(item: Item, message: str) -> Outcome:
    return Outcome(item.name, False, _cells({"group": item.group, "message": printable(message)}, item.columns, {}), [])


def preview(experiment: Experiment, request: tuple[Item, Sequence[str]]) -> list[Part] | str:
    """The named analyses' previews of a scene, or what went wrong."""
    item, names = request
    try:
        scene = _load(experiment, item)
        chosen = [analysis for analysis in experiment.analyses if analysis.name in names]
        return [Part.of_arrays(item.name, analysis.name, "preview", analysis.preview(scene)) for analysis in chosen]
    except (Exception, SystemExit) as error:
        return describe(error)


def thumbnail(experiment: Experiment, item: Item) -> list[Part]:
    try:
        return [_thumbnail(_load(experiment, item))]
    except (Exception, SystemExit):
        return []


def _thumbnail(scene: Scene) -> Part:
    return Part(scene.name, "", "thumbnail", "", 0, "[]", jpeg_thumbnail(scene))


def _load(experiment: Experiment, item: Item) -> Scene:
    if isinstance(item, Scene):
        return fresh(item).freeze()
    assert experiment.source is not None
    scene = experiment.source.load(item)
    scene.name = item.name  # Seeds derive from it.
    return scene.freeze()


def _cells(core: Labels, user: Labels, analyses: dict[str, Any]) -> str:
    # Users' cells may be anything, such as dates. Those stand as text.
    user = {
        str(name): cell if isinstance(cell, Cell | np.number | np.bool_) else str(cell) for name, cell in user.items()
    }
    return json.dumps({"core": core, "user": user, "analyses": analyses}, default=plain)
