"""The fitted prior, class by class."""

from typing import Any

import numpy as np

from scenefit import Feature, Plot


def parameters(table: Any, feature: Feature, given: Feature) -> Plot:
    from scenefit import plotting

    figure, (size, shape) = plotting.subplots(1, 2)
    # The first class reaches down to zero and the last has no end; each is drawn an octave wide.
    inner = table["upper"].to_numpy(float)[:-1] if len(table) > 1 else np.ones(1)
    inner = np.maximum(inner, inner[inner > 1e-30].min(initial=1) / 2)
    edges = np.concatenate([inner[:1] / 2, inner[: len(table) - 1], inner[-1:] * 2])
    for name, colour in zip(("mean", "median"), plotting.COLOURS, strict=False):
        size.stairs(table[name], edges, baseline=None, color=colour, label=name)
    shape.stairs(table["theta"], edges, baseline=None, color=plotting.COLOURS[0])
    size.set(yscale="log", ylabel=plotting.axis_label(feature.quantity, feature.unit))
    shape.set(ylabel="shape θ")
    size.legend(loc="upper left")
    for ax in (size, shape):
        ax.set(xscale="log", xlabel=plotting.axis_label(given.quantity, given.unit))
    return Plot("parameters", f"The fitted prior's mean, median and shape by class of {given.quantity}.", figure)
