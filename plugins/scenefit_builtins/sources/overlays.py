"""Turning a depth map or a mask the same way as its picture."""

import dataclasses

from scenefit import SceneError
from scenefit.pixels import WayUp, upright, way_up
from scenefit_builtins.sources.formats.raster import Raster


def turned_like_picture(
    overlay: Raster, shape: tuple[int, ...], orientation: int, stated: WayUp | None, setting: str
) -> Raster:
    """A depth map or mask, upright.

    One that has an orientation of its own is upright already. Any other may have been made from its picture as that is
    stored, or as it is shown. Only a quarter turn of an oblong picture tells which.

    Parameters
    ----------
    overlay : Raster
        The map or mask.
    shape : tuple of int
        Its picture's shape, once upright.
    orientation : int
        Its picture's EXIF orientation.
    stated : {"stored", "upright"} or None
        Which way up the user says that it is.
    setting : str
        The setting that says so, for the error where it is unclear.
    """
    if overlay.orientation != 1:
        return overlay
    lies = stated or way_up(overlay.values.shape, shape, orientation)
    if lies is None:
        raise SceneError(
            f"the image has EXIF orientation {orientation}, and it is unclear whether to turn its map with it; set "
            f'{setting} to "stored" if the map lies as the image is stored, or to "upright" if it lies as it is shown'
        )
    if lies == "upright":
        return overlay
    valid = None if overlay.valid is None else upright(overlay.valid, orientation)
    return dataclasses.replace(overlay, values=upright(overlay.values, orientation), valid=valid)
