"""The pinhole camera's arithmetic."""

import numpy as np

from scenefit import Array, Camera


def ray_lengths(camera: Camera, shape: tuple[int, ...]) -> Array:
    """Range over axial depth, at each pixel."""
    across = ((np.arange(shape[1]) - camera.cx) / camera.fx) ** 2
    down = ((np.arange(shape[0]) - camera.cy) / camera.fy) ** 2
    squares = np.add.outer(1 + down, across)
    return np.sqrt(squares, out=squares)


def rescaled(camera: Camera, across: float, down: float) -> Camera:
    """The camera of a picture stretched by these factors. Its outer edge, half a pixel from (0, 0), stays put."""
    return Camera(
        camera.fx * across, camera.fy * down, (camera.cx + 0.5) * across - 0.5, (camera.cy + 0.5) * down - 0.5
    )
