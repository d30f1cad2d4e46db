"""A SciPy distribution with some parameters fixed: its functions, its domains, and what a search must know of it."""

import functools
import itertools
import math
from functools import cached_property

import numpy as np

from scenefit import Array, Location, Params, Scale, Shape
from scenefit.stats import likelihood
from scenefit.stats.parameters import Parameter
from scenefit.stats.sample import Sample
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
CORNERED = frozenset({"loglaplace", "trapezoid", "triang"})
"""Their densities have a corner elsewhere, which a second difference either misses or takes for a sharp bend."""
RIDGE = 1e-4
"""An eigenvalue of the scores' correlations below which it is lost in the errors of second differences."""
SHARP_BEND = 10
FAR_FROM_ZERO = 1e5
"""In spreads. Values so far out keep too few digits for second differences."""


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

    def log_tails(self, x: Array, p: Params) -> tuple[Array, Array]:
        """log P(X ≤ x) and log P(X > x)."""
        z, shapes = (x - p["loc"]) / p["scale"], self.shapes(p)
        for side in self.anchors:  # A value against which an end was placed lies on it, whatever the rounding.
            end = self.standard.ends(shapes)[side]
            z = np.where(np.abs(z - end) < 100 * least_margin(x, p, p["scale"]) / p["scale"], end, z)
        return self.standard.log_tails(z, shapes)

    def ends(self, p: Params) -> tuple[Array, Array]:
        """The ends of the support."""
        low, high = self.standard.ends(self.shapes(p))
        return p["loc"] + p["scale"] * low, p["loc"] + p["scale"] * high

    @cached_property
    def parameters(self) -> dict[str, Parameter]:
        """Each parameter's domain. SciPy judges a fixed shape, which may lie on the very end of its own."""
        shapes = {name: self.free_shapes.get(name, Shape()) for name in self.shape_names}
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
        """The bounds that the values never leave, whatever the free parameters."""
        low, high = self._held_ends
        if "loc" in self.fixed and (self.ends(self.candidates)[0] == 1).all():  # Pareto's, which starts at loc + scale.
            low = max(low, self.fixed["loc"])
        return low, high

    @cached_property
    def _held_ends(self) -> tuple[float, float]:
        """The ends that no free parameter moves, such as zero for a gamma distribution whose `loc` is fixed there."""
        found = [-math.inf, math.inf]
        for side, ends in enumerate(self.ends(self.candidates)):
            if "loc" in self.fixed and (ends == ends[0]).all() and (ends[0] == 0 or "scale" in self.fixed):
                found[side] = self.fixed["loc"] + self.fixed.get("scale", 1) * float(ends[0])
        return found[0], found[1]

    @cached_property
    def anchors(self) -> dict[int, str]:
        """For the lower end (0) and the upper end (1) of the support, the free parameter that places it, if any."""
        sides = [side for side in (0, 1) if self.bounded[side] and not math.isfinite(self._held_ends[side])]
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

    def coupled(self, before: Params, after: Params) -> Params:
        """The parameters `after` a step, adjusted so that each end moves only with its parameter in `anchors`."""
        if not self.anchors:
            return after
        ends = {side: self.ends(before | {name: after[name]})[side] for side, name in self.anchors.items()}
        return self.placed(after, ends)

    def steadied(self, curvature: Array, scores: Array, sample: Sample) -> Array:
        """The `curvature`, with the products of the `scores` in its place where second differences mislead.

        They do at a corner, along a ridge on which parameters nearly stand in for each other, and if rounding moves
        an end of the support. One outlier can make the scores alone look like those of a ridge.
        """
        products = likelihood.information(scores, sample)
        on_ridge = (_least_eigenvalue(products) < RIDGE) & (_least_eigenvalue(curvature) < 10 * RIDGE)
        is_far = (np.abs(sample.quartiles[1]) > FAR_FROM_ZERO * sample.spread) & bool(self.anchors)
        # An end that lies on the edge of a rounded value's interval makes a corner too.
        bends_sharply = (np.einsum("rii->ri", curvature) > SHARP_BEND * np.einsum("rii->ri", products)).any(axis=1)
        is_on_edge = bends_sharply & (sample.rounded and bool(self.anchors))
        misleads = on_ridge | is_far | is_on_edge | (self.name in CORNERED)
        return np.where(misleads[:, None, None], products, curvature)

    def _has_centre(self) -> bool:
        if any(self.bounded):
            return False
        shapes = [shape[:, None] for shape in self.shapes(self.candidates)]
        left, right = (self.standard.logpdf(side * np.array([0.1, 0.3, 1.7]), shapes) for side in (-1, 1))
        return self.name in KINKED or bool(np.allclose(left, right))


def _least_eigenvalue(matrices: Array) -> Array:
    """That of each matrix once it is scaled to a diagonal of ones. A parameter that is held counts for nothing."""
    sizes = np.sqrt(np.abs(np.einsum("rii->ri", matrices)))
    scaled = np.nan_to_num(matrices / sizes[:, None] / sizes[:, :, None], posinf=0, neginf=0)
    return np.linalg.eigvalsh(np.where(np.eye(sizes.shape[1]), 1, scaled))[:, 0]


def least_margin(value: Array, p: Params, width: Array) -> Array:
    """How near an end of the support can come to a `value`, if rounding is never to shut that value out."""
    return 8 * np.spacing(np.abs(value) + np.abs(p["loc"])) + 1e-15 * width


form = functools.lru_cache(maxsize=256)(Form)
