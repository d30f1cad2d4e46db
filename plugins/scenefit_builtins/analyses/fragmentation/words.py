"""The findings, and the Methods text."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from scenefit import Results
from scenefit_builtins.analyses.fit.words import fits_at
from scenefit_builtins.analyses.fragmentation.classes import (
    CLASSES,
    COMPOSED_SCALE_RATIO,
    COMPOSED_SHARE,
    HIGHEST_ACCEPTED_GAMMA,
    NORMAL_GAMMA,
    REGULAR_PEAK_SHARE,
    UNLIKE_SCALE_RATIO,
)
from scenefit_builtins.phrases import interval_text, p_text, quoted, worded

if TYPE_CHECKING:
    from scenefit_builtins.analyses.fragmentation.analysis import Fragmentation

METHODS = (
    "The reference size counted pixels for every model, so the power law was judged on its tail's share of them, by "
    "the magnitudes. Following Geusebroek and Smeulders, each scene was given the first class that held for its pooled "
    f"directions: regular, if narrow spectral peaks carried over {REGULAR_PEAK_SHARE:.0%} of the gradient's energy; "
    "composition, if over half of the responses lay within the noise floor; undecided, if there was nothing to fit; "
    f"normal, if that model was accepted with γ ≥ {NORMAL_GAMMA:g}; Weibull, if accepted with "
    f"γ ≤ {HIGHEST_ACCEPTED_GAMMA:g}; composition, if a mixture of two Weibulls was accepted whose parts each held "
    f"{COMPOSED_SHARE:.0%} of the pixels and differed {COMPOSED_SCALE_RATIO}-fold in width; power law, if accepted; "
    "composition, if the mixture was accepted and either the single Weibull was rejected or the widths differed "
    f"{UNLIKE_SCALE_RATIO}-fold; and otherwise undecided. Shares of accepted models leave out scenes with nothing to "
    "fit, and count an undecided model as not accepted. P-values were adjusted over scenes by the Benjamini-Hochberg "
    "procedure."
)


def findings(analysis: "Fragmentation", results: Results) -> Iterator[str]:
    scenes = measured(analysis, results)
    if len(scenes) == 1:
        yield from _of_scene(analysis, results, scenes.iloc[0])
    elif len(scenes):
        yield from _of_collection(analysis, results, len(scenes))


def measured(analysis: "Fragmentation", results: Results) -> Any:
    """The rows of `scenes` that have a class."""
    scenes = results.table("scenes", analysis)
    return scenes[scenes.status == "ok"]


def overall(analysis: "Fragmentation", results: Results) -> Any:
    """The rows of `summary` that are about all scenes, indexed by statistic."""
    summary = results.table("summary", analysis, None)
    return summary[summary.group.isna()].set_index("statistic")


def setting(analysis: "Fragmentation") -> str:
    """What tells this analysis from others of its kind."""
    feature = analysis.steered
    scale = f"σ = {feature.sigma:g} pixels"
    if analysis.where or feature.channel:
        return f"{scale} ({analysis.name})"
    return scale if feature.type == "steered" else f"{scale} ({feature.type})"


def _of_scene(analysis: "Fragmentation", results: Results, row: Any) -> Iterator[str]:
    fits = {fit.distribution.type: fit for fit in fits_at(analysis, results, row.scene, {"direction": None})}
    weibull = fits["symmetric_weibull"]
    verdict = f"At {setting(analysis)}, the scene's class is {worded(row['class'])}: {row.reason}."
    if not weibull.params:
        yield f"{verdict} There are no estimates, because {weibull.note or weibull.status}."
        return
    gamma, beta = (f"{weibull.params[name]:.3g}{interval_text(weibull.interval(name))}" for name in ("gamma", "beta"))
    quality = {True: "is accepted", False: "fits badly", None: "is undecided"}[weibull.accepted]
    yield (
        f"{verdict} With all directions pooled, the Weibull has γ = {gamma} and β = {beta}, and {quality} "
        f"(misfit {weibull.misfit:.2g}, {p_text(weibull.p_value)})."
    )
    if row.beta_ratio > 0:
        total = analysis.steered.angles.size
        if row.directions_undecided == 1:
            verdict = f"undecided in all {total} directions"
        else:
            verdict = f"accepted in {total * row.directions_accepted:.0f} of {total} directions"
            verdict += f" and undecided in {total * row.directions_undecided:.0f}" if row.directions_undecided else ""
        yield (
            f"At {setting(analysis)}, the Weibull is {verdict}. Over "
            f"all of them, γ runs from {row.gamma_min:.2f} to {row.gamma_max:.2f}, and β varies by a factor of "
            f"{row.beta_ratio:.3g} and is greatest at {row.beta_direction:g}°."
        )


def _of_collection(analysis: "Fragmentation", results: Results, scenes: int) -> Iterator[str]:
    summary = overall(analysis, results)
    rows = dict(summary.iterrows())
    shares = sorted(((name, rows[f"share class {name}"]) for name in CLASSES), key=lambda item: -item[1]["count"])
    classes = ", ".join(f"{worded(name)} {quoted(row, '.0%')}" for name, row in shares if row["count"])
    text = f"At {setting(analysis)}, the classes of {scenes:,} scenes are: {classes}."
    if (gamma := rows.get("median gamma")) is not None:
        text += f" The median γ is {quoted(gamma, '.2f')}."
    fitted = int(rows["share weibull"].n) if "share weibull" in rows else 0
    if fitted < scenes:
        text += f" There is nothing to fit in {scenes - fitted:,} of them."
    yield text
    if not fitted:
        return

    size = analysis.reference_n
    rule = f"a reference sample size of {size:,.0f}" if size else f"p ≥ {analysis.alpha:g}"
    swept = summary.loc["swept share weibull"].set_index("reference_n").estimate
    undecided = "".join(
        f" The {worded(model)} is undecided for {count:,.0f} of them, counted as not accepted."
        for model in ("weibull", "power_law")
        if (count := rows[f"share {model} undecided"]["count"])
    )
    weibull, power_law = (quoted(rows[f"share {name}"], ".0%") for name in ("weibull", "power_law only"))
    text = (
        f"At {setting(analysis)} and {rule}, the Weibull is accepted for {weibull} of the {fitted:,} scenes with a "
        f"fit, whatever their class, and only the power law for {power_law}.{undecided} The Weibull's share moves "
        f"with the reference size, from {swept[100]:.0%} at 100 to {swept[10_000]:.0%} at 10,000."
    )
    if (rejected := rows.get("share weibull rejected by adjusted p")) is not None:
        text += (
            f" As an exact model it is rejected for {rejected['count']:,.0f} of the {rejected.n:,.0f} scenes that have "
            f"a p-value, at a false discovery rate of {100 * analysis.alpha:g}%."
        )
    if (mostly := rows.get("share of groups mostly weibull")) is not None:
        text += (
            f" It is accepted for most scenes in {mostly['count']:,.0f} of {mostly.n:,.0f} groups, and for every scene "
            f"in {rows['share of groups always weibull']['count']:,.0f}."
        )
    yield text
