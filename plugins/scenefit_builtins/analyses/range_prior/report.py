"""Presents the prior: its gain on left-out scenes, and its parameters class by class."""

from collections.abc import Iterator

import numpy as np

from scenefit import Array, Feature, Plot, Results
from scenefit.interfaces.presenting import Explanation, Finding
from scenefit.report import standard
from scenefit.text import count_of
from scenefit_builtins.analyses.curves import reading
from scenefit_builtins.analyses.curves.reading import Row, matching

FIGURE = "parameters"
UNIT = "bits a pixel"
NEARLY_ZERO = 1e-30
"""An edge below this only separates the gradients that are exactly zero."""


def findings(results: Results, analysis: str, feature: Feature, given: Feature) -> Iterator[Finding]:
    """Say whether the known gradient helps to predict the other, in scenes that the prior was not fitted to."""
    summary = reading.rows_of(results, "summary", analysis)
    [gain], [classes] = matching(summary, statistic="gain_bits"), matching(summary, statistic="classes")
    if "estimate" not in classes:
        cause = classes["note"] if reading.used_labels(summary) else reading.why_nothing(summary)
        yield Finding(f"There is no prior: {cause}.")
        return
    if "estimate" not in gain:
        yield Finding(f"The prior is fitted, but has {gain['note']}.", FIGURE)
        return

    gains = [row for row in summary if row["statistic"] == "gain_bits" and "estimate" in row]
    subject = f"The gain from knowing the {given.quantity} when predicting the {feature.quantity}"
    if len(of_groups := reading.fullest_by_group(gains, reading.groups_in(results, gains))) > 1:
        sentence = f"{subject} {reading.by_group(of_groups, UNIT)}."
    elif "low" not in gain:
        sentence = f"{subject} is {reading.quoted(gain, UNIT)}, {reading.too_few(gain)}."
    else:
        effect = {1: "helps", 0: "gives no clear help", -1: "gives no help"}[reading.direction(gain)]
        sentence = (
            f"Knowing the {given.quantity} {effect} to predict the {feature.quantity}, over "
            f"{count_of(gain['n'], 'left-out scene')}: a gain of {reading.quoted(gain, UNIT)}."
        )
    yield Finding(sentence, standard.FIGURE)


def notes(results: Results, analysis: str, feature: Feature) -> Iterator[str]:
    """Say which scenes were left out."""
    summary = reading.rows_of(results, "summary", analysis)
    yield from reading.left_out(summary, "the prior")
    if "too_coarse" in set(results.table("selections", analysis)["status"]):
        yield 'To use coarsely stored depth in the prior anyway, set "fit_coarse": true.'
    if feature.unit.endswith("/pixel") and reading.used_labels(summary):
        yield from reading.mixed_resolutions(summary)


def figures(results: Results, analysis: str, feature: Feature, given: Feature) -> Iterator[Plot]:
    """Draw the prior's parameters, and the scenes' gains."""
    from scenefit import plotting

    if "prior" not in results.tables or (table := results.table("prior", analysis, None)).empty:
        return
    figure, (size, shape) = plotting.subplots(1, 2)
    edges = _drawn_edges(table["upper"].to_numpy(float)[:-1])
    for name, colour in plotting.colours(["mean", "median"]).items():
        size.stairs(table[name], edges, baseline=None, color=colour, label=name)
    size.set(yscale="log", ylabel=plotting.axis_label(feature.quantity, feature.unit))
    size.legend(loc="upper left")
    shape.stairs(table["theta"], edges, baseline=None, color="black")
    shape.set(ylabel="shape θ")
    for ax in (size, shape):
        ax.set(xscale="log", xlabel=plotting.axis_label(given.quantity, given.unit))
    caption = f"The fitted prior's mean, median and shape by class of {given.quantity}."
    yield Plot(FIGURE, caption, figure, table.drop(columns=["scene", "analysis"]))
    yield from standard.by_group(results, analysis, ["gain_bits"])


def explain(results: Results, analysis: str, scene: str) -> Explanation:
    """Say why a scene is not in the prior, if it is not."""
    if results.arrays(analysis, scene):
        return Explanation()
    causes = [row["note"] for row in reading.rows_of(results, "selections", analysis, scene) if "note" in row]
    return Explanation(f"It is left out of the prior, since {causes[0]}." if causes else "")


def scoring_methods(summary: list[Row], most_folds: int, unit: str) -> str:
    """Say how the prior was scored, if it was. `unit` is what was taken as independent."""
    [gain] = matching(summary, statistic="gain_bits")
    if "estimate" not in gain:
        return ""
    # A folder of format 1 does not count its folds.
    counted = [f"{row['estimate']:.0f}-fold cross-validation" for row in matching(summary, statistic="folds")]
    design = counted[0] if counted else f"cross-validation in at most {min(most_folds, gain['n']):.0f} folds"
    text = f" This prior was scored against a single such distribution by {design}, each {unit} being left out whole."
    if counted and "low" in gain:
        text += f" The gain is the mean over {unit}s, with Student's t interval."
    return text


def _drawn_edges(inner: Array) -> Array:
    """The first class reaches down to zero and the last has no end, so each is drawn an octave wide."""
    if not inner.size:
        return np.array([0.5, 2])
    inner = np.maximum(inner, inner[inner > NEARLY_ZERO].min(initial=1) / 2)
    return np.concatenate([inner[:1] / 2, inner, inner[-1:] * 2])
