"""Pieces of English for findings and Methods."""

from collections.abc import Iterable, Mapping
from typing import Any

GREEK = {"beta": "β", "gamma": "γ", "delta": "δ", "theta": "θ", "mu": "μ", "nu": "ν", "sigma": "σ"}
CAUSES = {
    "too_sparse": "too few valid pixels are left under the kernels",
    "empty": "no pixel was selected",
    "constant": "the values are all the same",
    "too_small": "there are too few values",
    "outside_support": "some values lie outside the model's support",
    "at_bound": "an estimate reached its bound",
    "no_solution": "the estimator has no solution",
}
"""By status, why a fit has no estimates."""


def listed(items: Iterable[str]) -> str:
    """As in "a, b and c"."""
    *others, last = items
    return f"{', '.join(others)} and {last}" if others else last


def joined(*parts: str | None, by: str = ", ") -> str:
    """Without the parts that are empty."""
    return by.join(filter(None, parts))


def counted(scenes: float) -> str:
    return "1 scene" if scenes == 1 else f"{scenes:,.0f} scenes"


def worded(name: str) -> str:
    """The name of a model, a parameter or a class, as it stands in a sentence."""
    words = " ".join(GREEK.get(word, word) for word in name.split("_"))
    return words.replace("weibull", "Weibull").replace("one sided ggd", "one-sided GGD")


def label_text(value: object) -> str:
    return f"{value:g}" if isinstance(value, float) else str(value)


def interval_text(bounds: tuple[float, float] | None, style: str = "#.3g") -> str:
    return f" (95% interval {bounds[0]:{style}} to {bounds[1]:{style}})" if bounds and bounds[0] < bounds[1] else ""


def quoted(row: Mapping[Any, Any], style: str = "#.3g") -> str:
    """The estimate in a row of `summary`, with its interval."""
    return f"{row['estimate']:{style}}{interval_text((row['low'], row['high']), style)}"


def p_text(p_value: float | None) -> str:
    if p_value is None:
        return "no p-value"
    return "p < 0.001" if p_value < 0.001 else f"p = {p_value:.2g}"
