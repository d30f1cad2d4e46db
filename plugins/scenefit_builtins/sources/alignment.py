"""Bringing predicted depth onto the scale of a reference."""

from typing import Literal

import numpy as np

from scenefit import Array, SceneError
from scenefit_builtins.sources.depth import DepthMap

Alignment = Literal["none", "median", "scale_shift"]

ROUNDING = 1e-6
"""Depths this close, relative to their size, differ only by a few float32 roundings."""


def aligned_range(prediction: DepthMap, reference: Array, alignment: Alignment) -> Array:
    """The prediction's range, after aligning it to the range `reference` in the quantity that it holds."""
    both = np.isfinite(prediction.values) & np.isfinite(reference)
    if alignment != "scale_shift":
        both &= prediction.values > 0
    if not both.any():
        raise SceneError("no pixel is valid in both its depth and its reference; check their encodings and limits")
    target = prediction.from_range(reference)
    if alignment == "none":
        scale, shift = prediction.to_metric(), 0.0
    elif alignment == "median":
        scale, shift = np.median(target[both]) / np.median(prediction.values[both]), 0.0
    else:
        scale, shift = _least_squares(prediction.values[both], target[both])
    aligned = scale * prediction.values + shift
    # The smallest gradients steer a fit, so rounding alone would pass for a difference from the reference.
    same = abs(aligned - target) <= ROUNDING * (target + abs(shift))
    return np.where(same, reference, prediction.to_range(aligned))


def _least_squares(predicted: Array, target: Array) -> tuple[float, float]:
    """The scale and shift that bring `predicted` closest to `target`."""
    if not np.ptp(predicted):
        raise SceneError("its depth has one value everywhere, so no scale and shift align it; check how it was saved")
    centred = predicted - predicted.mean()
    covariance = centred @ (target - target.mean())
    if not covariance > 0:
        raise SceneError(
            "its depth does not rise with its reference, so no scale and shift align them; check depth.holds "
            "(many networks give inverse_depth)"
        )
    scale = covariance / (centred @ centred)
    return scale, target.mean() - scale * predicted.mean()
