"""How close a predicted depth map is to its reference, in the scores that depth benchmarks use."""

import math

import numpy as np

from scenefit.tables import Array

DELTA1_RATIO = 1.25
BOUNDARY_RATIOS = np.linspace(1.05, 1.25, 10)
"""The ratios between neighbouring depths at which Bochkovskii et al. score occluding boundaries."""


def depth_accuracy(predicted: Array, reference: Array) -> dict[str, float]:
    """Score a predicted depth map against its reference.

    Parameters
    ----------
    predicted, reference : ndarray
        Positive distances in one unit, NaN where invalid.

    Returns
    -------
    dict
        ``coverage``, and then ``abs_rel``, ``delta1`` and ``boundary_f1`` on the pixels that are valid in both. A score
        that has no pixels to rest on is NaN.

    References
    ----------
    .. [1] Eigen, D., Puhrsch, C. and Fergus, R. (2014). Depth map prediction from a single image using a multi-scale
           deep network. Advances in Neural Information Processing Systems 27.

    Examples
    --------
    >>> depth_accuracy(np.array([[1.0, 3.0, np.nan, 2.0]]), np.array([[1.0, 2.0, 2.0, 2.0]]))["coverage"]
    0.75
    """
    known = np.isfinite(reference)
    both = known & np.isfinite(predicted)
    if not both.any():
        coverage = 0.0 if known.any() else math.nan
        return {"coverage": coverage, "abs_rel": math.nan, "delta1": math.nan, "boundary_f1": math.nan}
    ratios = predicted[both] / reference[both]
    return {
        "coverage": float(both.sum() / known.sum()),
        "abs_rel": float(np.abs(ratios - 1).mean()),
        "delta1": float(np.mean((ratios < DELTA1_RATIO) & (ratios > 1 / DELTA1_RATIO))),
        "boundary_f1": boundary_f1(predicted, reference),
    }


def boundary_f1(predicted: Array, reference: Array) -> float:
    """Score how well a prediction places the reference's occluding boundaries, whatever its scale.

    Two neighbours in a row or column make a boundary if their depths differ by more than a given ratio. It is found if
    the prediction has one between the same two pixels, with the same one in front. F1 scores at `BOUNDARY_RATIOS` are
    averaged with the ratios as weights.

    Unlike the authors' code, this pools the four directions, and leaves out pairs with a hole and ratios that neither
    map reaches. So a perfect prediction scores 1 in any scene.

    Parameters
    ----------
    predicted, reference : ndarray
        Positive distances, NaN where invalid.

    Returns
    -------
    float
        From 0 to 1, or NaN if neither map has a boundary.

    References
    ----------
    .. [1] Bochkovskii, A., Delaunoy, A., Germain, H., Santos, M., Zhou, Y., Richter, S. R. and Koltun, V. (2024). Depth
           Pro: sharp monocular metric depth in less than a second. arXiv:2410.02073.

    Examples
    --------
    >>> truth = np.array([[1.0, 1.0, 2.0, 2.0]])
    >>> boundary_f1(10 * truth, truth), boundary_f1(np.array([[1.0, 2.0, 2.0, 2.0]]), truth)
    (1.0, 0.0)
    """
    guessed, true = _log_steps(predicted), _log_steps(reference)
    # Few pairs are boundaries at all, so the rest are dropped once and not at every ratio. Holes give NaN, and go too.
    candidates = np.maximum(np.abs(guessed), np.abs(true)) > math.log(BOUNDARY_RATIOS[0])
    guessed, true = guessed[candidates], true[candidates]

    least_steps = np.log(BOUNDARY_RATIOS)[:, None]
    is_guessed, is_true = np.abs(guessed) > least_steps, np.abs(true) > least_steps
    found = np.count_nonzero(is_guessed & is_true & (guessed * true > 0), axis=1)
    boundaries = np.count_nonzero(is_guessed, axis=1) + np.count_nonzero(is_true, axis=1)
    reached = boundaries > 0
    if not reached.any():
        return math.nan
    return float(np.average(2 * found[reached] / boundaries[reached], weights=BOUNDARY_RATIOS[reached]))


def _log_steps(depth: Array) -> Array:
    """The log of the ratio between each pixel and its neighbour: first those below, then those to the right."""
    logs = np.log(depth)
    return np.concatenate([np.diff(logs, axis=0).ravel(), np.diff(logs, axis=1).ravel()])
