"""Pictures of example scenes: their maps, and the edges that detectors find in them."""

import heapq
import json
import math
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Annotated, Any, Literal

import numpy as np
from pydantic import Field

from scenefit import Analysis, Array, Combined, Detector, Feature, Measured, Measurement, Plot, Scene, select
from scenefit_builtins.analyses.curves.base import single_map
from scenefit_builtins.analyses.curves.reporting import label_text
from scenefit_builtins.features.maps import OnMap

if TYPE_CHECKING:
    from scenefit import Results

LONGEST_SIDE = 800
UNDEFINED = "#F0D9A8"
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
        """Each panel under its row, column and title. Maps are float32; edges are bytes, with 255 where undefined."""
        block = math.ceil(max(scene.shape) / LONGEST_SIDE)
        panels = {
            json.dumps([0, column, feature.quantity]): single_map(feature, scene)[::block, ::block]
            for column, feature in enumerate(self.maps)
        }
        top, everywhere = 1 if self.maps else 0, np.ones(scene.shape, bool)
        for detectors in self.edges:
            rows = 0
            for column, detector in enumerate(detectors):
                for row, found in enumerate(select(detector, scene, everywhere)):
                    words = [f"{detector.map_name} edges"] if isinstance(detector, OnMap) else []
                    words += [
                        NAMES.get(detector.type, detector.type),
                        *map(label_text, found.labels, found.labels.values()),
                    ]
                    panels[json.dumps([top + row, column, ", ".join(words)])] = _shrunk(
                        found.pixels, found.defined, block
                    )
                    rows = max(rows, row + 1)
            top += rows
        return panels

    def figures(self, results: "Results") -> Iterator[Plot]:
        from scenefit import plotting

        for number, (scene, stored) in enumerate(results.previews(self).items(), 1):
            if not stored:
                continue
            places = [json.loads(name) for name in stored]
            rows, columns = (max(place[i] for place in places) + 1 for i in (0, 1))
            height, width = next(iter(stored.values())).shape
            figure, axes = plotting.subplots(rows, columns, panel=(2.7, 2.6 * min(max(height / width, 0.2), 2) + 0.3))
            for ax in axes:
                ax.set_axis_off()
            for (row, column, title), picture in zip(places, stored.values(), strict=True):
                ax = axes[row * columns + column]
                span = _show(ax, picture)
                if row == 0 and self.maps:
                    title = plotting.axis_label(title + span, self.maps[column].unit)
                ax.set_title(title, fontsize=8, parse_math=False)
            caption = (
                f"Maps (dark is low) and edges (black) of the scene {scene}. Tan marks missing data and kernels' rims."
            )
            yield Plot(f"scene-{number}", caption, figure)

    def methods(self) -> str:
        return "Edge maps show the scenes with the fewest missing pixels."


def _shrunk(pixels: Array, defined: Array, block: int) -> Array:
    """Each block's darkness. A thin line through a block makes it black, so that shrinking loses no edge."""
    padded = np.pad(pixels, [(0, -side % block) for side in pixels.shape])
    rows = padded.reshape(-1, block, padded.shape[1]).sum(axis=1, dtype=np.uint16)
    counts = sum(rows[:, offset::block] for offset in range(block))
    darkness = (np.minimum(counts, block) * np.float32(254 / block)).astype(np.uint8)
    return darkness | (~defined[::block, ::block] & (counts == 0)) * np.uint8(255)


def _show(ax: Any, picture: Array) -> str:
    """Draw a panel. For a map, returns the span of its grey scale in words."""
    from matplotlib import colormaps

    edges = picture.dtype == np.uint8
    values = np.where(picture == 255, np.nan, picture.astype(np.float32)) if edges else picture
    known = values[np.isfinite(values)]
    low, high = (0, 254) if edges or not known.size else np.quantile(known[:: known.size // 20_000 + 1], [0.005, 0.995])
    colours = colormaps["gray_r" if edges else "gray"].with_extremes(bad=UNDEFINED)
    ax.imshow(colours((values - low) / ((high - low) or 1), bytes=True), interpolation="antialiased")
    return f", {low:.2g} to {high:.2g}" if known.size else ""
