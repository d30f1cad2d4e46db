"""Measures each picture."""

import math
from collections.abc import Iterator
from typing import ClassVar, Literal

from scenefit import Analysis, Measurement, Plot, Results, Scene
from scenefit.interfaces.presenting import Column, Finding
from scenefit.report import standard
from scenefit.storage.descriptions import measured
from scenefit.tables import Cell
from scenefit_builtins.analyses import as_shown
from scenefit_builtins.analyses.lgn import report
from scenefit_builtins.analyses.lgn.pooling import CentralDiscs, ModelResponses
from scenefit_builtins.filters.colour import is_grey
from scenefit_builtins.filters.lgn import OPPONENT_CHANNELS

NO_COLOUR = "there is no colour, so the colour channels are empty"
NO_CONTRAST = "a channel has no contrast above its thresholds, so its SC, β or γ is empty"


class LGN(CentralDiscs, Analysis):
    """Contrast energy, spatial coherence and the Weibull's β and γ in three opponent channels, as in LGNstatistics."""

    references: ClassVar = report.REFERENCES
    terms: ClassVar = report.TERMS

    type: Literal["lgn"] = "lgn"

    def describe(self) -> dict[str, Column]:
        return report.COLUMNS

    def measure(self, scene: Scene) -> Measurement:
        part = as_shown.ValidPart.of(scene)
        columns: dict[str, Cell] = dict.fromkeys(report.COLUMNS, math.nan)
        notes, channels = part.obstacles, list(OPPONENT_CHANNELS)
        if notes:
            channels = []
        elif is_grey(scene.image):
            notes, channels = [NO_COLOUR], ["grey"]
        for channel in channels:
            responses = ModelResponses.of(scene, channel, part.box, self.radii)
            found = responses.energy, responses.coherence, *responses.weibull()
            columns |= {f"{name}_{channel}": value for name, value in zip(report.STATISTICS, found, strict=True)}
            if any(map(math.isnan, found)):
                notes.append(NO_CONTRAST)
        return Measurement(columns=columns | {"note": "; ".join(dict.fromkeys(notes))})

    def findings(self, results: Results) -> Iterator[Finding]:
        return standard.findings(results, self, ["ce_grey", "sc_grey"])

    def notes(self, results: Results) -> Iterator[str]:
        scenes = measured(results, self)
        yield from report.geometry_notes(scenes, self.radii)
        yield from as_shown.notes(scenes)

    def figures(self, results: Results) -> Iterator[Plot]:
        yield from report.energy_against_coherence(measured(results, self), results.scenes["group"])
        yield from standard.by_group(results, self)

    def methods_used(self, results: Results) -> str:
        scenes = measured(results, self)
        channels = [channel for channel in OPPONENT_CHANNELS if scenes[f"ce_{channel}"].notna().any()]
        if not channels:
            return ""
        return f"{report.methods(scenes, channels, self.radii)} {report.WEIBULL_METHODS}"
