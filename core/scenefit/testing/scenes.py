"""Scenes to try components on."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np
from scipy import ndimage

from scenefit.running.inputs import fresh
from scenefit.scene import Camera, Scene
from scenefit.testing.common import require

T = TypeVar("T")


def sample_scene(seed: int = 0) -> Scene:
    """Make a small colour scene with range and a camera: textured blocks at different depths.

    Parameters
    ----------
    seed : int
        Decides the blocks and their texture.

    Returns
    -------
    Scene

    Examples
    --------
    >>> sample_scene(1)
    Scene('sample-1', 208×160, with range)
    """
    rng, shape = np.random.default_rng(seed), (160, 208)
    colour, metres = np.full((*shape, 3), 0.5), np.full(shape, 9.0)
    for distance in np.linspace(8, 2, 30):
        (top, left), (height, width) = rng.integers(shape) - 10, rng.integers(15, 60, 2)
        block = slice(max(top, 0), top + height), slice(max(left, 0), left + width)
        colour[block], metres[block] = rng.uniform(0.2, 0.8, 3), distance
    colour += ndimage.gaussian_filter(rng.laplace(0, 0.05, colour.shape), (1, 1, 0))
    metres += rng.normal(0, 0.005, shape)
    return Scene(colour, range=metres, camera=Camera(1150, 1150, 103.5, 79.5), name=f"sample-{seed}")


def undisturbing(work: Callable[[Scene], T], scene: Scene) -> T:
    """The result of `work`, which must leave the scene as it found it."""
    try:
        return work(fresh(scene).freeze())
    except ValueError as error:
        require("read-only" not in str(error), "it writes to the scene's arrays, which others share; work on a copy")
        raise
