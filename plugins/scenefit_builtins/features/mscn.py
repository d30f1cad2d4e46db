"""Luminance, normalised by its local mean and contrast."""

from collections.abc import Iterator
from typing import ClassVar, Literal

from pydantic import Field

from scenefit import Feature, Map, Scene
from scenefit_builtins.filters.mscn import NEIGHBOURS, mscn
from scenefit_builtins.filters.neighbours import shifted


class MSCN(Feature):
    """Mean-subtracted, contrast-normalised luminance, or the products of its neighbouring values."""

    references: ClassVar = (
        "Mittal, A., Moorthy, A. K. and Bovik, A. C. (2012). No-reference image quality assessment in the spatial "
        "domain. IEEE Transactions on Image Processing, 21, 4695–4708.",
    )
    value_kind: ClassVar = "response"

    type: Literal["mscn"] = "mscn"
    products: bool = Field(
        False, description="Give four maps instead, labelled by `neighbour`: each value times that neighbour's."
    )

    @property
    def quantity(self) -> str:
        return "product of neighbouring MSCN coefficients" if self.products else "MSCN coefficient"

    def maps(self, scene: Scene) -> Iterator[Map]:
        coefficients = scene.cached("mscn", lambda: mscn(scene.luminance))
        if not self.products:
            yield Map(coefficients)
            return
        for neighbour, (down, right) in NEIGHBOURS.items():
            yield Map(coefficients * shifted(coefficients, down, right), {"neighbour": neighbour})

    def methods(self) -> str:
        coefficients = "mean-subtracted, contrast-normalised (MSCN) luminance in a 7×7 Gaussian window"
        return f"the products of neighbouring values of {coefficients}" if self.products else coefficients
