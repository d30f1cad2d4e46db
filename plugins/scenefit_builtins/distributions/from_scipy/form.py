"""A SciPy distribution with some parameters fixed: its functions, its domains, and what a search must know of it."""

import functools
import itertools
import math
from functools import cached_property

import numpy as np

from scenefit import Array, Location, Params, Scale
from scenefit.stats.parameters import Parameter
from scenefit_builtins.distributions.from_scipy.domains import Offset, OpenShape
from scenefit_builtins.distributions.from_scipy.standard import standard

RENAMED = {"n": "shape_n"}
"""In a table of fits, `n` is the number of values."""
GRIDS = {
    1: [-2.3, -1.1, -0.5, -0.15, 0.15, 0.5, 1.1, 1.8, 3.0],
    2: [-1.4, -0.4, 0.3, 1.0, 2.2],
    3: [-0.9, 0.3, 1.4],
    4: [-0.5, 0.3, 1.2],
}
"""By the number of free shapes, where each may start, in steps from the middle of its domain.

The middle itself is left out, since many families are singular there.
"""
KINKED = frozenset({"laplace_asymmetric"})
"""Not symmetric, but with a corner at `loc`, which needs the wide steps of a `Location`."""


class Form:
    """A SciPy distribution with some parameters fixed. All fits of it share one instance.

    Parameters
    ----------
    name : str
        Its name in scipy.stats.
    fixed : tuple of (str, float)
        The parameters that are held.
    """

    def __init__(self, name: str, fixed: tuple[tuple[str, float], ...]) -> None:
        self.name, self.fixed, self.standard = name, dict(fixed), standard(name)
        self.shape_names = [RENAMED.get(shape, shape) for shape in self.standard.domains]
        self.free_shapes = {
            shape: OpenShape.between(*ends)
            for shape, ends in zip(self.shape_names, self.standard.domains.values(), strict=True)
            if shape not in self.fixed
        }

    def shapes(self, p: Params) -> list[Array]:
        """The shapes among `p`, in SciPy's order."""
        return [p[name] for name in self.shape_names]

    def logpdf(self, x: Array, p: Params) -> Array:
        """The log density."""
        return self.standard.logpdf((x - p["loc"]) / p["scale"], self.shapes(p)) - np.log(p["scale"])

    def ends(self, p: Params) -> tuple[Array, Array]:
        """The ends of the support."""
        low, high = self.standard.ends(self.shapes(p))
        return p["loc"] + p["scale"] * low, p["loc"] + p["scale"] * high

    @cached_property
    def parameters(self) -> dict[str, Parameter]:
        """Each parameter's domain. SciPy judges a fixed shape, which may lie on the very end of its own."""
        shapes = {name: self.free_shapes.get(name, Offset()) for name in self.shape_names}
        return {**shapes, "loc": Location() if self._has_centre() else Offset(), "scale": Scale()}

    @cached_property
    def candidates(self) -> Params:
        """The valid shapes on a grid, from which a search may start. Empty if the fixed ones allow none."""
        positions = np.array(
            list(itertools.product(GRIDS.get(len(self.free_shapes), []), repeat=len(self.free_shapes)))
        )
        grid = {name: np.full(len(positions), value) for name, value in self.fixed.items() if name in self.shape_names}
        for (name, domain), column in zip(self.free_shapes.items(), positions.T, strict=True):
            grid[name] = domain.from_line(column)
        grid |= {"loc": np.zeros(len(positions)), "scale": np.ones(len(positions))}
        valid = ~np.isnan(self.ends(grid)[0])
        return {name: values[valid] for name, values in grid.items()}

    @cached_property
    def bounded(self) -> tuple[bool, bool]:
        """Whether the support has a lower end at all shapes, and whether an upper one."""
        low, high = self.ends(self.candidates)
        return bool(np.isfinite(low).all()), bool(np.isfinite(high).all())

    @cached_property
    def support(self) -> tuple[float, float]:
        """The ends that no free parameter moves, such as zero for a gamma distribution whose `loc` is fixed there."""
        found = [-math.inf, math.inf]
        for side, ends in enumerate(self.ends(self.candidates)):
            if "loc" in self.fixed and (ends == ends[0]).all() and (ends[0] == 0 or "scale" in self.fixed):
                found[side] = self.fixed["loc"] + self.fixed.get("scale", 1) * float(ends[0])
        return found[0], found[1]

    @cached_property
    def anchors(self) -> dict[int, str]:
        """For the lower end (0) and the upper end (1) of the support, the free parameter that places it, if any."""
        sides = [side for side in (0, 1) if self.bounded[side] and not math.isfinite(self.support[side])]
        placing = [name for name in ("loc", "scale") if name not in self.fixed]
        return dict(zip(sides[::-1] if placing == ["scale"] else sides, placing, strict=False))

    def placed(self, p: Params, ends: dict[int, Array]) -> Params:
        """`p`, with the parameters in `anchors` set so that the support has these `ends`."""
        standard_ends = self.standard.ends(self.shapes(p))
        loc, scale = p["loc"], p["scale"]
        if len(self.anchors) == 2:
            scale = (ends[1] - ends[0]) / (standard_ends[1] - standard_ends[0])
        for side, name in self.anchors.items():
            if name == "loc":
                loc = ends[side] - scale * standard_ends[side]
            elif len(self.anchors) == 1:
                scale = (ends[side] - loc) / standard_ends[side]
        return p | {"loc": loc, "scale": scale}

    def _has_centre(self) -> bool:
        if any(self.bounded):
            return False
        shapes = [shape[:, None] for shape in self.shapes(self.candidates)]
        left, right = (self.standard.logpdf(side * np.array([0.1, 0.3, 1.7]), shapes) for side in (-1, 1))
        return self.name in KINKED or bool(np.allclose(left, right))


form = functools.lru_cache(maxsize=256)(Form)
