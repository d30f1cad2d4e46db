"""Pictures whose full scale is in doubt: 12-bit data in a 16-bit file, or floats that run from 0 to 255.

Nothing is rescaled on a guess, since a dark 16-bit picture looks just like a bright 12-bit one. The doubt is recorded
for each scene, and the user is told which setting settles it.
"""

import math
from collections.abc import Iterable

import numpy as np

from scenefit.tables import Array
from scenefit.text import count_of

USUAL_LEVELS = (255, 1023, 4095, 16383, 65535)
"""White at 8, 10, 12, 14 and 16 bits."""

MOST_OVERSHOOT = 2
"""Filters and noise take floats of 0 to 1 somewhat past 1, but not past this."""

DARKEST_PEAK = 32
"""Floats that all lie below this are likelier to be radiance or a simulation than a dark picture of 0 to 255."""

MOST_UNDERSHOOT = 0.25
"""Floats that reach further below zero than this share of their maximum are signed data, which have no white."""

TOLERATED_SHARE = 0.1
"""A set of true 16-bit pictures may hold this share of dark ones before the whole set is in doubt."""


def suspect(image: Array) -> float:
    """The value that seems to stand for white in an image, if its type says otherwise. NaN if there is no doubt.

    Examples
    --------
    >>> suspect(np.array([[0, 4000]], np.uint16)), suspect(np.array([[0.0, 250.0]])), suspect(np.array([[0.0, 0.9]]))
    (4095.0, 255.0, nan)
    """
    if image.itemsize == 1:
        return math.nan
    if image.dtype.kind == "f":
        return _suspect_floats(image)
    highest, ceiling = int(image.max()), np.iinfo(image.dtype).max
    return next((float(level) for level in USUAL_LEVELS if 0 < highest <= level < ceiling), math.nan)


def of_set(suspected: Iterable[float]) -> float | None:
    """The white level that a set of scenes seems to have, from their `suspected_white_level`. None if no doubt.

    Examples
    --------
    >>> of_set([4095, 1023, 4095]), of_set([math.nan, math.nan])
    (4095.0, None)
    """
    levels = np.array(list(suspected), float)
    doubtful = levels[np.isfinite(levels)]
    return float(doubtful.max()) if doubtful.size > TOLERATED_SHARE * levels.size else None


def remark(suspected: Iterable[float]) -> str:
    """The cause of the doubt about some scenes' full scale, and its cure. Empty if there is no doubt."""
    levels = [level for level in np.array(list(suspected), float) if math.isfinite(level)]
    if not levels:
        return ""
    level = int(max(levels))
    return (
        f"The full scale of {count_of(len(levels), 'scene')} is in doubt: the values look like "
        f"{level.bit_length()}-bit data (0 to {level}), but white was taken to be 65535 in 16-bit files and 1 in "
        f"floats. State the value of white, as in --set source.white_level={level} or "
        f"Scene(image, white_level={level})."
    )


def _suspect_floats(image: Array) -> float:
    lowest, highest = float(image.min()), float(image.max())
    if not math.isfinite(lowest + highest):
        finite = image[np.isfinite(image)]
        lowest, highest = float(finite.min(initial=0)), float(finite.max(initial=0))
    if highest < DARKEST_PEAK or lowest < -MOST_UNDERSHOOT * highest:
        return math.nan
    return float(next((level for level in USUAL_LEVELS if highest <= MOST_OVERSHOOT * level), USUAL_LEVELS[-1]))
