"""Names and describes the features, and measures each picture."""

import functools
from collections.abc import Iterator
from typing import ClassVar, Literal

import numpy as np

from scenefit import Analysis, Measurement, Results, Scene
from scenefit.interfaces.presenting import Column
from scenefit.storage.descriptions import measured
from scenefit.tables import Cell
from scenefit_builtins.analyses import as_shown
from scenefit_builtins.analyses.brisque.features import brisque_features
from scenefit_builtins.distributions.asymmetric_ggd import AsymmetricGGD
from scenefit_builtins.features.mscn import MSCN
from scenefit_builtins.filters.mscn import NEIGHBOURS

SOURCE = "Mittal, Moorthy and Bovik 2012"
OF_COEFFICIENTS = "shape", "variance"
OF_PRODUCTS = "shape", "mean", "left_variance", "right_variance"
NO_FIT = "some features are empty, since the picture is too small, too plain or too regular for a fit"


class Brisque(Analysis):
    """The 36 features of BRISQUE, in their usual order. It gives no quality score."""

    references: ClassVar = (*MSCN.references, *AsymmetricGGD.references)
    terms: ClassVar = {
        "MSCN": "Mean-subtracted, contrast-normalised: a pixel less its local mean, over its local sd.",
        "shape": "The exponent of a generalised Gaussian: 2 for the normal distribution, and less for a sharper peak.",
    }

    type: Literal["brisque"] = "brisque"

    def describe(self) -> dict[str, Column]:
        return _features() | {"note": as_shown.NOTE}

    def measure(self, scene: Scene) -> Measurement:
        values, note = np.full(len(_features()), np.nan), as_shown.UNKNOWN_WHITE
        if as_shown.ValidPart.of(scene).white_is_known:  # The normalisation adds one grey level.
            values = brisque_features(scene.luminance)
            note = NO_FIT if np.isnan(values).any() else ""
        columns: dict[str, Cell] = dict(zip(_features(), values.tolist(), strict=True))
        return Measurement(columns=columns | {"note": note})

    def notes(self, results: Results) -> Iterator[str]:
        return as_shown.notes(measured(results, self))

    def methods(self) -> str:
        return (
            f"We took {MSCN().methods()}, at full size and at half size ({SOURCE}). A generalised Gaussian was fitted "
            "to these coefficients by moments, and an asymmetric one to their products with each of four neighbours. "
            "All pixels whose window lay inside the picture counted."
        )


@functools.cache
def _features() -> dict[str, Column]:
    """In the usual order. A name has its number, the size, the map, and what it is of that map."""
    parts = [("mscn", each) for each in OF_COEFFICIENTS]
    parts += [(neighbour, each) for neighbour in NEIGHBOURS for each in OF_PRODUCTS]
    columns: dict[str, Column] = {}
    for size in ("full", "half"):
        for map_, statistic in parts:
            what, is_product = statistic.replace("_", " "), map_ != "mscn"
            fitted = (
                f"an asymmetric generalised Gaussian fitted to the products of {map_} neighbours among"
                if is_product
                else "a generalised Gaussian fitted to"
            )
            columns[f"f{len(columns) + 1:02}_{size}_{map_}_{statistic}"] = Column(
                f"{f'{map_} product' if is_product else 'MSCN'} {what} at {size} size",
                f"The {what} of {fitted} the MSCN coefficients, at {size} size.",
                kind="number" if statistic == "mean" else "positive",
                # The products in the four directions say much the same, so one direction stands for them.
                main=not is_product or (map_, statistic) == ("horizontal", "mean"),
                source=SOURCE,
            )
    return columns
