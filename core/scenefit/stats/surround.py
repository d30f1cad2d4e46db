"""Finds a uniform surround: a frame, a letterbox, or the plain ground that an object stands on.

A surround is no part of the scene. Its flat area and its long, strong outline would decide a fit to filter responses.
It is known by filling two opposite sides of the picture with one value, which a sky or a wall hardly ever does.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from scenefit.bits import bounding_box, widened
from scenefit.scene import REC_601
from scenefit.tables import Array

TOLERANCE = 4 / 255
"""Values this close, as a share of the picture's range, are alike. That covers dither, and JPEG away from edges."""
NOISE_TOLERANCE = 3.5
"""On a noisy ground, values within this many standard deviations of the noise are alike too..."""
WIDEST_TOLERANCE = 1 / 20
"""...up to this share of the picture's range. Beyond that the noise is the picture."""
CLIPPED_SHARE = 0.2
"""A noisy ground with this share of its values at the picture's darkest or lightest has its noise cut off there."""
LOOSE = 4
"""JPEG keeps colour, and luminance beside an edge, about this many times less well."""
PLAIN_SHARE = 0.98
"""A line of pixels is plain if this share of it is alike. The rest allows for dust, or a small caption."""
JPEG_BLOCK = 8
"""JPEG spreads an edge's ringing over a block of this many pixels."""
RINGING_SHARE = 0.2
"""Ringing takes less than this share of a line beyond the loose tolerance."""
STRAIGHT_SHARE = 0.9
"""Past the ringing, a line with this share of other colours is a straight edge. No line of text has as much."""
RIM = 8
"""An object that is still within the loose tolerance this many pixels into it fades into its ground."""
SOFT_OUTLINE = 2
"""Resizing or anti-aliasing blends a surround into this many pixels of the picture."""
MOST_NESTED = 5
"""Such as a frame, a mat and its inner line, around a letterbox around a ground."""
OPPOSITE = 1, 0, 3, 2
"""The side that faces the top, the bottom, the left and the right. Sides are always in that order."""
RANGE_PIXELS = 50_000
"""This many pixels, or up to four times as many, are enough to find a picture's range."""


def uniform_surround(image: Array, mask: Array | None = None) -> Array | None:
    """Find the frame, letterbox or plain ground of a picture.

    Parameters
    ----------
    image : ndarray, shape (rows, columns) or (rows, columns, 3)
        Grey or RGB values on any scale. Those that are not finite are invalid.
    mask : ndarray of bool, optional
        The valid pixels.

    Returns
    -------
    ndarray of bool, or None
        The surround, and the two pixels along it into which it may blend. None if there is no surround, which is
        nearly always settled by the picture's outermost pixels. If an object fades into its ground, all is surround.

    Examples
    --------
    >>> texture = np.random.default_rng(0).random((40, 60))
    >>> uniform_surround(texture) is None
    True
    >>> letterboxed = np.pad(texture, [(10, 10), (0, 0)])
    >>> uniform_surround(letterboxed)[:, 0].sum().item()
    24
    """
    box = np.s_[:, :] if mask is None else bounding_box(mask)
    found = _surround(np.atleast_3d(image)[box], None if mask is None else mask[box], MOST_NESTED)
    if found is None:
        return None
    surround = np.zeros(image.shape[:2], bool)
    surround[box] = found if mask is None else found & mask[box]
    return widened(surround, SOFT_OUTLINE)


@dataclass(frozen=True)
class _Plain:
    """The colour that fills two opposite sides, and how far a pixel may differ from it in luma and still be alike."""

    colour: Array
    tolerance: float

    def deviation(self, image: Array, mask: Array | None) -> Array:
        """Give each pixel's difference from the colour, in tolerances. It is NaN where the pixel is invalid."""
        precision = np.result_type(image.dtype, np.float32)
        differences = [np.subtract(image[..., k], level, dtype=precision) for k, level in enumerate(self.colour)]
        deviation = np.abs(_luma(differences))
        if len(differences) > 1:  # A colour with the same luma is not alike.
            for difference in differences:
                np.maximum(deviation, np.abs(difference) / LOOSE, out=deviation)
        deviation[~_valid(deviation, mask)] = np.nan
        return deviation / self.tolerance


@np.errstate(invalid="ignore", over="ignore")
def _surround(image: Array, mask: Array | None, layers: int) -> Array | None:
    """Find the outermost layer of surround, and up to `layers` - 1 more inside it."""
    plain = _plain_sides(image, mask) if image.size else None
    if plain is None:
        return None
    deviation = plain.deviation(image, mask)
    unlike = deviation > 1
    busy_rows, busy_columns = _busy_lines(unlike), _busy_lines(unlike.T)
    if not (busy_rows.any() and busy_columns.any()):
        return None  # The whole picture is plain, so there is nothing for it to surround.
    if _is_grating(deviation, busy_rows) or _is_grating(deviation.T, busy_columns):
        return None  # Its first and last stripes match, but they are part of it.

    # Look inward from the top, the bottom, the left and the right.
    views = deviation, deviation[::-1], deviation.T, deviation.T[::-1]
    depths = np.array([busy.argmax() for busy in (busy_rows, busy_rows[::-1], busy_columns, busy_columns[::-1])])
    past_ringing = np.array([_past_ringing(view, depth) for view, depth in zip(views, depths, strict=True)])
    box, inner_box = _inset(depths, unlike.shape), _inset(past_ringing, unlike.shape)
    if not unlike[inner_box].size:
        return None
    # A frame ends at a straight edge, if only after some ringing. A ground runs on around the object.
    runs_on = (_share_of_each_side(unlike[box]) < 0.5) & (_share_of_each_side(unlike[inner_box]) < STRAIGHT_SHARE)

    found = np.ones(unlike.shape, bool)
    if _is_ground(depths, runs_on, unlike[box]):
        found[box] = False
        ground = found | _connected(~unlike, found)
        # Without an outline, the tolerance alone would decide what is left, so nothing is. In a line drawing, which is
        # mostly ground within its outline too, the strokes that happen to close would decide.
        is_drawing = np.count_nonzero(unlike & ~ground) <= np.count_nonzero(~ground) / 2
        return np.ones_like(found) if is_drawing or _fades(deviation, ground) else ground

    # A frame that runs on has met a caption, or a part of the picture in its own colour. A white sky must stay.
    thickness = past_ringing.copy()
    for side in np.flatnonzero(runs_on):
        along_the_side = inner_box[1] if side < 2 else inner_box[0]
        past_caption = _past_caption(views[side][:, along_the_side], depths[side])
        thickness[side] = past_caption or min(past_ringing[side], past_ringing[OPPOSITE[side]])
    if not thickness.any():
        return None
    box = _inset(thickness, unlike.shape)
    nested = _surround(image[box], None if mask is None else mask[box], layers - 1) if layers > 1 else None
    found[box] = False if nested is None else nested
    return found


def _plain_sides(image: Array, mask: Array | None) -> _Plain | None:
    """Find a colour that fills the top and the bottom line, or else the left and the right."""
    # The extremes of its rows are far quicker to find than the range proper, and are enough to rule out most pictures.
    some_rows = image[:: _range_step(image)]
    darkest, lightest = float(np.fmin.reduce(some_rows, axis=None)), float(np.fmax.reduce(some_rows, axis=None))
    for first, last in ((np.s_[0], np.s_[-1]), (np.s_[:, 0], np.s_[:, -1])):
        pixels = np.concatenate([image[first], image[last]]).astype(float)
        luma = _luma(pixels.T)
        valid = _valid(luma, None if mask is None else np.concatenate([mask[first], mask[last]]))
        if np.count_nonzero(valid) <= valid.size / 2:
            continue

        luma = luma[valid]
        needed = _quantile(np.abs(luma - _quantile(luma, 0.5)), PLAIN_SHARE)
        if needed > WIDEST_TOLERANCE * (lightest - darkest):
            continue
        # Neighbours with independent noise of 1 sd differ by 1.13 on average. Shading adds next to nothing to that.
        noise = np.abs(np.diff(luma)).mean() / 1.13
        if np.mean((pixels[valid] <= darkest) | (pixels[valid] >= lightest)) > CLIPPED_SHARE:
            noise *= 2  # On black or white, half of the noise is cut off, but the other half reaches as far as ever.
        if needed > _tolerance(lightest - darkest, noise):
            continue
        tolerance = _tolerance(_range(image, mask), noise)
        if needed <= tolerance and tolerance > 0:
            return _Plain(np.median(pixels[valid], axis=0), tolerance)
    return None


def _tolerance(picture_range: float, noise: float) -> float:
    return max(TOLERANCE * picture_range, min(NOISE_TOLERANCE * noise, WIDEST_TOLERANCE * picture_range))


def _range(image: Array, mask: Array | None) -> float:
    """Give the range of luma without its extreme thousandths, so that a glint does not widen it."""
    step = _range_step(image)
    luma = _luma(np.moveaxis(image[::step, ::step], 2, 0).astype(float))
    luma = luma[_valid(luma, None if mask is None else mask[::step, ::step])]
    return _quantile(luma, 0.999) - _quantile(luma, 0.001) if luma.size else 0.0


def _range_step(image: Array) -> int:
    return max(1, int((image.shape[0] * image.shape[1] / RANGE_PIXELS) ** 0.5))


def _valid(values: Array, mask: Array | None) -> Array:
    return np.isfinite(values) if mask is None else np.isfinite(values) & mask


def _quantile(values: Array, level: float) -> float:
    """Give the value at a quantile, at a tenth of the fixed cost of `np.quantile`."""
    place = round(level * (values.size - 1))
    return float(np.partition(values, place)[place])


def _luma(channels: Sequence[Array] | Array) -> Array:
    if len(channels) == 1:
        return channels[0]
    return REC_601[0] * channels[0] + REC_601[1] * channels[1] + REC_601[2] * channels[2]


def _busy_lines(unlike: Array) -> Array:
    """Mark the rows that are not plain."""
    return np.count_nonzero(unlike, axis=1) > (1 - PLAIN_SHARE) * unlike.shape[1]


def _past_ringing(deviation: Array, depth: int) -> int:
    """Go on from `depth` plain rows to the picture's edge, if only a JPEG block of nearly plain rows lies between."""
    is_picture = (deviation[depth : depth + JPEG_BLOCK] > LOOSE).mean(axis=1) > RINGING_SHARE
    return depth + int(is_picture.argmax()) if depth and is_picture.any() else depth


def _past_caption(deviation: Array, depth: int) -> int:
    """Go on from `depth` plain rows, past a caption and the gap after it, to a straight edge; or give 0."""
    unlike = deviation[depth : len(deviation) // 3] > 1  # Further in, an edge would be part of the picture.
    plain_rows = depth + np.flatnonzero(~_busy_lines(unlike))
    for gap_end in np.setdiff1d(plain_rows + 1, plain_rows):
        edge = _past_ringing(deviation, gap_end)
        if np.mean(deviation[edge] > 1) >= STRAIGHT_SHARE:
            return edge
    return 0


def _inset(depths: Array, shape: tuple[int, ...]) -> tuple[slice, slice]:
    top, bottom, left, right = depths
    return slice(top, shape[0] - bottom), slice(left, shape[1] - right)


def _share_of_each_side(marked: Array) -> Array:
    """Give the marked share of the top, the bottom, the left and the right line."""
    return np.array([line.mean() for line in (marked[0], marked[-1], marked[:, 0], marked[:, -1])])


def _is_ground(depths: Array, runs_on: Array, unlike: Array) -> bool:
    """Tell whether the colour runs on around the object, given which pixels of the object's box are `unlike` it."""
    if runs_on.any() and _stands_free(depths, unlike.shape):
        return True
    if runs_on.sum() != 3:
        return bool(runs_on.all())
    # The fourth side may cut the object off, or be a straight stroke of a sparse figure, such as a line of text.
    is_cut_off = np.array_equal(runs_on, depths > 0)
    is_sparse = depths.all() and unlike.mean() < 0.5
    return bool(is_cut_off or is_sparse)


def _stands_free(depths: Array, box_shape: tuple[int, ...]) -> bool:
    """Tell whether margins are too wide and uneven for a frame, as around a bottle or a box with straight sides."""
    top, bottom, left, right = depths
    height, width = box_shape
    is_small = height * width < (top + height + bottom) * (left + width + right) / 2
    # A sky in a frame's colour deepens one margin of a pair, so the lesser is the frame's.
    is_uneven = abs(min(top, bottom) - min(left, right)) > JPEG_BLOCK
    return bool(depths.all() and is_small and is_uneven)


def _fades(deviation: Array, ground: Array) -> bool:
    """Tell whether the object is faint all along its rim, as a Gabor patch is, and so has no outline."""
    # The ground reaches far into a Gabor patch along its zero crossings, so the rim is measured from the open ground.
    open_ground = ground & ~widened(~ground, RIM)
    rim = deviation[widened(open_ground, 2 * RIM) & ~ground]
    return bool(rim.size and np.mean(rim > LOOSE) < 0.01)


def _is_grating(deviation: Array, busy: Array) -> bool:
    """Tell whether the `busy` rows are each of one shade, and the plain colour comes back between them."""
    first, last = np.flatnonzero(busy)[[0, -1]]
    return not busy[first:last].all() and bool(np.all(np.nanstd(deviation[busy], axis=1) < 1))


def _connected(alike: Array, outside: Array) -> Array:
    """Mark the `alike` pixels that can be reached from `outside` without crossing the object."""
    from scipy import ndimage

    pieces, count = ndimage.label(alike)
    reached = np.zeros(count + 1, bool)
    reached[pieces[outside]] = True
    reached[0] = False  # This is the label of all that is not alike.
    return reached[pieces]
