"""Estimates in words."""

import math
from collections.abc import Mapping, Sequence

from scenefit.report.standard import extremes
from scenefit.stats.aggregation import Estimate
from scenefit.stats.clusters import FEWEST_CLUSTERS
from scenefit.text import count_of, joined, number, percent, with_interval

LEAST_LEAD = 1e-4
"""In bits a value. Binning moves a lead by about this much, so a smaller one says nothing of which model is better."""


def capitalised(sentence: str) -> str:
    """Give a sentence its capital, and leave the rest as it is."""
    return sentence[0].upper() + sentence[1:]


def quoted(estimate: Estimate, unit: str = "", *, share: bool = False) -> str:
    """Write an estimate with its interval and, if there are several, the scenes behind it.

    Examples
    --------
    >>> quoted(Estimate(0.8, 0.55, 0.93, n=15), share=True)
    '80% (12 of 15 scenes; 95% interval 55% to 93%)'
    >>> quoted(Estimate(0.66, n=3))
    '0.660 (3 scenes; too few for an interval)'
    """
    if estimate.n <= 1 and not share:
        return with_interval(estimate.value, estimate.low, estimate.high, unit)
    write = percent if share else number
    scenes = count_of(estimate.n, "scene")
    if share:
        scenes = f"{estimate.value * estimate.n:,.0f} of {scenes}"
    if not math.isnan(estimate.low):
        interval = f"95% interval {write(estimate.low)} to {write(estimate.high)}"
    elif estimate.n <= FEWEST_CLUSTERS:
        interval = "too few for an interval"
    elif 0 < estimate.units <= FEWEST_CLUSTERS:
        interval = "too few independent ones for an interval"
    else:
        interval = "no interval could be found"
    return f"{joined(write(estimate.value), unit, by=' ')} ({scenes}; {interval})"


def compared(estimates: Mapping[str, Estimate], things: str, unit: str = "", *, share: bool = False) -> str:
    """Set the highest of two or more estimates against the lowest, as the predicate of a sentence.

    Parameters
    ----------
    estimates : mapping
        By the words that say what each is of, such as "in forest".
    things : str
        What they are of, in the plural.
    unit : str
    share : bool
        Whether they are shares of scenes.

    Examples
    --------
    >>> compared({"in town": Estimate(0.5), "in forest": Estimate(0.9)}, "groups")
    'seems higher in forest than in town: 0.900 against 0.500'
    """
    predicate, top, bottom = extremes(estimates)
    highest, lowest = quoted(estimates[top], unit, share=share), estimates[bottom]
    if lowest.value == estimates[top].value:
        return f"is {highest} {top}, and the same in all {len(estimates):,} {things}"
    against = f"{lowest.value * lowest.n:,.0f} of {lowest.n:,}" if share else number(lowest.value)
    return f"{predicate}: {highest} against {against}"


def by_group(
    estimates: Mapping[str | None, Estimate], groups: Sequence[str], unit: str = "", *, share: bool = False
) -> str:
    """Word a statistic as a predicate: by group if the `groups` differ in it, and otherwise for all scenes (None)."""
    own = {f"in {group}": estimates[group] for group in groups if group in estimates}
    if len({estimate.value for estimate in own.values()}) > 1:
        return compared(own, "groups", unit, share=share)
    return f"is {quoted(estimates[None], unit, share=share)}"


def contest(better: str, worse: str, values: str, lead: Estimate) -> str:
    """Say how far one model leads another on some `values`, and whether that is sure. There is no full stop."""
    if abs(lead.value) < LEAST_LEAD:
        return f"the {better} and the {worse} fit {values} equally well, to within {LEAST_LEAD:g} bits a value"
    claim = f"the {better} fits {values} better than the {worse} by {quoted(lead, 'bits a value')}"
    if lead.low > 0:
        return claim
    return f"{claim}, though {'that could not be tested' if math.isnan(lead.low) else 'that could be chance'}"
