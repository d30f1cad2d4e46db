"""How the names of models, parameters, classes and labels are written for a reader."""

from scenefit.tables import Labels
from scenefit.text import joined

GREEK = {"beta": "β", "gamma": "γ", "delta": "δ", "theta": "θ", "mu": "μ", "nu": "ν", "sigma": "σ"}
USUAL_NAMES = {"one_sided_ggd": "one-sided GGD", "burr12": "Burr XII", "scipy:burr12": "SciPy Burr XII"}
WORDS = GREEK | {"weibull": "Weibull", "ggd": "GGD"}


def worded(name: str) -> str:
    """Write the name of a model, a parameter or a class as it stands in a sentence.

    Examples
    --------
    >>> worded("symmetric_weibull"), worded("gamma"), worded("scipy:gamma")
    ('symmetric Weibull', 'γ', 'SciPy gamma')
    """
    if name in USUAL_NAMES:
        return USUAL_NAMES[name]
    if name.startswith("scipy:"):
        return f"SciPy {name.removeprefix('scipy:')}"
    return " ".join(WORDS.get(word, word) for word in name.split("_"))


def label_text(value: object) -> str:
    """Write a label's value, without the decimal point of a whole number."""
    return f"{value:g}" if isinstance(value, float) else str(value)


def labels_text(labels: Labels) -> str:
    """Write some labels. A word needs no name before it. An empty one, such as a pool's direction, is left out.

    Examples
    --------
    >>> labels_text({"level": 2.0, "orientation": "vertical", "direction": None})
    'level 2, vertical'
    """
    given = {name: value for name, value in labels.items() if value is not None}
    return joined(
        *(value if isinstance(value, str) else f"{name} {label_text(value)}" for name, value in given.items())
    )
