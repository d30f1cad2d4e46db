"""When the study accepts a model: the rule of Geusebroek and Smeulders, with every model on the same footing."""

from dataclasses import dataclass, replace

import numpy as np

from scenefit import Array, Params
from scenefit.stats.family import Family
from scenefit.stats.sample import Sample
from scenefit.stats.verdict import Grounds, Rule

HIGHEST_ACCEPTED_GAMMA = 2.2
"""The paper takes a greater γ as a sign that the picture is no fragmentation of a scene, however well it is fitted."""


@dataclass(frozen=True)
class PapersRule(Rule):
    """The general rule, with two changes.

    The Weibull is never accepted with γ above 2.2. And `reference_n` counts pixels for every model, so a power law for
    the top tenth is judged on a tenth as many values. Its published limit is for magnitudes, so its misfit is of those.
    """

    def misfit(self, distribution: Family, sample: Sample, params: Params) -> Array:
        if distribution.type == "power_law" and self.reference_n is not None:
            one_tail = distribution.model_copy(update={"signed": False})  # type: ignore[attr-defined]
            return super().misfit(one_tail, sample.folded(), params)
        return super().misfit(distribution, sample, params)

    def near_enough(self, grounds: Grounds) -> Array:
        return super().near_enough(replace(grounds, misfit=grounds.misfit * grounds.share)) & ~_vetoed(grounds)

    def judge(self, grounds: Grounds) -> tuple[list[bool | None], list[str]]:
        accepted, reasons = super().judge(grounds)
        for row in np.flatnonzero(_vetoed(grounds)):
            accepted[row], reasons[row] = False, f"rejected: this study accepts no γ over {HIGHEST_ACCEPTED_GAMMA:g}"
        return accepted, reasons


def _vetoed(grounds: Grounds) -> Array:
    if grounds.distribution.type == "symmetric_weibull":
        return grounds.params["gamma"] > HIGHEST_ACCEPTED_GAMMA
    return np.zeros(grounds.misfit.shape, bool)
