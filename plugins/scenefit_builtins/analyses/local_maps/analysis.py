"""Measures, saves and draws the maps."""

import hashlib
import io
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, ClassVar, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from scenefit import Analysis, Array, Combined, Distribution, Feature, Measurement, Plot, Results, Scale, Scene, Shape
from scenefit.interfaces.analysis import Measured
from scenefit.stats.parameters import Floor
from scenefit.tables import Cell
from scenefit_builtins.analyses.local_maps.windows import corners, fit_windows
from scenefit_builtins.analyses.single_map import single_map
from scenefit_builtins.analyses.summaries import scenes_summary
from scenefit_builtins.distributions.weibull import Weibull
from scenefit_builtins.features.magnitude import Magnitude
from scenefit_builtins.phrases import GREEK, quoted

MAX_WINDOWS = 4_000_000
MAX_OVERLAP = 32
LONGEST_SIDE = 640
UNSAFE = re.compile(r'[\x00-\x1f<>:"\\|?*\ud800-\udfff]|^\.*$')


class LocalMaps(Analysis):
    """Fits a distribution in sliding windows. Each scene's maps are saved as arrays, and a few are drawn."""

    type: Literal["local_maps"] = "local_maps"
    feature: Feature = Field(Magnitude(sigma=1.5), description="The values to fit. It must give one map.")
    distribution: Distribution = Field(Weibull(), description="The model to fit.")
    window: int = Field(64, ge=8, le=2048, description="A window's side, in pixels.")
    stride: int = Field(16, ge=1, le=2048, description=f"Pixels between windows: at least 1/{MAX_OVERLAP} of a side.")
    min_valid: float = Field(
        0.5,
        gt=0,
        le=1,
        description="A window is fitted if at least this share of it is valid and not set aside as flat.",
    )
    examples: int = Field(4, ge=0, le=24, description="How many scenes to draw, evenly spaced by name.")

    column_docs: ClassVar = {
        "scenes": {
            "windows": "The number of windows.",
            "fitted_fraction": "The share of them that have a fit.",
            "maps_file": "The `.npz` file with the scene's maps, below the result folder.",
            "<parameter>_median": "The median over the windows.",
            "<parameter>_iqr": "The interquartile range over the windows: how far the picture's parts differ.",
        }
    }

    @model_validator(mode="after")
    def _feasible(self) -> Self:
        if self.window > MAX_OVERLAP * self.stride:
            raise ValueError(f"stride must be at least {math.ceil(self.window / MAX_OVERLAP)} for this window")
        if any(isinstance(domain, Floor) for domain in self.distribution.parameters.values()):
            raise ValueError(f"{self.distribution.type} models only the tails, of which a window holds too little")
        return self

    def measure(self, scene: Scene) -> Measurement:
        tops, lefts = (corners(side, self.window, self.stride) for side in scene.shape)
        windows = tops.size * lefts.size
        if not windows:
            raise scene.error(
                f"it is {scene.shape[1]}×{scene.shape[0]}, so no window of {self.window} pixels fits in it"
            )
        if windows > MAX_WINDOWS:
            raise scene.error(f"{windows:,} windows are past the limit of {MAX_WINDOWS:,}; raise the stride")
        fewest = self.min_valid * self.window**2
        maps = fit_windows(self._values(scene), self.distribution, self.window, self.stride, fewest)
        fitted = np.isfinite(next(iter(maps.values())))
        columns: dict[str, Cell] = {"windows": windows, "fitted_fraction": float(fitted.mean())}
        for name in self.distribution.parameters:
            low, median, high = np.quantile(maps[name][fitted], [0.25, 0.5, 0.75]) if fitted.any() else [math.nan] * 3
            columns |= {f"{name}_median": float(median), f"{name}_iqr": float(high - low)}
        half = (self.window - 1) / 2
        arrays = maps | {"row": tops + half, "column": lefts + half}
        return Measurement(columns=columns | {"maps_file": self._file(scene.name)}, arrays=arrays)

    def combine(self, measured: Iterable[Measured]) -> Combined:
        drawable = [each.scene for each in measured if each.measurement.columns["fitted_fraction"]]
        spaced = np.linspace(0, len(drawable) - 1, min(self.examples, len(drawable))).round().astype(int)
        files = ((self._file(each.scene), _npz(each.measurement.arrays)) for each in measured)
        summary = scenes_summary(map(self._estimates, measured))
        return Combined({"summary": summary}, files=files, examples=[drawable[index] for index in spaced])

    def preview(self, scene: Scene) -> dict[str, Array]:
        block = math.ceil(max(scene.shape) / LONGEST_SIDE)
        picture = scene.mix(rows=slice(block // 2, None, block))[:, block // 2 :: block]
        known = picture[np.isfinite(picture)]
        low, high = np.quantile(known, [0.005, 0.995]) if known.size else (0, 1)
        shade = np.nan_to_num((picture - low) / (high - low or 1), nan=1).clip(0, 1)
        return {"picture": (255 * shade).astype(np.uint8), "shape": np.array(scene.shape)}

    def statistics(self, columns: Sequence[str]) -> list[str]:
        return [name for name in columns if name.endswith(("_median", "_iqr"))]

    def findings(self, results: Results) -> Iterator[str]:
        scenes = results.table("scenes", self).query("status == 'ok'")
        total, fitted = int(scenes["windows"].sum()), round((scenes["windows"] * scenes["fitted_fraction"]).sum())
        causes = " The others are too flat, lack valid pixels or have no solution." if fitted < total else ""
        yield f"Of {total:,} windows of {self.window} pixels, {fitted:,} have a fit.{causes}"
        summary = results.table("summary", self, None)
        for row in summary.to_dict("records") if fitted else ():
            name, _, kind = row["statistic"].removeprefix("median ").rpartition("_")
            if kind == "median":
                where = "the median scene" if row["n"] > 1 else "the scene"
                yield f"In {where}, the median window has {GREEK.get(name, name)} = {quoted(row)}."

    def figures(self, results: Results) -> Iterator[Plot]:
        from scenefit import plotting

        domains = self.distribution.parameters
        names = [name for name, domain in domains.items() if isinstance(domain, Scale | Shape)] or list(domains)
        for number, (scene, preview) in enumerate(results.previews(self).items(), 1):
            (height, width), maps = preview["shape"], results.arrays(self, scene)
            panel = (3.3, 3.2 * min(max(height / width, 0.25), 1.5) + 0.75)
            figure, axes = plotting.subplots(1, len(names) + 1, panel=panel)
            for ax in axes:
                ax.imshow(preview["picture"], "gray", extent=(-0.5, width - 0.5, height - 0.5, -0.5), vmin=0, vmax=255)
                ax.set_axis_off()
                ax.set(autoscale_on=False, anchor="S")
            for ax, name in zip(axes[1:], names, strict=True):
                unit = "" if isinstance(domains[name], Shape) else self.feature.unit
                label = plotting.axis_label(GREEK.get(name, name), unit)
                self._overlay(ax, maps, name, label, logarithmic=isinstance(domains[name], Scale))
            caption = (
                f"The scene {scene}, and the fits to its {self.feature.quantity} in {self.window}-pixel windows, each "
                "drawn at its window's centre. Uncoloured parts have no fit."
            )
            yield Plot(f"scene-{number}", caption, figure)

    def methods(self) -> str:
        flat = "" if self.distribution.keeps_zeros else " and not flat"
        return (
            f"In square windows of {self.window} pixels, {self.stride} pixels apart, we fitted "
            f"{self.distribution.methods()} to {self.feature.methods()}. Only pixels that were valid{flat} counted, "
            f"and a window needed {self.min_valid:.0%} of those."
        )

    def _values(self, scene: Scene) -> Array:
        """NaN stands for every pixel that does not count."""
        values = single_map(self.feature, scene)
        counts = np.isfinite(values)
        if not self.distribution.keeps_zeros:
            counts &= values != 0
            if (flat := self.feature.flat(scene)) is not None:
                counts &= ~flat
        return np.where(counts, values, np.float32(np.nan))

    def _file(self, scene: str) -> str:
        """The scene's own name where any disk can hold it. A digest keeps a changed name distinct."""
        safe = "/".join(UNSAFE.sub("_", part).encode()[:200].decode(errors="ignore") for part in scene.split("/"))
        if safe != scene:
            safe += "-" + hashlib.sha256(scene.encode(errors="surrogatepass")).hexdigest()[:8]
        return f"{self.name}/{safe}.npz"

    def _estimates(self, each: Measured) -> Measured:
        columns = each.measurement.columns
        estimates = Measurement(columns={name: columns[name] for name in self.statistics(list(columns))})
        return Measured(each.scene, each.group, each.columns, estimates)

    def _overlay(self, ax: Any, maps: dict[str, Array], name: str, label: str, logarithmic: bool) -> None:
        from matplotlib import colors, ticker

        rows, columns, half = maps["row"], maps["column"], self.stride / 2
        low, high = np.nanquantile(maps[name], [0.01, 0.99])
        logarithmic = logarithmic and high > 10 * low
        drawn = ax.imshow(
            maps[name],
            "viridis",
            (colors.LogNorm if logarithmic else colors.Normalize)(low, high),
            alpha=0.7,
            interpolation="nearest",
            extent=(columns[0] - half, columns[-1] + half, rows[-1] + half, rows[0] - half),
        )
        ticks = None if logarithmic else ticker.MaxNLocator(4)
        ax.figure.colorbar(drawn, ax=ax, location="bottom", shrink=0.9, pad=0.02, label=label, ticks=ticks)


def _npz(arrays: dict[str, Any]) -> bytes:
    np.savez(buffer := io.BytesIO(), **arrays)
    return buffer.getvalue()
