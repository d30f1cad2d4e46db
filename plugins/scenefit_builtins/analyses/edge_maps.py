"""Pictures of example scenes: their maps, and the edges that detectors find in them."""

import heapq
import json
import math
from collections.abc import Iterable, Iterator
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from scenefit import Analysis, Array, Combined, Detector, Feature, Measurement, Plot, Results, Scene
from scenefit.interfaces.analysis import Measured
from scenefit.interfaces.detector import select
from scenefit_builtins.analyses.curves.words import named
from scenefit_builtins.analyses.single_map import single_map
from scenefit_builtins.features.maps import OnMap
from scenefit_builtins.phrases import joined

LONGEST_SIDE = 800
WHITE, UNDEFINED = 254, 255
PALETTE = np.array([*(3 * [grey + grey // WHITE] for grey in range(WHITE + 1)), (240, 217, 168)], np.uint8)
"""Greys from black to white, and tan for what is undefined."""
PANEL, TITLE, GAP = 520, 50, 14
"""In pixels of the figure."""
NAMES = {"log": "LoG", "roberts": "Roberts"}


class EdgeMaps(Analysis):
    """Draws the maps of example scenes above the edges found in them."""

    type: Literal["edge_maps"] = "edge_maps"
    maps: tuple[Feature, ...] = Field((), max_length=6, description="The features to show in the first row.")
    edges: tuple[Annotated[tuple[Detector, ...], Field(min_length=1, max_length=6)], ...] = Field(
        min_length=1, max_length=6, description="Rows of detectors. A row repeats for each mask that they give."
    )
    examples: int = Field(1, ge=1, le=24, description="How many scenes to draw. Those with the fewest holes are taken.")

    def measure(self, scene: Scene) -> Measurement:
        known = np.isfinite((scene.luminance if scene.range is None else scene.range)[::8, ::8])
        return Measurement(arrays={"known": np.array([np.count_nonzero(known) / known.size])})

    def combine(self, measured: Iterable[Measured]) -> Combined:
        best = heapq.nlargest(self.examples, measured, key=lambda scene: scene.measurement.arrays["known"][0])
        return Combined(examples=[scene.scene for scene in best])

    def preview(self, scene: Scene) -> dict[str, Array]:
        """Each panel as indices into `PALETTE`, under its row, column and title."""
        block, panels = math.ceil(max(scene.shape) / LONGEST_SIDE), {}
        for column, feature in enumerate(self.maps):
            picture, span = _greys(single_map(feature, scene)[::block, ::block], feature.unit)
            panels[json.dumps([0, column, feature.quantity + span])] = picture
        top, everywhere = min(len(self.maps), 1), np.ones(scene.shape, bool)
        for detectors in self.edges:
            rows = 0
            for column, detector in enumerate(detectors):
                for row, found in enumerate(select(detector, scene, everywhere)):
                    of = f"{detector.map_name} edges" if isinstance(detector, OnMap) else ""
                    title = joined(of, NAMES.get(detector.type, detector.type), named({**found.labels}))
                    panels[json.dumps([top + row, column, title])] = _shrunk(found.pixels, found.defined, block)
                    rows = max(rows, row + 1)
            top += rows
        return panels

    def figures(self, results: Results) -> Iterator[Plot]:
        for number, (scene, panels) in enumerate(results.previews(self).items(), 1):
            if panels:
                caption = f"Maps (dark is low) and edges (black) of the scene {scene}. Tan marks what is undefined."
                yield _sheet(f"scene-{number}", caption, panels)

    def methods(self) -> str:
        return "Edge maps show the scenes with the fewest missing pixels."


def _greys(values: Array, unit: str) -> tuple[Array, str]:
    """A map's picture, and the span of its grey scale in words."""
    known = values[np.isfinite(values)]
    if not known.size:
        return np.full(values.shape, UNDEFINED, np.uint8), ""
    low, high = np.quantile(known[:: known.size // 20_000 + 1], [0.005, 0.995])
    greys = np.clip((values - low) / ((high - low) or 1), 0, 1) * WHITE
    return np.nan_to_num(greys, nan=UNDEFINED).astype(np.uint8), f", {low:.3g} to {high:.3g} {unit}".rstrip()


def _shrunk(pixels: Array, defined: Array, block: int) -> Array:
    """A mask's picture. A thin line through a block makes it black, so that shrinking loses no edge."""
    padded = np.pad(pixels, [(0, -side % block) for side in pixels.shape])
    rows = padded.reshape(-1, block, padded.shape[1]).sum(axis=1, dtype=np.uint32)
    counts = np.sum([rows[:, offset::block] for offset in range(block)], axis=0, dtype=np.uint32)
    greys = (WHITE - np.minimum(counts, block) * WHITE // block).astype(np.uint8)
    return greys + (~defined[::block, ::block] & (counts == 0))


def _sheet(name: str, caption: str, panels: dict[str, Array]) -> Plot:
    """All panels in one picture at the saved resolution. Matplotlib would take seconds to lay out and resample them."""
    from PIL import Image

    from scenefit.plotting import STYLE, subplots

    places = [json.loads(key) for key in panels]
    rows, columns = (max(place[i] for place in places) + 1 for i in (0, 1))
    shape = np.array(next(iter(panels.values())).shape)
    height, width = np.ceil(shape * PANEL / max(shape[1], shape[0] / 1.5)).astype(int).tolist()
    across, down, dpi = PANEL + GAP, height + TITLE, STYLE["savefig.dpi"]
    sheet = Image.new("RGB", (columns * across, rows * down + GAP), "white")
    figure, [ax] = subplots(panel=(sheet.width / dpi, sheet.height / dpi))
    for (row, column, title), picture in zip(places, panels.values(), strict=True):
        middle, top = column * across + across // 2, row * down + TITLE
        panel = Image.fromarray(PALETTE.take(picture, axis=0)).resize((width, height), Image.Resampling.HAMMING)
        sheet.paste(panel, (middle - width // 2, top))
        ax.text(middle, top - GAP, title, horizontalalignment="center", fontsize="small")
    ax.imshow(np.asarray(sheet), interpolation="none")
    ax.set_axis_off()
    ax.set_position((0, 0, 1, 1))
    figure.set_layout_engine("none")
    return Plot(name, caption, figure)
