"""Each scene's Weibull parameters, by channel and σ."""

from collections.abc import Iterator, Sequence
from itertools import cycle
from typing import Any

from scenefit import Plot
from scenefit_builtins.analyses.contrast.names import channel_name, column

MOST_POINTS = 3000


def beta_gamma(scenes: Any, channels: Sequence[str], sigmas: Sequence[float]) -> Iterator[Plot]:
    from scenefit import plotting

    scenes = scenes.iloc[:: len(scenes) // MOST_POINTS + 1]
    channels = [
        channel
        for channel in channels
        if scenes.reindex(columns=[column("gamma", channel, sigma) for sigma in sigmas]).notna().any(axis=None)
    ]
    if not channels:
        return
    figure, axes = plotting.subplots(1, len(channels), panel=(3.1, 3.0), sharey=True)
    style = {"markersize": 4 if len(scenes) < 300 else 1.5, "alpha": 0.6, "markeredgewidth": 0}
    for ax, channel in zip(axes, channels, strict=True):
        for sigma, colour, marker in zip(sigmas, cycle(plotting.COLOURS), cycle("os^Dv")):
            beta, gamma = (scenes[column(name, channel, sigma)] for name in ("beta", "gamma"))
            ax.plot(beta, gamma, marker, color=colour, label=f"σ = {sigma:g} pixels", **style)
        ax.set(xscale="log", xlabel="β (full scale/pixel)", title=channel_name(channel))
    axes[0].set_ylabel("γ")
    figure.legend(handles=list(axes[0].lines), loc="outside upper center", ncols=3)
    caption = "The Weibull parameters of gradient magnitude over the whole picture: a point for each scene and σ."
    yield Plot("beta-gamma", caption, figure)
