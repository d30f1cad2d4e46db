"""What SciPy knows of each of its continuous distributions, at loc = 0 and scale = 1.

Importing scipy.stats is slow, so that waits until a distribution is asked for.
"""

import contextlib
import functools
import warnings
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from scenefit import Array

TOO_SLOW = frozenset({"levy_stable", "studentized_range", "ksone", "kstwo"})
"""Their densities take 0.2 to 4 ms a value, and a fit needs a million values or so."""
CIRCULAR = frozenset({"vonmises"})
"""Its density repeats along the line, and so has no integral."""
SLOW_TAILS = frozenset({"skewnorm", "genhyperbolic", "geninvgauss"})
"""Their own cdfs integrate value by value. The core's quadrature takes all values at once."""
LOG_TINY = float(np.log(np.finfo(float).tiny))
LOG_EPSILON = float(np.log(np.finfo(float).eps))


@functools.cache
def continuous() -> dict[str, Any]:
    """SciPy's continuous distributions, by name."""
    from scipy import stats

    return {name: found for name, found in sorted(vars(stats).items()) if isinstance(found, stats.rv_continuous)}


@contextlib.contextmanager
def quietly() -> Iterator[None]:
    """Silence SciPy. A search tries absurd parameters, and a NaN says all that it needs to know of them."""
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        yield


class Standard:
    """One of SciPy's continuous distributions, without its location and scale.

    Attributes
    ----------
    scipy : scipy.stats.rv_continuous
        The distribution.
    domains : dict of tuple
        Each shape's least and greatest value, in SciPy's order.
    whole_numbers : list of str
        The shapes that must be integers.
    has_quick_tails, has_quick_quantiles : bool
        Whether SciPy has a formula. If not, it integrates or solves for one value at a time.
    """

    def __init__(self, name: str) -> None:
        from scipy import stats

        self.scipy = continuous()[name]
        shapes = self.scipy._shape_info()  # It is what scipy.stats.fit reads. No public method gives the domains.
        self.domains = {shape.name: (float(shape.endpoints[0]), float(shape.endpoints[1])) for shape in shapes}
        self.whole_numbers = [shape.name for shape in shapes if shape.integrality]
        own, generic = type(self.scipy), stats.rv_continuous
        self.has_quick_tails = own._cdf is not generic._cdf and name not in SLOW_TAILS
        self.has_quick_quantiles = own._ppf is not generic._ppf

    def ends(self, shapes: Sequence[Array]) -> tuple[Array, Array]:
        """The ends of the support, and NaN where the shapes are not valid."""
        with quietly():
            low, high = self.scipy.support(*shapes)
        return np.asarray(low, float), np.asarray(high, float)

    def logpdf(self, z: Array, shapes: Sequence[Array]) -> Array:
        """The log density."""
        return self._evaluate(self.scipy.logpdf, z, shapes)

    def log_tails(self, z: Array, shapes: Sequence[Array]) -> tuple[Array, Array]:
        """log P(Z ≤ z) and log P(Z > z)."""
        return self._log_tail("cdf", z, shapes), self._log_tail("sf", z, shapes)

    def _log_tail(self, name: str, z: Array, shapes: Sequence[Array]) -> Array:
        """SciPy's own log of a tail is asked for only far out, since as a rule it solves for the median each time."""
        with np.errstate(all="ignore"):
            tail = np.asarray(np.log(self._evaluate(getattr(self.scipy, name), z, shapes)))
        low, high = self.ends(shapes)
        if (far := ~(tail > LOG_TINY) & (low < z) & (z < high)).any():
            z, *shapes = (np.broadcast_to(each, far.shape)[far] for each in (z, *shapes))
            own = self._evaluate(getattr(self.scipy, f"log{name}"), z, shapes)
            # Where that underflows too, the log of the tail is that of the density, to leading order.
            tail[far] = np.where(own > -np.inf, own, np.minimum(self.logpdf(z, shapes), LOG_EPSILON))
        return np.minimum(tail, 0)

    def quantile(self, u: Array, shapes: Sequence[Array]) -> Array:
        """The inverse of the cdf."""
        return self._evaluate(self.scipy.ppf, u, shapes)

    @staticmethod
    def _evaluate(function: Any, z: Array, shapes: Sequence[Array]) -> Array:
        with quietly():
            try:
                return np.asarray(function(z, *shapes), float)
            except OverflowError:  # Those that Boost computes raise this at extreme shapes.
                return np.full(np.broadcast(z, *shapes).shape, np.nan)


standard = functools.cache(Standard)
