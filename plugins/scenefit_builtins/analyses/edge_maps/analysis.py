"""Chooses the example scenes, and makes small pictures of their maps and edges."""

import heapq
import json
import math
from collections.abc import Iterable, Iterator
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from scenefit import Analysis, Array, Combined, Detector, Feature, Measurement, Plot, Results, Scene
from scenefit.interfaces.analysis import Measured
from scenefit.interfaces.detector import TOO_SPARSE, select
from scenefit.text import joined
from scenefit_builtins.analyses.curves.reading import named
from scenefit_builtins.analyses.edge_maps import report
from scenefit_builtins.analyses.edge_maps.report import UNDEFINED, WHITE
from scenefit_builtins.analyses.single_map import single_map

LONGEST_SIDE = 480
"""Of a stored picture, in pixels. That is about a panel's width in print."""
ENOUGH_FOR_QUANTILES = 20_000
GREY_SCALE = (0.005, 0.995)
"""The quantiles of a map that are drawn black and white."""


class EdgeMaps(Analysis):
    """Draws the maps of example scenes above the edges found in them."""

    type: Literal["edge_maps"] = "edge_maps"
    maps: tuple[Feature, ...] = Field((), max_length=6, description="The features to show in the first row.")
    edges: tuple[Annotated[tuple[Detector, ...], Field(min_length=1, max_length=6)], ...] = Field(
        min_length=1, max_length=6, description="Rows of detectors. A row repeats for each mask that they give."
    )
    examples: int = Field(1, ge=1, le=24, description="How many scenes to draw. Those with the fewest holes are taken.")

    def measure(self, scene: Scene) -> Measurement:
        sample = (scene.luminance if scene.range is None else scene.range)[::8, ::8]
        return Measurement(arrays={"known": np.array([np.count_nonzero(np.isfinite(sample)) / sample.size])})

    def combine(self, measured: Iterable[Measured]) -> Combined:
        fullest = heapq.nlargest(self.examples, measured, key=lambda scene: scene.measurement.arrays["known"][0])
        return Combined(examples=[scene.scene for scene in fullest])

    def preview(self, scene: Scene) -> dict[str, Array]:
        """Make each panel, as indices into the report's palette, under its row, column and title as JSON."""
        block = math.ceil(max(scene.shape) / LONGEST_SIDE)
        panels = {}
        for column, feature in enumerate(self.maps):
            picture, span = _map_picture(single_map(feature, scene)[::block, ::block], feature.unit)
            panels[json.dumps([0, column, joined(feature.quantity, span)])] = picture

        top_row, everywhere = (1 if self.maps else 0), np.ones(scene.shape, bool)
        for detectors in self.edges:
            most_masks = 0
            for column, detector in enumerate(detectors):
                # A mask that is too sparse for statistics still shows why. One that was not made has nothing to show.
                masks = [mask for mask in select(detector, scene, everywhere) if mask.obstacle in (None, TOO_SPARSE)]
                for row, mask in enumerate(masks, top_row):
                    title = joined(detector.subject, named(dict(mask.labels)))
                    panels[json.dumps([row, column, title])] = _edge_picture(mask.pixels, mask.defined, block)
                most_masks = max(most_masks, len(masks))
            top_row += most_masks
        return panels

    def figures(self, results: Results) -> Iterator[Plot]:
        return report.figures(results.previews(self))

    def methods(self) -> str:
        return "Edge maps show the scenes with the fewest missing pixels."

    def methods_used(self, results: Results) -> str:
        has_choice = np.count_nonzero(results.scenes["status"] == "ok") > self.examples
        return self.methods() if has_choice and results.previews(self) else ""


def _map_picture(values: Array, unit: str) -> tuple[Array, str]:
    """A map in greys, and the span of its grey scale in words."""
    known = values[np.isfinite(values)]
    if not known.size:
        return np.full(values.shape, UNDEFINED, np.uint8), ""
    black, white = np.quantile(known[:: known.size // ENOUGH_FOR_QUANTILES + 1], GREY_SCALE)
    greys = WHITE * np.clip((values - black) / ((white - black) or 1), 0, 1)
    return np.nan_to_num(greys, nan=UNDEFINED).astype(np.uint8), f"{black:.3g} to {white:.3g} {unit}".rstrip()


def _edge_picture(edges: Array, defined: Array, block: int) -> Array:
    """A mask with each square `block` shrunk to one pixel. A thin line through it makes it black, so none is lost."""
    padded = np.pad(edges, [(0, -side % block) for side in edges.shape])
    down_columns = padded.reshape(-1, block, padded.shape[1]).sum(axis=1, dtype=np.uint32)
    counts = np.sum([down_columns[:, offset::block] for offset in range(block)], axis=0, dtype=np.uint32)
    greys = WHITE - np.minimum(counts, block) * WHITE // block
    return np.where(defined[::block, ::block] | (counts > 0), greys, UNDEFINED).astype(np.uint8)
