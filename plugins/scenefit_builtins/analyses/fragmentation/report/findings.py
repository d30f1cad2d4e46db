"""The study's findings and notes."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from scenefit.interfaces.presenting import Finding
from scenefit.report import standard
from scenefit.stats import aggregation
from scenefit.stats.aggregation import Estimate
from scenefit.text import count_of, joined, number
from scenefit_builtins.analyses.fit.report import estimates, reading
from scenefit_builtins.analyses.fit.report.findings import ONE_SCENE
from scenefit_builtins.analyses.fit.report.reading import summary_estimates
from scenefit_builtins.analyses.fit.report.sentences import by_group, capitalised, contest, quoted
from scenefit_builtins.analyses.fragmentation.classes import SINGLE_MODELS
from scenefit_builtins.analyses.fragmentation.report import figures
from scenefit_builtins.analyses.fragmentation.report.reading import Setting, scales
from scenefit_builtins.display_names import worded

PRIORITIES = {"class": 5, "shape": 4, "scale": 3, "tails": 3, "anisotropy": 2, "accepted": 2}
"""By question. The answers of any analysis but the first have none."""
MOST_CAUSES = 3

Claim = tuple[str, str, str]
"""A question, its answer without a capital or a full stop, and the name of the figure that shows it."""


def findings(own: Setting, every: Sequence[Setting]) -> Iterator[Finding]:
    """Answer the study's questions. An analysis other than the first gives only its class and its γ."""
    leads = own is every[0]
    claims = _of_scene(own, leads) if len(own.scenes) == 1 else _of_scenes(own, leads)
    for question, claim, figure in claims:
        sentence = joined(f"at {own.words}" if len(every) > 1 else "", claim)
        yield Finding(f"{capitalised(sentence)}.", figure, PRIORITIES[question] if leads else 0, question)
    if leads and (sentence := _with_scale(scales(every))):
        figure = figures.DIRECTIONS if len(own.scenes) == 1 else figures.GAMMA
        yield Finding(sentence, figure, PRIORITIES["scale"], "scale")


def notes(own: Setting, every: Sequence[Setting]) -> Iterator[str]:
    """Say which scenes have no fit or no verdict, and how much the reference size matters."""
    if len(own.scenes) == 1:
        yield ONE_SCENE
        return
    claims = [*_without_fit(own), *(_on_acceptance(own) if own is every[0] else ())]
    for claim in claims:
        yield f"{capitalised(joined(f'at {own.words}' if len(every) > 1 else '', claim))}."


def _of_scene(own: Setting, leads: bool) -> Iterator[Claim]:
    row = own.scenes.iloc[0]
    pool = own.pool(row["scene"])
    histogram = figures.HISTOGRAMS if leads and pool.outline is not None else ""
    if row["class"] == "undecided":
        yield "class", f"this scene's class cannot be decided, as {row['reason']}", histogram
    else:
        yield "class", f"this scene's class is {worded(row['class'])}, as {row['reason']}", histogram
    weibull = pool.models[worded("symmetric_weibull")]
    if not (leads and weibull.fit.params):
        return
    yield "shape", f"this scene's Weibull shape γ is {quoted(weibull.estimate('gamma'))}", histogram

    gap = Estimate(*(row.get(f"power_law_gap_{name}", math.nan) for name in ("bits", "low", "high")))
    if not math.isnan(gap.value):
        yield "tails", contest("Weibull", "power law", "this scene's tails", gap), histogram
    if row["beta_ratio"] > 1:
        ratio, direction = number(row["beta_ratio"]), row["beta_direction"]
        claim = f"this scene's width β is greatest at {direction:g}°, where it is {ratio} times its least"
        yield "anisotropy", claim, figures.DIRECTIONS


def _of_scenes(own: Setting, leads: bool) -> Iterator[Claim]:
    groups = estimates.groups(own.results)
    yield "class", _commonest_class(own, groups), figures.CLASS_SHARES if leads and not groups else standard.FIGURE
    if gamma := summary_estimates(own.of_column("gamma")):
        figure = figures.GAMMA if leads and not groups else standard.FIGURE
        yield "shape", f"the median Weibull shape γ {by_group(gamma, groups)}", figure
    if not leads:
        return
    if gap := summary_estimates(own.of_column("power_law_gap_bits")):
        yield "tails", _tails(own, gap, groups), figures.TAILS
    if ratio := summary_estimates(own.of_column("beta_ratio")):
        claim = f"the median ratio of the widest direction's β to the narrowest's {by_group(ratio, groups)}"
        yield "anisotropy", claim, standard.FIGURE if groups else figures.DIRECTIONS
    if accepted := summary_estimates(own.statistic("share weibull")):
        claim = f"the share of scenes in which the Weibull is accepted {by_group(accepted, groups, share=True)}"
        yield "accepted", claim, figures.SWEEP


def _commonest_class(own: Setting, groups: Sequence[str]) -> str:
    shares = own.of_column("class")
    overall = shares[shares["group"].isna()].set_index("category")["estimate"]
    decided = overall.drop("undecided")
    if not decided.any():
        return f"none of the {len(own.scenes):,} scenes could be given a class"
    commonest = decided.idxmax()
    share = by_group(summary_estimates(shares[shares["category"] == commonest]), groups, share=True)
    if (decided == decided.max()).sum() > 1 or overall["undecided"] >= decided.max():
        return f"no class is the commonest; the share of {worded(commonest)} {share}"
    return f"the commonest class is {worded(commonest)}, whose share {share}"


def _tails(own: Setting, gap: dict[str | None, Estimate], groups: Sequence[str]) -> str:
    """The Weibull can never be behind, so its lead alone shows nothing. The tests of single scenes do."""
    claim = f"the Weibull's median lead over the power law on the tails {by_group(gap, groups, 'bits a value')}"
    tested = summary_estimates(own.statistic("share weibull better on the tail")).get(None)
    if tested is None:
        return f"{claim}, though no scene could be tested"
    return f"{claim}, and is significant in {tested.value * tested.n:,.0f} of {count_of(tested.n, 'scene')}"


def _with_scale(scales: Sequence[Setting]) -> str:
    """How each scene's γ changes from the finest scale to the coarsest."""
    if len(scales) < 2:
        return ""
    fine, coarse = scales[0], scales[-1]
    before, after = (each.scenes["gamma"].to_numpy(float) for each in (fine, coarse))
    change = aggregation.median(after - before, reading.units(fine.results, fine.subject).numbers)
    span = f"From σ = {fine.feature.sigma:g} to {coarse.feature.sigma:g} pixels"
    if not change.n:
        return ""
    if before.size == 1:
        return f"{span}, this scene's γ goes from {number(before[0])} to {number(after[0])}."
    if change.low > 0:
        return f"{span}, γ rises by a median of {quoted(change)}."
    return f"{span}, the median change in γ is {quoted(change)}."


def _without_fit(own: Setting) -> Iterator[str]:
    scenes = own.scenes
    among = count_of(len(scenes), "scene")
    undecided = scenes[scenes["class"] == "undecided"]
    for reason, count in Counter(undecided["reason"]).most_common(MOST_CAUSES):
        yield f"the class of {count:,} of {among} is undecided: {reason}"
    if undecided["reason"].nunique() > MOST_CAUSES:
        yield f"in all, {len(undecided):,} of {among} have no class; the column reason has each cause"
    if no_gamma := int(scenes["gamma"].isna().sum()):
        nothing = int(scenes[[f"{model}_misfit" for model in SINGLE_MODELS]].isna().all(axis=1).sum())
        yield joined(
            f"the Weibull has no fit in {no_gamma:,} of {among}, which the medians leave out",
            f"the shares of accepted models leave out the {nothing:,} with nothing to fit" if nothing else "",
            by="; ",
        )


def _on_acceptance(own: Setting) -> Iterator[str]:
    def overall(statistic: str) -> Any:
        return summary_estimates(own.statistic(statistic)).get(None)

    if (unsure := overall("share weibull undecided")) and unsure.value:
        yield (
            f"the Weibull is undecided in {unsure.value * unsure.n:,.0f} of {count_of(unsure.n, 'scene')}, which count "
            "as not accepted, though the evidence is too weak to reject it. Larger pictures give stronger tests"
        )
    if (size := own.subject.fitting.rule.reference_n) and len(own.statistic("swept share weibull")):
        yield (
            f"the classes depend on the reference sample size, here {size:,.0f}: a larger one accepts fewer models, as "
            "a figure below shows. Quote it with any share"
        )
